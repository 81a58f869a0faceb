// The chosen variant's shapes and links: fetching them, and selecting, renaming and deleting one.

import { call } from "./api.js";
import { camera, isInView, lookAt } from "./camera.js";
import { add, draft, isInDoubt } from "./drafts.js";
import { itemsOf } from "./items.js";
import { fallBehind } from "./notices.js";
import { areaOf, extentOf, outlineOf, touches } from "./outlines.js";
import { distance, middleOf } from "./plan.js";
import { changed, state } from "./state.js";

/** In pixels: a click this near to an outline is on it. */
const SLACK = 8;

/** This names the scene and the revision that were last asked for. */
let requested = "";
/** @type {{area?: Area, edits?: Edit[], items: Item[]}} */
let listed = { items: [] };
/** @type {Xy | null} */
let lastClick = null;

/** @type {() => boolean} */
export const isListShown = () => ["shapes", "polygon", "link"].includes(state.tool);

export function fetchSourceAgain() {
  requested = "";
}

/** A stored scene can be tens of megabytes, so it is fetched only while something needs it. @type {(grid: Grid) => Promise<void>} */
export async function keepSourceCurrent(grid) {
  const { scene, tool, overlays, crowd } = state;
  const wanted = JSON.stringify([scene, grid.revision]);
  if (wanted === requested || !(isListShown() || overlays.shapes || tool === "crowd" || crowd.length > 0)) return;
  requested = wanted;
  try {
    const stored = await call("SceneService/GetScene", { scene }, "");
    if (wanted === requested && scene === state.scene) state.source = stored.scene;
    changed();
  } catch (error) {
    fallBehind("list the shapes", error);
  }
}

/** @type {() => Item[]} */
export function items() {
  const [area, { edits }] = [state.source?.variants[state.variant], draft()];
  if (listed.area !== area || listed.edits !== edits) listed = { area, edits, items: itemsOf(area ?? {}, edits) };
  return listed.items;
}

/** @type {() => Item | undefined} */
export const selectedItem = () => items().find(({ key, change }) => key === state.selected && change !== "deleted");

/** It selects the smallest item at a point, and with each further click the next one up. @type {(at: Xy) => void} */
export function selectAt(at) {
  /** @type {(item: Item) => number} */
  const size = ({ thing }) => (outlineOf(thing).isClosed ? areaOf(outlineOf(thing).points) : 0);
  const hit = items()
    .filter(({ thing, change }) => change !== "deleted" && touches(outlineOf(thing), at, SLACK / camera.scale))
    .sort((a, b) => size(a) - size(b));
  const next = hit.findIndex(({ key }) => key === state.selected) + 1;
  const isRepeat = lastClick !== null && distance(lastClick, at) * camera.scale <= SLACK;
  [state.selected, lastClick] = [hit[isRepeat ? next % hit.length : 0]?.key ?? "", at];
  changed();
}

/** The map moves to the item if none of it is in view. @type {(index: number) => void} */
export function selectInList(index) {
  const { key, thing } = items()[index];
  const extent = extentOf(outlineOf(thing).points);
  state.selected = key;
  if (!isInView(extent)) lookAt(middleOf(extent));
}

/** @type {() => boolean} */
export function canEditSelected() {
  const [own, key] = [draft(), selectedItem()?.key];
  return key !== undefined && !own.isSaving && !isInDoubt(own, (edit) => edit.kind !== "paint" && edit.key === key);
}

/** @type {(name: string) => void} */
export function renameSelected(name) {
  if (state.grid && canEditSelected() && name !== selectedItem()?.thing.name)
    add({ kind: "rename", key: state.selected, name, base: state.grid.revision });
}

export function deleteSelected() {
  if (state.grid && state.tool === "shapes" && canEditSelected())
    add({ kind: "delete", key: state.selected, base: state.grid.revision });
}

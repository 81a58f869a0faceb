// Edits that are not saved yet. Each variant keeps its own while another is shown.

import { CallError, call } from "./api.js";
import { load } from "./ground.js";
import { explain, notify } from "./notices.js";
import { additions } from "./patch.js";
import { changed, state } from "./state.js";

/**
 * @typedef {object} Draft
 * @property {string} scene
 * @property {string} variant
 * @property {Edit[]} edits
 * @property {Edit[]} undone
 * @property {Edit[]} saved Those that the picture of the ground may not show yet.
 * @property {boolean} isSaving
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();
/** Saves take turns, since each moves on the revision that the next expects. */
let saving = Promise.resolve();

/** That of the chosen variant. @type {() => Draft} */
export function draft() {
  const { scene, variant } = state;
  const key = JSON.stringify([scene, variant]);
  const found = drafts.get(key) ?? { scene, variant, edits: [], undone: [], saved: [], isSaving: false };
  drafts.set(key, found);
  return found;
}

/** The other drafts that have edits. @type {() => Draft[]} */
export const draftsElsewhere = () =>
  [...drafts.values()].filter((other) => other !== draft() && other.edits.length > 0);

/** Whether the server no longer has its variant. @type {(draft: Draft) => boolean} */
export const isStranded = ({ scene, variant }) =>
  !state.scenes.some(({ name, variants }) => name === scene && variants.includes(variant));

/** @type {(draft: Draft, count: number) => void} */
function takeBack({ edits, undone }, count) {
  undone.push(...edits.splice(-count).reverse());
}

export function discardStranded() {
  for (const other of draftsElsewhere().filter(isStranded)) takeBack(other, Infinity);
}

/** @type {(edit: Edit) => void} */
export function add(edit) {
  draft().undone = [];
  draft().edits.push(edit);
  changed();
}

export function undo(count = 1) {
  const own = draft();
  if (!own.isSaving) takeBack(own, count);
  changed();
}

export function redo() {
  draft().edits.push(...draft().undone.splice(-1));
  changed();
}

export function save() {
  const [own, { grid }] = [draft(), state];
  // More may be drawn meanwhile.
  const edits = [...own.edits];
  if (edits.length === 0 || own.isSaving) return;
  if (!grid) return notify(`Not saved. ${state.absence} Your edits are kept.`, true);
  own.isSaving = true;
  changed();
  saving = saving.then(async () => {
    await send(own, edits, grid).catch((error) => reportFailure(own, error));
    own.isSaving = false;
    changed();
  });
}

/** @type {(own: Draft, edits: Edit[], grid: Grid) => Promise<void>} */
async function send(own, edits, grid) {
  const [{ scene, variant }, expectedRevision] = [own, edits[0].base];
  const request = { scene, variant, expectedRevision, patch: { add: additions(grid, edits) } };
  const { revision, summary } = await call("SceneService/RebuildGrid", request);
  own.undone = [];
  own.saved.push(...own.edits.splice(0, edits.length).map((edit) => ({ ...edit, base: revision })));
  acceptOwnSave(scene, expectedRevision, revision);
  const news = summary.warnings.filter((warning) => !grid.summary.warnings.includes(warning));
  notify(`Saved as revision ${revision}${news.length > 0 ? `, but ${news.join("; ")}` : ""}.`, news.length > 0);
  if (scene === state.scene) void load();
}

/** It is no conflict for any edit of the scene: in another variant, under way, or yet to come. @type {(scene: string, before: number, after: number) => void} */
function acceptOwnSave(scene, before, after) {
  const all = [...drafts.values()].flatMap((other) => (other.scene === scene ? [...other.edits, ...other.undone] : []));
  if (scene === state.scene && state.stroke) all.push(state.stroke);
  for (const edit of all.filter(({ base }) => base === before)) edit.base = after;
  if (scene === state.scene && state.grid?.revision === before) state.grid.revision = after;
}

/** @type {(own: Draft, error: unknown) => Promise<void>} */
async function reportFailure(own, error) {
  const { scene, variant } = own;
  const named = `\u201c${scene}\u201d`;
  if (!(error instanceof CallError && error.code === "aborted"))
    return notify(`${explain(`save ${named}`, error)} Your edits are kept.`, true);
  // An empty batch gives only the revision. Without that, the next save is refused too.
  const current = await call("NavigationService/Batch", { scene, variant }, "").catch(() => null);
  for (const edit of [...own.edits, ...own.undone]) edit.base = current?.revision ?? edit.base;
  if (scene === state.scene) await load();
  notify(
    `Not saved: someone else changed ${named} first. Your edits are kept, over their version. Save again to apply them.`,
    true,
  );
}

addEventListener("beforeunload", (event) => {
  if (draft().edits.length + draftsElsewhere().length > 0) event.preventDefault();
});

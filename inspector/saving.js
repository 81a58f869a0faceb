// Saves a draft, and says what came of that.

import { CallError, call, mayPass } from "./api.js";
import { place } from "./character.js";
import { counted } from "./dom.js";
import { draft, everyEditIn, everyEditOf, markSaved } from "./drafts.js";
import { load } from "./ground.js";
import { countMissing, savedKeysIn } from "./items.js";
import { explain, notify, warn } from "./notices.js";
import { additions, areaAfter, isAppliedTo } from "./patch.js";
import { rememberGround } from "./sameness.js";
import { changed, state } from "./state.js";

/** Saves take turns, since each moves on the revision that the next expects. */
let saving = Promise.resolve();

export function save() {
  const [own, { grid }] = [draft(), state];
  // More may be drawn meanwhile.
  const { edits } = own;
  if (edits.length === 0 || own.isSaving) return;
  if (!grid) return warn(`Not saved. ${state.absence} Your edits are kept.`, "save", "load");
  const isGroundUnchanged = rememberGround(grid, edits);
  own.isSaving = true;
  changed();
  saving = saving.then(async () => {
    try {
      const revision = await send(own, edits, grid).catch((error) => recover(own, edits, grid, error));
      if (revision) void isGroundUnchanged(revision).then((isUnchanged) => isUnchanged && reportNoEffect(revision));
    } catch (error) {
      const advice = mayPass(error)
        ? "Your edits are kept. Saving again will not double them."
        : "Your edits are kept.";
      warn(`${explain(`save \u201c${own.scene}\u201d`, error)} ${advice}`, "save", mayPass(error) ? "server" : "");
    }
    own.isSaving = false;
    changed();
  });
}

/** @type {(own: Draft) => Promise<{area: Area, revision: number}>} */
async function fetchArea({ scene, variant }) {
  const stored = await call("SceneService/GetScene", { scene }, "");
  if (!Object.hasOwn(stored.scene.variants, variant)) throw new Error(`the variant \u201c${variant}\u201d is gone`);
  return { area: stored.scene.variants[variant], revision: stored.revision };
}

/** It gives the new revision, or 0 if the scene stayed as it was. @type {(own: Draft, edits: Edit[], grid: Grid) => Promise<number>} */
async function send(own, edits, grid) {
  const [{ scene, variant }, expectedRevision] = [own, edits[0].base];
  // A patch cannot remove a nameless shape, or rename one in its place, so such edits send the whole area.
  const area = savedKeysIn(edits).length > 0 && (await fetchArea(own)).area;
  const change = area ? { area: areaAfter(area, grid, edits) } : { patch: { add: additions(grid, edits) } };
  const request = { scene, variant, expectedRevision, ...change };
  const { revision, summary } = await call("SceneService/RebuildGrid", request).catch((error) => {
    if (mayPass(error) || error.code === "unknown") own.unanswered.unshift(edits);
    throw error;
  });
  accept(own, edits, revision);
  const missing = area ? countMissing(area, edits) : 0;
  const news = summary.warnings.filter((warning) => !grid.summary.warnings.includes(warning));
  if (missing > 0) news.push(`${counted(missing, "shape")} that you edited had been changed or removed meanwhile`);
  if (revision === expectedRevision)
    warn(`Nothing was saved: ${news[0] ?? "the scene already has these edits"}.`, "choice");
  else if (news.length > 0) warn(`Saved as revision ${revision}, but ${news.join("; ")}.`, "choice");
  else notify(`Saved as revision ${revision}.`);
  return revision === expectedRevision || news.length > 0 ? 0 : revision;
}

/** @type {(revision: number) => void} */
function reportNoEffect(revision) {
  const advice = "If a blocked shape hides what you drew, the Shapes tool can delete it.";
  warn(`Saved as revision ${revision}, but with these flags the ground is as it was. ${advice}`, "choice");
}

/** The user's own save is no conflict for their other edits of the scene, in any variant. @type {(own: Draft, edits: Edit[], revision: number) => void} */
function accept(own, edits, revision) {
  const [before, isShown] = [edits[0].base, own.scene === state.scene];
  markSaved(own, edits, revision);
  for (const edit of [...everyEditIn(own.scene), ...(isShown && state.stroke ? [state.stroke] : [])])
    if (edit.base === before) edit.base = revision;
  if (isShown && state.grid?.revision === before) state.grid.revision = revision;
  // A scene that had no ground had no character either.
  if (isShown) void load().then(place);
}

/** A conflict may be with the user's own save, whose answer was lost. @type {(own: Draft, edits: Edit[], grid: Grid, error: unknown) => Promise<number>} */
async function recover(own, edits, grid, error) {
  if (!(error instanceof CallError && error.code === "aborted")) throw error;
  const { scene, variant, unanswered } = own;
  const area = unanswered.length > 0 && (await fetchArea(own)).area;
  const landed = area && unanswered.find((earlier) => isAppliedTo(area, grid, earlier));
  own.unanswered = [];
  if (landed) {
    const [revision, rest] = [landed[0].base + 1, edits.filter((edit) => !landed.includes(edit))];
    accept(own, landed, revision);
    if (rest.length > 0) return send(own, rest, grid).catch((error) => recover(own, rest, grid, error));
    notify(`Saved as revision ${revision}.`);
    return 0;
  }
  // An empty batch gives only the revision. Without that, the next save is refused too.
  const current = await call("NavigationService/Batch", { scene, variant }, "").catch(() => null);
  for (const edit of everyEditOf(own)) edit.base = current?.revision ?? edit.base;
  if (scene === state.scene) await load();
  const advice = "Your edits are kept, over their version. Save again to apply them.";
  warn(`Not saved: someone else changed \u201c${scene}\u201d first. ${advice}`, "save");
  return 0;
}

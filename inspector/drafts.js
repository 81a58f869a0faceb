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
 * @property {number} base The revision that the user saw on starting them, or after a conflict.
 * @property {boolean} isSaving
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** That of the chosen variant. @type {() => Draft} */
export function draft() {
  const { scene, variant } = state;
  const key = JSON.stringify([scene, variant]);
  const found = drafts.get(key) ?? { scene, variant, edits: [], undone: [], base: 0, isSaving: false };
  drafts.set(key, found);
  return found;
}

/** The other drafts that have edits. @type {() => Draft[]} */
export const draftsElsewhere = () =>
  [...drafts.values()].filter((other) => other !== draft() && other.edits.length > 0);

/** @type {(edit: Edit | undefined) => void} */
function push(edit) {
  const own = draft();
  if (!edit) return;
  // Just after a save, the grid that shows is older than the base.
  if (own.edits.length === 0 && !own.isSaving) own.base = state.grid?.revision ?? 0;
  own.edits.push(edit);
  changed();
}

/** @type {(edit: Edit) => void} */
export function add(edit) {
  draft().undone = [];
  push(edit);
}

export function undo(count = 1) {
  const own = draft();
  if (!own.isSaving) own.undone.push(...own.edits.splice(-count).reverse());
  changed();
}

export function redo() {
  push(draft().undone.pop());
}

/** @type {() => Promise<void>} */
export async function save() {
  const [own, { grid, scene, variant }] = [draft(), state];
  const count = own.edits.length;
  if (count === 0 || own.isSaving) return;
  if (!grid) return notify(`Not saved. ${state.absence} Your edits are kept.`, true);
  own.isSaving = true;
  changed();
  try {
    const request = { scene, variant, expectedRevision: own.base, patch: { add: additions(grid, own.edits) } };
    const { revision, summary } = await call("SceneService/RebuildGrid", request);
    // More may have been drawn meanwhile.
    own.edits.splice(0, count);
    own.undone = [];
    // The user's own save is no conflict for the scene's other variants.
    for (const other of drafts.values()) {
      if (other.scene === scene && other.base === request.expectedRevision) other.base = revision;
    }
    const news = summary.warnings.filter((warning) => !grid.summary.warnings.includes(warning));
    notify(`Saved as revision ${revision}${news.length > 0 ? `, but ${news.join("; ")}` : ""}.`, news.length > 0);
    await load();
  } catch (error) {
    if (error instanceof CallError && error.code === "aborted") {
      await load();
      if (own === draft() && state.grid) own.base = state.grid.revision;
      notify(
        "Not saved: someone else changed this scene first. Your edits are kept, over their version. Save again to apply them.",
        true,
      );
    } else {
      notify(`${explain("save", error)} Your edits are kept.`, true);
    }
  }
  own.isSaving = false;
  changed();
}

addEventListener("beforeunload", (event) => {
  if (draft().edits.length + draftsElsewhere().length > 0) event.preventDefault();
});

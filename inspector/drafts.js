// Edits that are not saved yet. Each variant keeps its own while another is shown.

import { CallError, call } from "./api.js";
import { load } from "./ground.js";
import { explain, notify } from "./notices.js";
import { additions } from "./patch.js";
import { changed, state } from "./state.js";

/**
 * @typedef {object} Draft
 * @property {Edit[]} edits
 * @property {Edit[]} undone
 * @property {number} base The revision that the user saw on starting them, or after a conflict.
 * @property {boolean} isSaving
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** That of the chosen variant. @type {() => Draft} */
export function draft() {
  const key = JSON.stringify([state.scene, state.variant]);
  const found = drafts.get(key) ?? { edits: [], undone: [], base: 0, isSaving: false };
  drafts.set(key, found);
  return found;
}

/** How many edits wait in other scenes and variants. @type {() => number} */
export const editsElsewhere = () =>
  [...drafts.values()].reduce((sum, other) => sum + (other === draft() ? 0 : other.edits.length), 0);

/** @type {(edit: Edit | undefined) => void} */
function push(edit) {
  const own = draft();
  if (!edit) return;
  if (own.edits.length === 0) own.base = state.grid?.revision ?? 0;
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
  if (!grid || count === 0 || own.isSaving) return;
  own.isSaving = true;
  changed();
  try {
    const request = { scene, variant, expectedRevision: own.base, patch: { add: additions(grid, own.edits) } };
    const { revision, summary } = await call("SceneService/RebuildGrid", request);
    // More may have been drawn meanwhile.
    own.edits.splice(0, count);
    [own.base, own.undone] = [revision, []];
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
  if (draft().edits.length + editsElsewhere() > 0) event.preventDefault();
});

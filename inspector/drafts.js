// Edits that are not saved yet, and their history. Each variant keeps its own while another is shown.

import { settle } from "./notices.js";
import { changed, state } from "./state.js";

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** This is the chosen variant's draft. @type {() => Draft} */
export function draft() {
  const { scene, variant } = state;
  const key = JSON.stringify([scene, variant]);
  const blank = { scene, variant, edits: [], past: [], future: [], saved: [], unanswered: [], isSaving: false };
  const found = drafts.get(key) ?? blank;
  drafts.set(key, found);
  return found;
}

/** These are the other drafts that have edits. @type {() => Draft[]} */
export const draftsElsewhere = () =>
  [...drafts.values()].filter((other) => other !== draft() && other.edits.length > 0);

/** A draft is stranded if the server no longer has its variant. @type {(draft: Draft) => boolean} */
export const isStranded = ({ scene, variant }) =>
  !state.scenes.some(({ name, variants }) => name === scene && variants.includes(variant));

/** It lists a draft's edits, with all that Undo and Redo can bring back. @type {(draft: Draft) => Edit[]} */
export const everyEditOf = ({ edits, past, future }) => [...new Set([edits, ...past, ...future].flat())];

/** @type {(scene: string) => Edit[]} */
export const everyEditIn = (scene) => [...drafts.values()].filter((own) => own.scene === scene).flatMap(everyEditOf);

/** @type {(own: Draft, edits: Edit[]) => void} */
function replace(own, edits) {
  own.past.push(own.edits);
  [own.edits, own.future] = [edits, []];
  changed();
}

/** @type {(edit: Edit) => void} */
export function add(edit) {
  replace(draft(), [...draft().edits, edit]);
}

export function discard() {
  if (draft().isSaving || draft().edits.length === 0) return;
  replace(draft(), []);
  settle("save");
}

export function discardStranded() {
  for (const other of draftsElsewhere().filter(isStranded)) replace(other, []);
  settle("save");
}

/** @type {(from: Edit[][], to: Edit[][]) => void} */
function step(from, to) {
  const own = draft();
  const edits = !own.isSaving && from.pop();
  if (!edits) return;
  to.push(own.edits);
  own.edits = edits;
  if (edits.length === 0) settle("save");
  changed();
}

/** An edit may be on the server if its save got no answer. It must then stay as it is until the next save finds out. @type {(own: Draft, isIt: (edit: Edit) => boolean) => boolean} */
export const isInDoubt = ({ unanswered }, isIt) => unanswered.flat().some(isIt);

/** @type {(own: Draft) => boolean} */
export const canUndo = (own) =>
  own.past.length > 0 && !own.isSaving && !isInDoubt(own, (edit) => edit === own.edits.at(-1));

/** While a polygon or a link is under way, it takes back a corner. */
export function undo() {
  if (state.corners.pop()) changed();
  else if (canUndo(draft())) step(draft().past, draft().future);
}

export const redo = () => step(draft().future, draft().past);

/** Any edits that were drawn during the save stay, and can still be undone. @type {(own: Draft, edits: Edit[], revision: number) => void} */
export function markSaved(own, edits, revision) {
  const left = own.edits.filter((edit) => !edits.includes(edit));
  own.saved.push(...edits.map((edit) => ({ ...edit, base: revision })));
  Object.assign(own, { edits: left, past: left.map((_, count) => left.slice(0, count)), future: [], unanswered: [] });
}

addEventListener("beforeunload", (event) => {
  if (draft().edits.length + draftsElsewhere().length > 0) event.preventDefault();
});

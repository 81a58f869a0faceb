// What the buttons, menus and boxes do.

import { asked } from "./api.js";
import { fit, zoom } from "./camera.js";
import { walk } from "./character.js";
import { button, element, input, select } from "./dom.js";
import { discardStranded, redo, save, undo } from "./drafts.js";
import { asCurl, asGrpcurl, copy, download } from "./exports.js";
import { fetchTilesAgain, load } from "./ground.js";
import { ZOOM_STEP } from "./keys.js";
import { notify } from "./notices.js";
import { inputsIn } from "./panels.js";
import { choose, chooseAsInUrl, refresh } from "./scenes.js";
import { changed, state } from "./state.js";
import { askForToken } from "./token.js";
import { chooseTool } from "./tools.js";

/** @type {(file: File | undefined) => Promise<void>} */
async function showImage(file) {
  if (!file) return;
  try {
    state.image = await createImageBitmap(file);
  } catch {
    notify(`Cannot show ${file.name}: the background must be an image, such as a PNG or a JPEG.`, true);
  }
  changed();
}

/** @type {(spell: (query: Query) => string) => void} */
function copyQuery(spell) {
  const query = asked.get(select("query").value);
  if (query) void copy(spell(query));
}

/** By the id of the button. @type {Record<string, () => unknown>} */
const CLICKS = {
  "set-token": async () =>
    (await askForToken("Enter a token for this server, or nothing to stop sending one.")) && refresh(true),
  "zoom-in": () => zoom(ZOOM_STEP),
  "zoom-out": () => zoom(1 / ZOOM_STEP),
  "zoom-fit": fit,
  "copy-curl": () => copyQuery(asCurl),
  "copy-grpcurl": () => copyQuery(asGrpcurl),
  "clear-obstacles": () => Object.assign(state, { obstacles: [] }) && load(),
  save,
  undo,
  redo,
  "save-by-map": save,
  "undo-by-map": undo,
  discard: () => undo(Infinity),
  "discard-stranded": discardStranded,
  "choose-image": () => input("image").click(),
  "remove-image": () => Object.assign(state, { image: null }),
  download: () => download(state.scene),
};

/** By the id of the control, or of the group that it is in. @type {Record<string, (control: HTMLInputElement) => unknown>} */
const INPUTS = {
  scene: ({ value }) => choose({ scene: value, flags: [] }),
  variant: ({ value }) => choose({ variant: value }),
  profile: ({ value }) => choose({ profile: value }),
  flags: () => choose({ flags: inputsIn("flags").flatMap(({ checked, value }) => (checked ? [value] : [])) }),
  floor: ({ value }) => Object.assign(state, { floor: Number(value) }),
  tools: ({ value }) => chooseTool(/** @type {Tool} */ (value)),
  material: ({ value }) => Object.assign(state, { material: value }),
  size: ({ value }) => Object.assign(state, { size: Number(value) }),
  placement: ({ value }) => Object.assign(state, { doesImageFillBounds: value === "bounds" }),
  opacity: ({ value }) => Object.assign(state, { opacity: Number(value) / 100 }),
  smoothing({ value }) {
    state.smoothing = value;
    if (state.answer?.kind === "route") void walk(state.answer.goal, state.answer.start);
  },
  overlays({ name, checked }) {
    state.overlays[/** @type {Overlay} */ (name)] = checked;
    if (name === "islands" && checked) fetchTilesAgain();
  },
  image(picker) {
    void showImage(picker.files?.[0]);
    picker.value = "";
  },
};

export function listenToControls() {
  for (const [id, action] of Object.entries(CLICKS)) {
    button(id).onclick = () => {
      action();
      changed();
    };
  }
  for (const [id, action] of Object.entries(INPUTS)) {
    element(id).oninput = (event) => {
      action(/** @type {HTMLInputElement} */ (event.target));
      changed();
    };
  }
  addEventListener("hashchange", chooseAsInUrl);
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    void showImage(event.dataTransfer?.files[0]);
  });
}

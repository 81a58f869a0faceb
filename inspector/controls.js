// What the buttons, menus and boxes do.

import { applyRangeOptions } from "./answers.js";
import { asked } from "./api.js";
import { showArt, startSceneFrom } from "./art.js";
import { fit, zoom } from "./camera.js";
import { openCase } from "./cases.js";
import { walk } from "./character.js";
import { wake } from "./crowd.js";
import { button, element, input, select } from "./dom.js";
import { discard, discardStranded, redo, undo } from "./drafts.js";
import { asCurl, asGrpcurl, copy, download, downloadCase } from "./exports.js";
import { fetchTilesAgain, load } from "./ground.js";
import { ZOOM_STEP } from "./keys.js";
import { settle } from "./notices.js";
import { inputsIn } from "./panels.js";
import { save } from "./saving.js";
import { choose, chooseAsInUrl, refresh } from "./scenes.js";
import { deleteSelected, renameSelected, selectInList } from "./shapes.js";
import { changed, state } from "./state.js";
import { askForToken } from "./token.js";
import { chooseTool } from "./tools.js";

/** @type {(use: (query: Query) => unknown) => void} */
function withQuery(use) {
  const query = asked.get(select("query").value);
  if (query) use(query);
}

/** The picker is emptied, so that the same file can be chosen again. @type {(use: (file: File) => unknown) => (picker: HTMLInputElement) => void} */
const withFile = (use) => (picker) => {
  if (picker.files?.[0]) use(picker.files[0]);
  picker.value = "";
};

/** @type {(choice: Parameters<typeof choose>[0]) => void} */
function moveOn(choice) {
  settle("choice");
  void choose(choice);
}

/** By the id of the button. @type {Record<string, () => unknown>} */
const CLICKS = {
  "set-token": async () =>
    (await askForToken("Enter a token for this server, or nothing to stop sending one.")) && refresh(true),
  "zoom-in": () => zoom(ZOOM_STEP),
  "zoom-out": () => zoom(1 / ZOOM_STEP),
  "zoom-fit": fit,
  "copy-curl": () => withQuery((query) => copy(asCurl(query))),
  "copy-grpcurl": () => withQuery((query) => copy(asGrpcurl(query))),
  "export-case": () => withQuery(downloadCase),
  "open-case": () => input("case").click(),
  pause() {
    state.isCrowdPaused = !state.isCrowdPaused;
    wake();
  },
  disband: () => Object.assign(state, { crowd: [], isCrowdPaused: false, isOrdering: false }),
  "delete-item": deleteSelected,
  "clear-obstacles": () => Object.assign(state, { obstacles: [] }) && load(),
  save,
  undo,
  redo,
  "save-by-map": save,
  "undo-by-map": undo,
  discard,
  "discard-stranded": discardStranded,
  "choose-image": () => input("image").click(),
  "remove-image": () => state.art.delete(state.scene),
  "new-scene": () => input("scene-image").click(),
  download: () => download(state.scene),
};

/** By the id of the control, or of the group that it is in. @type {Record<string, (control: HTMLInputElement) => unknown>} */
const INPUTS = {
  scene: ({ value }) => moveOn({ scene: value, flags: [] }),
  variant: ({ value }) => moveOn({ variant: value }),
  profile: ({ value }) => moveOn({ profile: value }),
  flags: () => moveOn({ flags: inputsIn("flags").flatMap(({ checked, value }) => (checked ? [value] : [])) }),
  floor: ({ value }) => Object.assign(state, { floor: Number(value) }),
  tools: ({ value }) => chooseTool(/** @type {Tool} */ (value)),
  material: ({ value }) => Object.assign(state, { material: value }),
  size: ({ value }) => Object.assign(state, { size: Number(value) }),
  placement: ({ value }) => Object.assign(state.art.get(state.scene) ?? {}, { doesFillBounds: value === "bounds" }),
  "two-way": ({ checked }) => Object.assign(state, { isLinkTwoWay: checked }),
  "crowd-mode": ({ value }) => Object.assign(state, { isOrdering: value === "order" }),
  items() {
    selectInList(select("items").selectedIndex);
    chooseTool("shapes");
  },
  inward({ checked }) {
    state.isRangeInward = checked;
    applyRangeOptions();
  },
  opacity: ({ value }) => Object.assign(state, { opacity: Number(value) / 100 }),
  smoothing({ value }) {
    state.smoothing = value;
    if (state.answer?.kind === "route") {
      const { smoothing: _, ...request } = { smoothing: "", ...state.answer.request };
      void walk(request);
    }
  },
  overlays({ name, checked }) {
    state.overlays[/** @type {Overlay} */ (name)] = checked;
    if (name === "islands" && checked) fetchTilesAgain();
  },
  image: withFile(showArt),
  "scene-image": withFile(startSceneFrom),
  case: withFile(openCase),
};

/** These are the fields that count once the user has finished typing, and only if they are valid. @type {typeof INPUTS} */
const FIELDS = {
  "item-name": ({ value }) => renameSelected(value.trim()),
  squad: ({ valueAsNumber }) => Object.assign(state, { squad: valueAsNumber }),
  speed({ valueAsNumber }) {
    state.speed = valueAsNumber;
    for (const { agent } of state.crowd) agent.maxSpeed = valueAsNumber;
  },
  "max-cost"({ value }) {
    state.maxCost = value === "" ? null : Number(value);
    applyRangeOptions();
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
  for (const [id, action] of Object.entries(FIELDS)) {
    input(id).onchange = () => {
      if (input(id).reportValidity()) action(input(id));
      changed();
    };
  }
  addEventListener("hashchange", chooseAsInUrl);
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    const file = event.dataTransfer?.files[0];
    if (file) void (file.name.endsWith(".json") ? openCase(file) : showArt(file));
  });
}

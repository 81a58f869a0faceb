// The keyboard. A cursor on the map stands in for the pointer.

import { show } from "./answers.js";
import { camera, fit, pan, toScreen, verticalScale, zoom } from "./camera.js";
import { drop } from "./character.js";
import { redo, undo } from "./drafts.js";
import { dismiss } from "./notices.js";
import { exchange, stepOf } from "./plan.js";
import { cancelPress } from "./pointers.js";
import { save } from "./saving.js";
import { deleteSelected } from "./shapes.js";
import { changed, moved, state } from "./state.js";
import { chooseTool, click, press, TOOLS } from "./tools.js";

export const ZOOM_STEP = 1.5;
/** In pixels: the least that the cursor moves, and the nearest that it gets to an edge before the map pans. */
const [LEAST_STEP, EDGE] = [6, 60];
const STEPS_WITH_SHIFT = 8;

/** A rectangle whose first corner is set. @type {Gesture | null} */
let gesture = null;

/** @type {Record<string, () => unknown>} */
const ANYWHERE = {
  ...Object.fromEntries(TOOLS.map((tool, index) => [index + 1, () => chooseTool(tool)])),
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: fit,
  escape() {
    cancelRectangle();
    cancelPress();
    dismiss();
    if (state.answer?.kind === "range") show(null);
    [state.corners, state.selected] = [[], ""];
    changed();
  },
  delete: deleteSelected,
  backspace: deleteSelected,
};

/** @type {Record<string, (event: KeyboardEvent) => unknown>} */
const WITH_CONTROL = { s: save, y: redo, z: (event) => (event.shiftKey ? redo() : undo()) };

/** @type {Record<string, (event: KeyboardEvent) => unknown>} */
const ON_THE_MAP = {
  arrowleft: (event) => moveCursor(-1, 0, event),
  arrowright: (event) => moveCursor(1, 0, event),
  arrowup: (event) => moveCursor(0, -1, event),
  arrowdown: (event) => moveCursor(0, 1, event),
  enter: useTool,
  " ": useTool,
  d: () => state.grid && drop(state.grid, cursor()),
};

/** @type {(map: HTMLCanvasElement) => void} */
export function listenToKeys(map) {
  map.addEventListener("blur", cancelRectangle);
  map.addEventListener("pointerdown", cancelRectangle, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.altKey || document.querySelector("dialog[open]")) return;
    const [key, target] = [event.key.toLowerCase(), /** @type {Element} */ (event.target)];
    const isTyped = target.matches("[type=text], [type=number]");
    // A menu finds its options by their first letters.
    const isTaken = isTyped || (target.matches("select") && key.length === 1);
    const plain = target === map ? (ON_THE_MAP[key] ?? ANYWHERE[key]) : isTaken ? undefined : ANYWHERE[key];
    const action = event.ctrlKey || event.metaKey ? (!isTyped || key === "s") && WITH_CONTROL[key] : plain;
    if (!action) return;
    event.preventDefault();
    // Leaving a field commits what was typed in it.
    if (isTyped) map.focus();
    action(event);
  });
}

function cancelRectangle() {
  gesture?.cancel();
  gesture = null;
}

/** It starts on the character. @type {() => Xy} */
function cursor() {
  const { x, y } = state.cursor ?? (state.character ? exchange(state.character) : camera);
  [state.cursor, state.isCursorByKeys] = [{ x, y }, true];
  return state.cursor;
}

/** @type {(right: number, down: number, event: KeyboardEvent) => void} */
function moveCursor(right, down, event) {
  if (!state.grid) return;
  const [at, cell] = [cursor(), stepOf(state.grid)];
  const step = Math.ceil(LEAST_STEP / (cell * camera.scale)) * cell * (event.shiftKey ? STEPS_WITH_SHIFT : 1);
  at.x += right * step;
  at.y += down * step * Math.sign(verticalScale());
  /** @type {(pixel: number, length: number) => number} */
  const intoView = (pixel, length) => Math.max(EDGE, Math.min(pixel, length - EDGE)) - pixel;
  const [across, along] = [intoView(toScreen(at).x, camera.width), intoView(toScreen(at).y, camera.height)];
  if (across || along) pan(across, along);
  gesture?.move(at);
  moved();
}

function useTool() {
  const at = { ...cursor() };
  if (state.tool !== "brush" && state.tool !== "rectangle") {
    cancelRectangle();
    click(at);
  } else if (state.tool === "rectangle" && !gesture) {
    gesture = press(at);
  } else {
    (gesture ?? press(at))?.end(at);
    gesture = null;
  }
}

// The mouse, pens and fingers on the map.

import { pan, toPlan, zoom } from "./camera.js";
import { distance } from "./plan.js";
import { moved, state } from "./state.js";
import { click, isOnCharacter, press } from "./tools.js";

/** In pixels: a press that strays less is a click. */
const CLICK_SLACK = 6;
/** How much the wheel turns, in pixels, to zoom by a factor of e. A pinch on a touchpad comes in far smaller steps. */
const WHEEL_PIXELS = { wheel: 500, pinch: 100, line: 33 };

/** @type {Map<number, Xy>} */
const pointers = new Map();
/** @type {Gesture | null} */
let gesture = null;
/** Where a press began, while it may still be a click. @type {Xy | null} */
let pressedAt = null;

export function cancelPress() {
  gesture?.cancel();
  [gesture, pressedAt] = [null, null];
}

/** @type {(map: HTMLCanvasElement) => void} */
export function listenToPointers(map) {
  /** @type {(event: MouseEvent) => Xy} */
  const pixelOf = (event) => {
    const { left, top } = map.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  map.onpointerdown = (event) => {
    // The focus would move only after this event, too late for a typed name to go to what was selected.
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
    map.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pixelOf(event));
    cancelPress();
    if (pointers.size > 1 || event.button !== 0) return;
    pressedAt = pixelOf(event);
    gesture = press(toPlan(pressedAt));
  };
  map.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), pixelOf(event)];
    if (before) drag(event.pointerId, before, now);
    [state.cursor, state.isCursorByKeys] = [toPlan(now), false];
    map.style.cursor = state.isHeld ? "grabbing" : isOnCharacter(state.cursor) ? "grab" : "";
    moved();
  };
  map.onpointerup = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (gesture) gesture.end(toPlan(pixelOf(event)));
    else if (pressedAt) click(toPlan(pressedAt));
    [gesture, pressedAt] = [null, null];
  };
  map.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    cancelPress();
  };
  map.onpointerleave = () => {
    if (!state.isCursorByKeys) state.cursor = null;
    moved();
  };
  map.oncontextmenu = (event) => event.preventDefault();
  map.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_PIXELS.line);
    zoom(Math.exp(-pixels / (event.ctrlKey ? WHEEL_PIXELS.pinch : WHEEL_PIXELS.wheel)), pixelOf(event));
  };
}

/** @type {(id: number, before: Xy, now: Xy) => void} */
function drag(id, before, now) {
  if (pressedAt && distance(pressedAt, now) < CLICK_SLACK && !state.stroke) return;
  pressedAt = null;
  const other = [...pointers].find(([otherId]) => otherId !== id)?.[1];
  pointers.set(id, now);
  if (gesture) {
    gesture.move(toPlan(now));
  } else if (other) {
    pan((now.x - before.x) / 2, (now.y - before.y) / 2);
    zoom((distance(now, other) + 1) / (distance(before, other) + 1), {
      x: (now.x + other.x) / 2,
      y: (now.y + other.y) / 2,
    });
  } else {
    pan(now.x - before.x, now.y - before.y);
  }
}

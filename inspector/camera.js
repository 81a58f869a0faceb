// Which part of the plan is on the screen. Screen points are in CSS pixels from the map's corner.

import { between, middleOf, rowsRunUp, stepOf } from "./plan.js";
import { moved, state } from "./state.js";

/** In pixels. The top and bottom leave room for the tools and the footer. */
const MARGIN = { sides: 24, top: 112, bottom: 56 };
const LARGEST_CELL_PIXELS = 400;

/** The middle is in world units, and the scale in pixels to a unit. */
export const camera = { x: 0, y: 0, scale: 1, width: 1, height: 1, isFitted: true };

/** @type {() => number} */
export const verticalScale = () => (rowsRunUp() ? -camera.scale : camera.scale);

/** @type {(point: Xy) => Xy} */
export function toScreen({ x, y }) {
  return {
    x: (x - camera.x) * camera.scale + camera.width / 2,
    y: (y - camera.y) * verticalScale() + camera.height / 2,
  };
}

/** @type {(pixel: Xy) => Xy} */
export function toPlan({ x, y }) {
  return {
    x: (x - camera.width / 2) / camera.scale + camera.x,
    y: (y - camera.height / 2) / verticalScale() + camera.y,
  };
}

/** @type {() => Rect} */
export const inView = () => between(toPlan({ x: 0, y: 0 }), toPlan({ x: camera.width, y: camera.height }));

/** The rectangle may have no width or height. @type {(rect: Rect) => boolean} */
export function isInView({ x, y, width, height }) {
  const view = inView();
  return x <= view.x + view.width && x + width >= view.x && y <= view.y + view.height && y + height >= view.y;
}

/** @type {(grid: Grid) => number} */
function scaleToFit(grid) {
  const [across, down] = [camera.width - 2 * MARGIN.sides, camera.height - MARGIN.top - MARGIN.bottom];
  const scale = Math.min(Math.max(across, 40) / grid.bounds.width, Math.max(down, 40) / grid.bounds.height);
  return Math.min(scale, LARGEST_CELL_PIXELS / stepOf(grid));
}

export function fit() {
  if (!state.grid) return;
  Object.assign(camera, middleOf(state.grid.bounds), { scale: scaleToFit(state.grid), isFitted: true });
  camera.y -= (MARGIN.top - MARGIN.bottom) / 2 / verticalScale();
  moved();
}

/** @type {(at: Xy) => void} */
export function lookAt({ x, y }) {
  Object.assign(camera, { x, y, isFitted: false });
  moved();
}

/** In pixels. @type {(right: number, down: number) => void} */
export function pan(right, down) {
  camera.x -= right / camera.scale;
  camera.y -= down / verticalScale();
  camera.isFitted = false;
  moved();
}

/** What is at `pixel` stays there. @type {(factor: number, pixel?: Xy) => void} */
export function zoom(factor, pixel = { x: camera.width / 2, y: camera.height / 2 }) {
  if (!state.grid) return;
  const [held, least, most] = [toPlan(pixel), scaleToFit(state.grid) / 4, LARGEST_CELL_PIXELS / stepOf(state.grid)];
  camera.scale = Math.max(least, Math.min(camera.scale * factor, most));
  const now = toScreen(held);
  pan(pixel.x - now.x, pixel.y - now.y);
}

// The scene as seen from above: x runs along the columns and y along the rows.

import { figure } from "./dom.js";
import { state } from "./state.js";

/** Walk boxes have no cells, so tools measure in this share of the longer side. */
const STEPS_ACROSS_WALK_BOXES = 100;

/** @type {() => boolean} */
export const hasFloors = () => Boolean(state.grid?.floors);
/** @type {() => boolean} */
export const hasCells = () => Boolean(state.grid?.window);
/** @type {() => boolean} */
export const rowsRunUp = () => state.grid?.up === (hasFloors() ? "UP_AXIS_Z" : "UP_AXIS_Y");

/** From the scene's axes to those of the plan with z up, or back. @type {(point: Point) => Point} */
export function exchange({ x, y, z }) {
  return hasFloors() && state.grid?.up === "UP_AXIS_Y" ? { x, y: z, z: y } : { x, y, z };
}

/** A cell's side, or what stands in for it. @type {(grid: Grid) => number} */
export function stepOf({ window, cellSize, bounds }) {
  return window ? cellSize : Math.max(bounds.width, bounds.height) / STEPS_ACROSS_WALK_BOXES || 1;
}

/** To about a hundredth of a step, so that copied queries are short. @type {(grid: Grid, value: number) => number} */
export function rounded(grid, value) {
  return Number(value.toFixed(Math.max(0, Math.ceil(2 - Math.log10(stepOf(grid))))));
}

/** @type {(point: Point) => string} */
export const spelt = ({ x, y, z }) => (hasFloors() ? [x, y, z] : [x, y]).map(figure).join(", ");

/** @type {(a: Xy & {z?: number}, b: Xy & {z?: number}) => number} */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, (a.z ?? 0) - (b.z ?? 0));

/** @type {(a: Xy, b: Xy) => Rect} */
export function between(a, b) {
  return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
}

/** @type {(a: Rect, b: Rect) => Rect | null} */
export function overlap(a, b) {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  const [width, height] = [Math.min(a.x + a.width, b.x + b.width) - x, Math.min(a.y + a.height, b.y + b.height) - y];
  return width > 0 && height > 0 ? { x, y, width, height } : null;
}

/** @type {(at: Xy, rect: Rect) => boolean} */
export const isWithin = (at, { x, y, width, height }) =>
  at.x >= x && at.y >= y && at.x <= x + width && at.y <= y + height;

/** @type {(rect: Rect) => Xy} */
export const middleOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

/** The share runs from 0 at `from` to 1 at `to`. @type {(from: Point, to: Point, share: number) => Point} */
export const along = (from, to, share) => ({
  x: from.x + (to.x - from.x) * share,
  y: from.y + (to.y - from.y) * share,
  z: from.z + (to.z - from.z) * share,
});

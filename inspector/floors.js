// Says which floor a point is on, and whether that is the floor that shows.

import { cellAt } from "./ground.js";
import { along, distance, exchange, hasFloors } from "./plan.js";
import { state } from "./state.js";

/** In cells: a point is on a floor of its cell if it is this near to it, which allows for slopes and steps. */
const SAME_FLOOR = 3;
const MOST_SAMPLES_OF_A_LEG = 200;

/** An obstacle takes its floor out of the cell, so that floor is put back here. @type {(grid: Grid, at: Xy) => number[]} */
function floorsAt({ cellSize }, { x, y }) {
  const heights = [...(cellAt({ x, y })?.heights ?? [])];
  for (const { at, radius = 0 } of state.obstacles) {
    const middle = at && exchange(at);
    if (!middle || Math.hypot(middle.x - x, middle.y - y) > radius) continue;
    if (heights.every((height) => Math.abs(height - middle.z) > SAME_FLOOR * cellSize)) heights.push(middle.z);
  }
  return heights;
}

/**
 * It gives words such as "floor 1, below" for a point that is not on the floor that shows, and otherwise nothing.
 * The point's own floor may be missing from its cell, as it is beside a wall.
 * @type {(point: Point) => string}
 */
export function otherFloor(point) {
  if (!state.grid || !hasFloors()) return "";
  const at = exchange(point);
  const rises = floorsAt(state.grid, at).map((height) => height - at.z);
  const nearest = Math.min(SAME_FLOOR * state.grid.cellSize, ...rises.map(Math.abs));
  const floor = 1 + rises.filter((rise) => rise < -nearest).length;
  const count = floor + rises.filter((rise) => rise > nearest).length;
  const shown = Math.min(count, state.floor || count);
  return floor === shown ? "" : `floor ${floor}, ${floor < shown ? "below" : "above"}`;
}

/** It cuts a straight leg wherever the leg leaves the floor that shows, or comes back. @type {(grid: Grid, from: Point, to: Point) => {from: Point, to: Point, floor: string}[]} */
export function cutByFloor(grid, from, to) {
  const samples = hasFloors() ? Math.min(Math.ceil(distance(from, to) / grid.cellSize), MOST_SAMPLES_OF_A_LEG) : 1;
  /** @type {(sample: number) => Point} */
  const at = (sample) => along(from, to, sample / samples);
  /** @type {ReturnType<typeof cutByFloor>} */
  const pieces = [];
  for (let sample = 0; sample < samples; sample++) {
    const [floor, last] = [otherFloor(at(sample + 0.5)), pieces.at(-1)];
    if (last?.floor === floor) last.to = at(sample + 1);
    else pieces.push({ from: at(sample), to: at(sample + 1), floor });
  }
  return pieces;
}

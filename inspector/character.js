// The character: where it starts, and how it walks and falls.

import { ask, newOrder, show } from "./answers.js";
import { call } from "./api.js";
import { cellAt, pointAt } from "./ground.js";
import { fallBehind, settle } from "./notices.js";
import { areaOf } from "./outlines.js";
import { along, distance, exchange, middleOf, rounded } from "./plan.js";
import { address, changed, moved, state } from "./state.js";

/** In seconds: to cross the scene, and at most for any one move. */
const [CROSSING_TIME, LONGEST_MOVE] = [2, 3];
/** In world units: how far above the floor that shows the character is held. */
const HELD_HEIGHT = 1;

export function halt() {
  newOrder();
  state.isHeld = false;
}

export function remove() {
  halt();
  show(null);
  state.character = null;
}

/** The middle of the scene may be a closed-off corner; that of its largest walk box seldom is. @type {(grid: Grid) => Xy} */
function startingPoint({ bounds, polygons }) {
  const largest = polygons.reduce(
    (best, { points }) => (areaOf(points) > areaOf(best) ? points : best),
    /** @type {Xy[]} */ ([]),
  );
  /** @type {(axis: "x" | "y") => number} */
  const mean = (axis) => largest.reduce((sum, point) => sum + point[axis], 0) / largest.length;
  return largest.length > 0 ? { x: mean("x"), y: mean("y") } : middleOf(bounds);
}

/** It goes on the ground, unless it is somewhere already. @type {() => Promise<void>} */
export async function place() {
  const { grid } = state;
  if (!grid?.summary.islands || state.character) return;
  const stands = newOrder();
  try {
    const point = pointAt(grid, startingPoint(grid));
    const nearest = await call("NavigationService/NearestLegal", { ...address(), point });
    if (stands()) state.character = nearest.point;
    changed();
  } catch (error) {
    fallBehind("place the character", error);
  }
}

/** @type {(goal: Point) => Promise<void>} */
export const walkTo = (goal) => walk({ start: state.character ?? goal, goal });

/** @type {(request: RouteQuestion["request"]) => Promise<void>} */
export function walk(request) {
  return ask("find a route", { kind: "route", request }, (answer, stands) => {
    if (answer.kind !== "route" || !state.grid) return;
    const [{ width, height }, { waypoints, length }] = [state.grid.bounds, answer.route];
    travel(stands, waypoints, (CROSSING_TIME * length) / Math.max(width, height), 1);
  });
}

/** Over cells that have no floor, it stays as high as it was over the last one. @type {(grid: Grid, at: Xy) => Point} */
export function hold(grid, at) {
  newOrder();
  const lastFloor = state.character ? exchange(state.character).z - (state.isHeld ? HELD_HEIGHT : 0) : 0;
  const z = grid.floors ? rounded(grid, (cellAt(at)?.height ?? lastFloor) + HELD_HEIGHT) : 0;
  const held = exchange({ x: rounded(grid, at.x), y: rounded(grid, at.y), z });
  [state.character, state.isHeld] = [held, true];
  show(null);
  return held;
}

/** @type {(grid: Grid, at: Xy) => Promise<void>} */
export function drop(grid, at) {
  const point = hold(grid, at);
  state.isHeld = false;
  return ask("drop the character", { kind: "drop", request: { point } }, (answer, stands) => {
    if (answer.kind === "drop") travel(stands, [point, answer.drop.point], answer.drop.fallSeconds, 2);
  });
}

/** The distance gone grows with this `power` of the time. @type {(stands: () => boolean, points: Point[], seconds: number, power: number) => void} */
function travel(stands, points, seconds, power) {
  settle("load");
  settle("choice");
  const legs = points.slice(1).map((point, index) => distance(points[index], point));
  const [whole, started] = [legs.reduce((sum, leg) => sum + leg, 0), performance.now()];
  const duration = matchMedia("(prefers-reduced-motion)").matches ? 0 : 1000 * Math.min(seconds, LONGEST_MOVE);
  const advance = () => {
    if (!stands() || points.length === 0) return;
    const share = duration > 0 ? (performance.now() - started) / duration : 1;
    let [leg, left] = [0, share < 1 ? whole * share ** power : Infinity];
    while (leg < legs.length && left >= legs[leg]) left -= legs[leg++];
    state.character = along(points[leg], points[leg + 1] ?? points[leg], leg < legs.length ? left / legs[leg] : 0);
    moved();
    if (leg < legs.length) requestAnimationFrame(advance);
  };
  advance();
}

// The character: where it starts, and how it walks and falls.

import { call } from "./api.js";
import { pointAt } from "./ground.js";
import { attempt, dismiss } from "./notices.js";
import { distance, exchange, hasCells } from "./plan.js";
import { address, changed, moved, state } from "./state.js";

/** In seconds: to cross the scene, and at most for any one move. */
const [CROSSING_TIME, LONGEST_MOVE] = [2, 3];
/** In world units: how far above the floor that shows the character is held. */
const HELD_HEIGHT = 1;
/** Each order ends the one before, whose answer may still come. */
let latestOrder = 0;

export function remove() {
  latestOrder++;
  [state.character, state.answer, state.isHeld] = [null, null, false];
}

/** On the ground nearest to the middle, unless it is somewhere already. @type {() => Promise<void>} */
export async function place() {
  const { grid } = state;
  if (!grid?.summary.islands || state.character) return;
  const [order, { x, y, width, height }] = [++latestOrder, grid.bounds];
  await attempt("place the character", async () => {
    const point = pointAt(grid, { x: x + width / 2, y: y + height / 2 });
    const nearest = await call("NavigationService/NearestLegal", { ...address(), point });
    if (order === latestOrder) state.character = nearest.point;
    changed();
  });
}

/** `start` is for asking again from where the last walk began. @type {(goal: Point, start?: Point | null) => Promise<void>} */
export async function walk(goal, start = state.character) {
  const [order, request] = [++latestOrder, { ...structuredClone(address()), start: start ?? goal, goal }];
  const smoothing = hasCells() && state.smoothing !== "SMOOTHING_UNSPECIFIED" ? { smoothing: state.smoothing } : {};
  await attempt("find a route", async () => {
    const route = await call("NavigationService/Route", { ...request, ...smoothing });
    const cells =
      hasCells() && (await call("NavigationService/Route", { ...request, smoothing: "SMOOTHING_NONE" }, "Grid path"));
    if (order !== latestOrder || !state.grid) return;
    state.answer = {
      kind: "route",
      start: request.start,
      goal,
      route,
      cells: cells ? cells.waypoints : [],
      timing: route.timing,
    };
    const { width, height } = state.grid.bounds;
    travel(order, route.waypoints, (CROSSING_TIME * route.length) / Math.max(width, height), 1);
  });
}

/** @type {(grid: Grid, at: Xy) => Point} */
export function hold(grid, at) {
  latestOrder++;
  const point = exchange(pointAt(grid, at));
  const held = exchange({ ...point, z: grid.floors ? point.z + HELD_HEIGHT : 0 });
  [state.character, state.isHeld, state.answer] = [held, true, null];
  changed();
  return held;
}

/** @type {(grid: Grid, at: Xy) => Promise<void>} */
export async function drop(grid, at) {
  const release = hold(grid, at);
  const order = latestOrder;
  state.isHeld = false;
  await attempt("drop the character", async () => {
    const drop = await call("NavigationService/DropTarget", { ...address(), point: release });
    if (order !== latestOrder) return;
    state.answer = { kind: "drop", release, drop, timing: drop.timing };
    travel(order, [release, drop.point], drop.fallSeconds, 2);
  });
}

/** The distance gone grows with this `power` of the time. @type {(order: number, points: Point[], seconds: number, power: number) => void} */
function travel(order, points, seconds, power) {
  dismiss();
  changed();
  const legs = points.slice(1).map((point, index) => distance(points[index], point));
  const [whole, started] = [legs.reduce((sum, leg) => sum + leg, 0), performance.now()];
  const duration = matchMedia("(prefers-reduced-motion)").matches ? 0 : 1000 * Math.min(seconds, LONGEST_MOVE);
  const advance = () => {
    if (order !== latestOrder || points.length === 0) return;
    const share = duration > 0 ? (performance.now() - started) / duration : 1;
    let [leg, left] = [0, share < 1 ? whole * share ** power : Infinity];
    while (leg < legs.length && left >= legs[leg]) left -= legs[leg++];
    const [from, to, part] = [points[leg], points[leg + 1] ?? points[leg], leg < legs.length ? left / legs[leg] : 0];
    state.character = {
      x: from.x + (to.x - from.x) * part,
      y: from.y + (to.y - from.y) * part,
      z: from.z + (to.z - from.z) * part,
    };
    moved();
    if (leg < legs.length) requestAnimationFrame(advance);
  };
  advance();
}

// The character: where it starts, and how it walks and falls.

import { call, mayPass } from "./api.js";
import { pointAt } from "./ground.js";
import { attempt, dismiss, fallBehind } from "./notices.js";
import { distance, exchange, hasCells } from "./plan.js";
import { address, changed, moved, state } from "./state.js";

/** In seconds: to cross the scene, and at most for any one move. */
const [CROSSING_TIME, LONGEST_MOVE] = [2, 3];
/** In world units: how far above the floor that shows the character is held. */
const HELD_HEIGHT = 1;
/** Each order ends the one before, whose answer may still come. */
let latestOrder = 0;

export function halt() {
  latestOrder++;
  [state.answer, state.isHeld] = [null, false];
}

export function remove() {
  halt();
  state.character = null;
}

/** The middle of the scene may be a closed-off corner; that of its largest walk box seldom is. @type {(grid: Grid) => Xy} */
function startingPoint({ bounds, polygons }) {
  /** @type {(points: Xy[]) => number} */
  const size = (points) =>
    points.reduce((sum, { x, y }, index) => {
      const next = points[(index + 1) % points.length];
      return sum + x * next.y - y * next.x;
    }, 0);
  const largest = polygons.reduce(
    (best, { points }) => (size(points) > size(best) ? points : best),
    /** @type {Xy[]} */ ([]),
  );
  /** @type {(axis: "x" | "y") => number} */
  const mean = (axis) => largest.reduce((sum, point) => sum + point[axis], 0) / largest.length;
  if (largest.length > 0) return { x: mean("x"), y: mean("y") };
  return { x: bounds.x + bounds.width / 2, y: bounds.y + bounds.height / 2 };
}

/** On the ground, unless it is somewhere already. @type {() => Promise<void>} */
export async function place() {
  const { grid } = state;
  if (!grid?.summary.islands || state.character) return;
  const order = ++latestOrder;
  try {
    const point = pointAt(grid, startingPoint(grid));
    const nearest = await call("NavigationService/NearestLegal", { ...address(), point });
    if (order === latestOrder) state.character = nearest.point;
    changed();
  } catch (error) {
    fallBehind("place the character", error);
  }
}

/** @type {(start: Point, goal: Point) => Promise<Answer & {kind: "route"}>} */
async function askRoute(start, goal) {
  const [{ grid }, request] = [state, { ...structuredClone(address()), start, goal }];
  const smoothing = hasCells() && state.smoothing !== "SMOOTHING_UNSPECIFIED" ? { smoothing: state.smoothing } : {};
  const route = await call("NavigationService/Route", { ...request, ...smoothing });
  const cells =
    hasCells() && (await call("NavigationService/Route", { ...request, smoothing: "SMOOTHING_NONE" }, "Grid path"));
  return { kind: "route", grid, start, goal, route, cells: cells ? cells.waypoints : [], timing: route.timing };
}

/** @type {(release: Point) => Promise<Answer & {kind: "drop"}>} */
async function askDrop(release) {
  const { grid } = state;
  const drop = await call("NavigationService/DropTarget", { ...address(), point: release });
  return { kind: "drop", grid, release, drop, timing: drop.timing };
}

/** Asks again if the ground has changed under the answer that shows. The character stays where it is. */
export async function keepAnswerCurrent() {
  const { answer, grid } = state;
  if (!answer || answer.grid === grid) return;
  answer.grid = grid;
  const asking = answer.kind === "route" ? askRoute(answer.start, answer.goal) : askDrop(answer.release);
  // An answer for a later grid may be on its way.
  const isStillWanted = () => state.answer === answer && answer.grid === grid;
  const fresh = await asking.catch((error) => {
    if (isStillWanted()) fallBehind(`ask for the ${answer.kind} again`, error);
    return mayPass(error) ? answer : null;
  });
  if (isStillWanted()) state.answer = fresh;
  changed();
}

/** `start` is for asking again from where the last walk began. @type {(goal: Point, start?: Point | null) => Promise<void>} */
export async function walk(goal, start = state.character) {
  const order = ++latestOrder;
  await attempt("find a route", async () => {
    const answer = await askRoute(start ?? goal, goal);
    if (order !== latestOrder || !state.grid) return;
    state.answer = answer;
    const [{ width, height }, { waypoints, length }] = [state.grid.bounds, answer.route];
    travel(order, waypoints, (CROSSING_TIME * length) / Math.max(width, height), 1);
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
    const answer = await askDrop(release);
    if (order !== latestOrder) return;
    state.answer = answer;
    travel(order, [release, answer.drop.point], answer.drop.fallSeconds, 2);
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

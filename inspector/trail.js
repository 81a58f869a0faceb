// Draws a route or a drop, with its snaps and whatever blocks it.

import { camera } from "./camera.js";
import { cutByFloor, otherFloor } from "./floors.js";
import { INK, ROUTE, SNAP } from "./palette.js";
import { circles, dots, FAINT, flood, label, lines, pen, stroke, text } from "./pen.js";
import { along, distance, exchange } from "./plan.js";
import { state } from "./state.js";

/** In pixels: on smaller cells the grid path is a bare line. */
const LEAST_DOTTED_CELL = 6;

/** @type {(grid: Grid, points: Waypoint[]) => (ReturnType<typeof cutByFloor>[0] & {isOnGround: boolean})[]} */
const piecesOf = (grid, points) =>
  points.slice(1).flatMap((point, leg) => {
    const isOnGround = ["MOVEMENT_WALK", "MOVEMENT_SLIDE"].includes(point.movement);
    const pieces = isOnGround ? cutByFloor(grid, points[leg], point) : [{ from: points[leg], to: point, floor: "" }];
    return pieces.map((piece) => ({ ...piece, isOnGround }));
  });

/** @type {(pieces: {from: Point, to: Point}[]) => void} */
const trace = (pieces) => lines(pieces.map(({ from, to }) => [exchange(from), exchange(to)]));

/** @type {(grid: Grid, answer: Answer & {kind: "route"}) => void} */
export function drawRoute(grid, { request: { start }, goal, route, cells }) {
  const [{ waypoints }, centres] = [route, state.overlays.gridPath ? cells : []];
  trace(piecesOf(grid, centres).filter(({ floor }) => !floor));
  stroke("#ffffff99", 1.5);
  const isDotted = grid.cellSize * camera.scale >= LEAST_DOTTED_CELL;
  circles(isDotted ? centres.filter((centre) => !otherFloor(centre)).map(exchange) : [], 2);
  flood("#ffffffd9");

  const pieces = piecesOf(grid, waypoints);
  const elsewhere = pieces.filter(({ floor }) => floor);
  trace(elsewhere);
  stroke(`${INK}66`, 5);
  stroke(ROUTE, 1.5, true);
  for (const isOnGround of [true, false]) {
    trace(pieces.filter((piece) => !piece.floor && piece.isOnGround === isOnGround));
    stroke(`${INK}b3`, 6);
    stroke(ROUTE, 3, !isOnGround);
  }
  if (route.startSnapped) drawSnap(start, waypoints[0] ?? start);
  if (route.goalSnapped || route.outcome !== "OUTCOME_COMPLETE") drawSnap(goal, waypoints.at(-1) ?? goal);
  dots(waypoints.filter((point) => !otherFloor(point)).map(exchange), 3.5, ROUTE);
  // Each other floor is named once, on its longest piece.
  elsewhere.sort((a, b) => distance(a.from, a.to) - distance(b.from, b.to));
  for (const [floor, { from, to }] of new Map(elsewhere.map((piece) => [piece.floor, piece])))
    label(floor, exchange(along(from, to, 0.5)), ROUTE);
}

/** The numbers are those of the list at the side. @type {(blockers: Blocker[]) => void} */
export function drawBlockers(blockers) {
  blockers.forEach(({ at, name }, index) => {
    const [point, floor] = [exchange(at), otherFloor(at)];
    pen.globalAlpha = floor ? 2 * FAINT : 1;
    dots([point], 9, SNAP);
    text(String(index + 1), point, "#fff", 0);
    pen.globalAlpha = 1;
    const isLabelled = state.overlays.links && state.grid?.links.some((link) => link.name === name);
    label([!isLabelled && name, floor].filter(Boolean).join(": "), point, SNAP, 22);
  });
}

/** @type {(asked: Point, given: Point) => void} */
export function drawSnap(asked, given) {
  lines([[exchange(asked), exchange(given)]]);
  stroke(SNAP, 2, true);
  circles([exchange(asked)], 5);
  flood(INK);
  stroke(SNAP, 2);
}

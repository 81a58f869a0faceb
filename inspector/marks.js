// Draws what the user has done: edits, obstacles, the last answer, the character and the cursor.

import { camera } from "./camera.js";
import { draft } from "./drafts.js";
import { cellAt, shownRevision } from "./ground.js";
import { css, INK, ofTerrain, ROUTE, SNAP } from "./palette.js";
import { circles, dots, flood, lines, pen, rectangles, stroke } from "./pen.js";
import { exchange } from "./plan.js";
import { state } from "./state.js";
import { obstacleRadius, square } from "./tools.js";

/** In pixels: on smaller cells the grid path is a bare line. */
const LEAST_DOTTED_CELL = 6;

/** @type {(grid: Grid) => void} */
export function drawMarks(grid) {
  drawEdits(grid);
  for (const { at, radius } of state.obstacles) {
    circles([exchange(at)], Math.max(2, radius * camera.scale));
    flood("#ff7b7259");
    stroke(SNAP, 1.5);
  }
  const { answer, character, isHeld } = state;
  if (answer?.kind === "route") drawRoute(grid, answer);
  if (answer?.kind === "drop") drawSnap(answer.release, answer.drop.point);
  drawCursor(grid);
  if (!character) return;
  const at = exchange(character);
  // It is faint beneath the floor that shows.
  pen.globalAlpha = (cellAt(at)?.height ?? at.z) - at.z > 2 * grid.cellSize ? 0.4 : 1;
  circles([at], isHeld ? 20 : 14);
  flood("#ffffff30");
  dots([at], isHeld ? 10 : 8, "#fff");
  circles([at], 3);
  flood(INK);
  pen.globalAlpha = 1;
}

/** Those that are not saved have an outline round them all. @type {(grid: Grid) => void} */
function drawEdits({ terrainNames, window }) {
  const own = draft();
  own.saved = own.saved.filter(({ base }) => base > shownRevision());
  const edits = [...own.edits, ...(state.stroke ? [state.stroke] : [])];
  const all = [...own.saved, ...edits];
  // Among walk boxes, blocked shapes win whatever their order.
  if (!window) all.sort((a, b) => Number(!a.terrain) - Number(!b.terrain));
  const margin = 2 / camera.scale;
  /** @type {(rect: Rect) => Rect} */
  const grown = ({ x, y, width, height }) => ({
    x: x - margin,
    y: y - margin,
    width: width + 2 * margin,
    height: height + 2 * margin,
  });
  pen.globalAlpha = state.image ? 0.7 : 1;
  rectangles(edits.flatMap(({ rects }) => rects.map(grown)));
  flood("#8fd0ff");
  for (const { terrain, rects } of all) {
    rectangles(rects);
    flood(css(ofTerrain(terrain, terrainNames)));
  }
  pen.globalAlpha = 1;
}

/** @type {(grid: Grid, answer: Answer & {kind: "route"}) => void} */
function drawRoute(grid, { start, goal, route, cells }) {
  const { waypoints } = route;
  const [points, centres] = [waypoints.map(exchange), state.overlays.gridPath ? cells.map(exchange) : []];
  lines([centres]);
  stroke("#ffffff99", 1.5);
  circles(grid.cellSize * camera.scale >= LEAST_DOTTED_CELL ? centres : [], 2);
  flood("#ffffffd9");
  for (const isOnGround of [true, false]) {
    const isWanted = waypoints.map(
      ({ movement }) => ["MOVEMENT_WALK", "MOVEMENT_SLIDE"].includes(movement) === isOnGround,
    );
    lines(points.slice(1).flatMap((point, leg) => (isWanted[leg + 1] ? [[points[leg], point]] : [])));
    stroke(`${INK}b3`, 6);
    stroke(ROUTE, 3, !isOnGround);
  }
  if (route.startSnapped) drawSnap(start, waypoints[0] ?? start);
  if (route.goalSnapped || route.outcome !== "OUTCOME_COMPLETE") drawSnap(goal, waypoints.at(-1) ?? goal);
  dots(points, 3.5, ROUTE);
}

/** @type {(asked: Point, given: Point) => void} */
function drawSnap(asked, given) {
  lines([[exchange(asked), exchange(given)]]);
  stroke(SNAP, 2, true);
  circles([exchange(asked)], 5);
  flood(INK);
  stroke(SNAP, 2);
}

/** @type {(grid: Grid) => void} */
function drawCursor(grid) {
  const { cursor, tool } = state;
  if (!cursor) return;
  if (tool === "brush") rectangles([square(grid, cursor, state.size)]);
  else circles(tool === "obstacle" ? [cursor] : [], obstacleRadius(grid) * camera.scale);
  stroke("#ffffffb3", 1);
  if (!state.isCursorByKeys) return;
  const [{ x, y }, arm] = [cursor, 10 / camera.scale];
  lines([
    [
      { x: x - arm, y },
      { x: x + arm, y },
    ],
    [
      { x, y: y - arm },
      { x, y: y + arm },
    ],
  ]);
  stroke(INK, 4);
  stroke("#fff", 2);
}

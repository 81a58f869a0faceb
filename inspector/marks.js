// Draws what the user has done: obstacles, the last answer, the crowd, the character and the cursor.

import { camera } from "./camera.js";
import { radiusOf } from "./crowd.js";
import { square } from "./drawing.js";
import { drawRange } from "./field.js";
import { otherFloor } from "./floors.js";
import { INK, ofAgent, SNAP, UNSAVED } from "./palette.js";
import { circles, dots, FAINT, flood, label, lines, pen, rectangles, stroke } from "./pen.js";
import { exchange } from "./plan.js";
import { state } from "./state.js";
import { obstacleRadius, outlineOfObstacle } from "./tools.js";
import { drawBlockers, drawRoute, drawSnap } from "./trail.js";

/** In pixels: agents and obstacles are drawn at least this large. */
const LEAST_RADIUS = 3;

/** @type {(grid: Grid) => void} */
export function drawMarks(grid) {
  const { answer, character, obstacles, marquee } = state;
  if (answer?.kind === "range") drawRange(grid, answer);
  obstacles.forEach(drawObstacle);
  if (answer?.kind === "route") drawRoute(grid, answer);
  if (answer?.kind === "drop") drawSnap(answer.request.point, answer.drop.point);
  drawCrowd();
  rectangles(marquee ? [marquee] : []);
  stroke("#fff", 1, true);
  drawCursor(grid);
  if (character) drawCharacter(character);
  if (answer?.kind === "route") drawBlockers(answer.route.blockers);
}

/** @type {(obstacle: Obstacle) => void} */
function drawObstacle(obstacle) {
  const { at, radius = 0, size } = obstacle;
  const floor = at ? otherFloor(at) : "";
  if (at && !size) circles([exchange(at)], Math.max(LEAST_RADIUS, radius * camera.scale));
  else lines([outlineOfObstacle(obstacle).points], true);
  if (!floor) flood(`${SNAP}59`);
  stroke(SNAP, 1.5, floor !== "");
  if (at) label(floor, exchange(at), SNAP, radius * camera.scale + 10);
}

function drawCrowd() {
  const goals = new Map(state.crowd.flatMap(({ agent: { goal } }) => (goal ? [[JSON.stringify(goal), goal]] : [])));
  circles([...goals.values()].map(exchange), 7);
  stroke(INK, 4);
  stroke(UNSAVED, 2);
  for (const { agent, doing, isSelected } of state.crowd) {
    pen.globalAlpha = otherFloor(agent.at) ? FAINT : 1;
    circles([exchange(agent.at)], Math.max(LEAST_RADIUS, radiusOf(agent.profile) * camera.scale));
    flood(ofAgent(doing));
    stroke(isSelected && state.tool === "crowd" ? "#fff" : INK, 1.5);
  }
  pen.globalAlpha = 1;
}

/** @type {(character: Point) => void} */
function drawCharacter(character) {
  const [at, { isHeld }] = [exchange(character), state];
  pen.globalAlpha = !isHeld && otherFloor(character) ? FAINT : 1;
  circles([at], isHeld ? 20 : 14);
  flood("#ffffff30");
  dots([at], isHeld ? 10 : 8, "#fff");
  circles([at], 3);
  flood(INK);
  pen.globalAlpha = 1;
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

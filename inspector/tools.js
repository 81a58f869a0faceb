// What each tool does with a click and with a drag, at points of the plan.

import { camera } from "./camera.js";
import { drop, hold, walk } from "./character.js";
import { add } from "./drafts.js";
import { load, pointAt } from "./ground.js";
import { between, distance, exchange, hasCells, hasFloors, overlap, rounded, stepOf } from "./plan.js";
import { changed, moved, state } from "./state.js";

/** In pixels: wide enough for a finger. */
const GRAB_RADIUS = 18;

/** @type {(tool: Tool) => string} */
export function whyUnavailable(tool) {
  if (tool === "walk" || tool === "obstacle") return "";
  if (hasFloors()) return "Surfaces are edited in their scene file";
  return tool === "brush" && state.grid && !hasCells() ? "Walk boxes have no cells to paint" : "";
}

/** @type {(tool: Tool) => void} */
export function chooseTool(tool) {
  if (!whyUnavailable(tool)) state.tool = tool;
  changed();
}

/** @type {(grid: Grid) => number} */
export const obstacleRadius = (grid) => rounded(grid, (state.size * stepOf(grid)) / 2);

/** @type {(at: Xy) => boolean} */
export function isOnCharacter(at) {
  const { tool, character } = state;
  return (
    tool === "walk" &&
    character !== null &&
    distance({ ...exchange(character), z: 0 }, at) * camera.scale <= GRAB_RADIUS
  );
}

/** The square of so many cells across round a point. @type {(grid: Grid, at: Xy, cells: number) => Rect} */
export function square({ bounds, cellSize }, at, cells) {
  /** @type {(value: number, origin: number) => number} */
  const first = (value, origin) => origin + Math.floor((value - origin) / cellSize - (cells - 1) / 2) * cellSize;
  return { x: first(at.x, bounds.x), y: first(at.y, bounds.y), width: cells * cellSize, height: cells * cellSize };
}

/** For a press that did not move, and started no edit. @type {(at: Xy) => void} */
export function click(at) {
  const { grid, obstacles } = state;
  if (!grid) return;
  if (state.tool === "walk") void walk(pointAt(grid, at));
  if (state.tool !== "obstacle") return;
  const others = obstacles.filter((obstacle) => distance({ ...exchange(obstacle.at), z: 0 }, at) > obstacle.radius);
  state.obstacles =
    others.length < obstacles.length ? others : [...obstacles, { at: pointAt(grid, at), radius: obstacleRadius(grid) }];
  void load();
}

/** Null if a drag from there should pan. @type {(at: Xy) => Gesture | null} */
export function press(at) {
  const { grid, tool, character } = state;
  if (!grid) return null;
  if (tool === "brush") return drawing(grid, at, brush(grid, at));
  if (tool === "rectangle") return drawing(grid, at, (to) => rectangle(grid, at, to));
  if (!isOnCharacter(at)) return null;
  return {
    move: (to) => void hold(grid, to),
    end: (to) => (state.isHeld ? void drop(grid, to) : click(to)),
    cancel() {
      [state.character, state.isHeld] = [character, false];
      changed();
    },
  };
}

/** `reach` gives the edit's rectangles once the pointer has got to a point. @type {(grid: Grid, at: Xy, reach: (to: Xy) => Rect[]) => Gesture} */
function drawing(grid, at, reach) {
  const stroke = { terrain: state.material, rects: reach(at), base: grid.revision };
  /** @type {(to: Xy) => void} */
  const move = (to) => {
    stroke.rects = reach(to);
    moved();
  };
  const cancel = () => {
    state.stroke = null;
    changed();
  };
  state.stroke = stroke;
  moved();
  return {
    move,
    cancel,
    end(to) {
      move(to);
      // Choosing another scene ends a stroke.
      if (state.stroke === stroke && stroke.rects.length > 0) add(stroke);
      cancel();
    },
  };
}

/** Rounding can leave a sliver along the bounds. @type {(grid: Grid, rect: Rect) => Rect[]} */
function clipped({ bounds, cellSize }, rect) {
  const inside = overlap(rect, bounds);
  return inside && Math.min(inside.width, inside.height) > cellSize / 2 ? [inside] : [];
}

/** It stamps twice a cell, so that a quick stroke leaves no gap. @type {(grid: Grid, start: Xy) => (to: Xy) => Rect[]} */
function brush(grid, start) {
  /** @type {Map<string, Rect>} */
  const stamps = new Map();
  let from = start;
  return (to) => {
    const steps = Math.max(1, Math.ceil((2 * distance(from, to)) / grid.cellSize));
    for (let step = 0; step <= steps; step++) {
      const stamp = square(
        grid,
        { x: from.x + ((to.x - from.x) * step) / steps, y: from.y + ((to.y - from.y) * step) / steps },
        state.size,
      );
      for (const inside of clipped(grid, stamp)) stamps.set(`${stamp.x} ${stamp.y}`, inside);
    }
    from = to;
    return [...stamps.values()];
  };
}

/** @type {(grid: Grid, from: Xy, to: Xy) => Rect[]} */
function rectangle(grid, from, to) {
  if (grid.window) {
    const { x, y, width, height } = between(square(grid, from, 1), square(grid, to, 1));
    return clipped(grid, { x, y, width: width + grid.cellSize, height: height + grid.cellSize });
  }
  const { x, y, width, height } = between(from, to);
  const rect = { x: rounded(grid, x), y: rounded(grid, y), width: rounded(grid, width), height: rounded(grid, height) };
  return rect.width > 0 && rect.height > 0 ? [rect] : [];
}

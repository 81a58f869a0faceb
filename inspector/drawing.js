// The tools that draw: the brush, the rectangle, the polygon and the link. Points are of the plan.

import { camera } from "./camera.js";
import { add } from "./drafts.js";
import { pointAt } from "./ground.js";
import { settle, warn } from "./notices.js";
import { areaOf, crossesItself } from "./outlines.js";
import { between, distance, overlap, rounded } from "./plan.js";
import { changed, moved, state } from "./state.js";

/** In pixels: a click this near to a polygon's first or last corner closes it. The first is a target for a finger. */
const CLOSING_RADIUS = { first: 12, last: 5 };

let thingsDrawn = 0;

/** The name has the revision in it, so that it differs from those of earlier visits. @type {(list: List, noun: string, thing: Thing, base: number) => void} */
function addThing(list, noun, thing, base) {
  const name = `${noun} ${base}.${++thingsDrawn}`;
  add({ kind: "add", key: name, list, thing: { name, ...thing }, base });
  state.selected = name;
}

/** The empty terrain is blocked. @type {(geometry: Thing, terrain: string, base: number) => void} */
function addShape(geometry, terrain, base) {
  if (terrain) addThing("walkable", terrain, { ...geometry, terrain }, base);
  else addThing("blocked", "block", geometry, base);
}

/** It adds a corner to the polygon under way, or closes that. @type {(grid: Grid, at: Xy) => void} */
export function addCorner(grid, at) {
  const { corners } = state;
  /** @type {(corner: Point | undefined, pixels: number) => boolean} */
  const isOn = (corner, pixels) => corner !== undefined && distance(corner, at) * camera.scale <= pixels;
  const isOnLast = isOn(corners.at(-1), CLOSING_RADIUS.last);
  if (corners.length >= 3 && (isOnLast || isOn(corners[0], CLOSING_RADIUS.first))) {
    state.corners = [];
    if (crossesItself(corners) || areaOf(corners) === 0)
      warn("A polygon must enclose some ground, and must not cross itself. Draw it again.", "corner", "choice");
    else addShape({ polygon: { points: corners } }, state.material, grid.revision);
  } else if (!isOnLast) {
    corners.push(pointAt(grid, at));
    settle("corner");
  }
  changed();
}

/** The first click sets the entry, and the second the exit. @type {(grid: Grid, at: Xy) => void} */
export function addLinkEnd(grid, at) {
  const [[entry], exit] = [state.corners, pointAt(grid, at)];
  if (entry && distance(entry, exit) > 0)
    addThing("links", "link", { entry, exit, twoWay: state.isLinkTwoWay }, grid.revision);
  state.corners = entry ? [] : [exit];
  changed();
}

/** It gives the square of so many cells across round a point. @type {(grid: Grid, at: Xy, cells: number) => Rect} */
export function square({ bounds, cellSize }, at, cells) {
  /** @type {(value: number, origin: number) => number} */
  const first = (value, origin) => origin + Math.floor((value - origin) / cellSize - (cells - 1) / 2) * cellSize;
  return { x: first(at.x, bounds.x), y: first(at.y, bounds.y), width: cells * cellSize, height: cells * cellSize };
}

/** On a grid a rectangle is paint too, so that a later edit always covers an earlier one. @type {(grid: Grid, at: Xy) => Gesture} */
export function startStroke(grid, at) {
  /** @type {(to: Xy) => Rect[]} */
  const reach = state.tool === "brush" ? brush(grid, at) : (to) => rectangle(grid, at, to);
  /** @type {Paint} */
  const stroke = { kind: "paint", terrain: state.material, rects: reach(at), base: grid.revision };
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
      if (state.stroke === stroke && stroke.rects.length > 0) {
        if (grid.window) add(stroke);
        else addShape({ rect: stroke.rects[0] }, stroke.terrain, stroke.base);
      }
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
  /** @type {Set<string>} */
  const stamps = new Set();
  /** This list only grows, so that a frame need draw only its end. @type {Rect[]} */
  const rects = [];
  let from = start;
  return (to) => {
    const steps = Math.max(1, Math.ceil((2 * distance(from, to)) / grid.cellSize));
    for (let step = 0; step <= steps; step++) {
      const stamp = square(
        grid,
        { x: from.x + ((to.x - from.x) * step) / steps, y: from.y + ((to.y - from.y) * step) / steps },
        state.size,
      );
      if (!stamps.has(`${stamp.x} ${stamp.y}`)) rects.push(...clipped(grid, stamp));
      stamps.add(`${stamp.x} ${stamp.y}`);
    }
    from = to;
    return rects;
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

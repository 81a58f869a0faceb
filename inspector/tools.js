// What each tool does with a click and with a drag, at points of the plan.

import { findRange } from "./answers.js";
import { camera } from "./camera.js";
import { drop, hold, walkTo } from "./character.js";
import { orderCrowd, placeSquad, selectAgents } from "./crowd.js";
import { addCorner, addLinkEnd, startStroke } from "./drawing.js";
import { otherFloor } from "./floors.js";
import { load, pointAt } from "./ground.js";
import { outlineOf, touches } from "./outlines.js";
import { between, distance, exchange, hasCells, hasFloors, rounded, stepOf } from "./plan.js";
import { selectAt } from "./shapes.js";
import { changed, moved, state } from "./state.js";

/** In pixels: wide enough for a finger. */
const GRAB_RADIUS = 18;

/** These are in the order of their keys, from 1. @type {Tool[]} */
export const TOOLS = ["walk", "obstacle", "brush", "rectangle", "polygon", "link", "shapes", "range", "crowd"];

/** @type {(tool: Tool) => string} */
export function whyUnavailable(tool) {
  if (hasFloors() && ["brush", "rectangle", "polygon"].includes(tool)) return "Surfaces are drawn in their scene file";
  return state.grid && !hasCells() && ["brush", "range"].includes(tool) ? "Walk boxes have no cells" : "";
}

/** @type {(tool: Tool) => void} */
export function chooseTool(tool) {
  if (!whyUnavailable(tool)) [state.tool, state.corners] = [tool, []];
  changed();
}

/** @type {(grid: Grid) => number} */
export const obstacleRadius = (grid) => rounded(grid, (state.size * stepOf(grid)) / 2);

/** Only a case can hold obstacles that are not round. @type {(obstacle: Obstacle) => Outline} */
export function outlineOfObstacle({ at, radius = 0, rect, size, rotation }) {
  return outlineOf(at && !size ? { circle: { ...exchange(at), radius } } : { rect, center: at, size, rotation });
}

/** @type {(at: Xy) => boolean} */
export function isOnCharacter(at) {
  const { tool, character } = state;
  return (
    tool === "walk" &&
    character !== null &&
    distance({ ...exchange(character), z: 0 }, at) * camera.scale <= GRAB_RADIUS
  );
}

/** @type {(grid: Grid, at: Xy) => void} */
function toggleObstacle(grid, at) {
  const { obstacles } = state;
  const others = obstacles.filter(
    (obstacle) =>
      (obstacle.at && otherFloor(obstacle.at)) || !touches(outlineOfObstacle(obstacle), at, 2 / camera.scale),
  );
  state.obstacles =
    others.length < obstacles.length ? others : [...obstacles, { at: pointAt(grid, at), radius: obstacleRadius(grid) }];
  void load();
}

/** @type {Partial<Record<Tool, (grid: Grid, at: Xy) => unknown>>} */
const CLICKS = {
  walk: (grid, at) => walkTo(pointAt(grid, at)),
  obstacle: toggleObstacle,
  polygon: addCorner,
  link: addLinkEnd,
  shapes: (_, at) => selectAt(at),
  range: (grid, at) => findRange(pointAt(grid, at)),
  crowd: (grid, at) => (state.isOrdering ? orderCrowd(pointAt(grid, at)) : placeSquad(grid, pointAt(grid, at))),
};

/** This is for a press that did not move, and started no edit. @type {(at: Xy) => void} */
export function click(at) {
  if (state.grid) CLICKS[state.tool]?.(state.grid, at);
}

/** It gives null if a drag from there should pan. @type {(at: Xy) => Gesture | null} */
export function press(at) {
  const { grid, tool, character } = state;
  if (!grid) return null;
  if (tool === "brush" || tool === "rectangle") return startStroke(grid, at);
  if (tool === "crowd" && state.isOrdering) return selecting(at);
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

/** A drag selects the agents in its box, and a click gives an order. @type {(at: Xy) => Gesture} */
function selecting(at) {
  const cancel = () => {
    state.marquee = null;
    moved();
  };
  return {
    move(to) {
      state.marquee = between(at, to);
    },
    end(to) {
      if (state.marquee) selectAgents(between(at, to));
      else click(to);
      cancel();
    },
    cancel,
  };
}

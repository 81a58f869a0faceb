// Puts answers and figures into words.

import { counted, figure } from "./dom.js";
import { cellAt, pointAt, relief } from "./ground.js";
import { css, ofHeight, ofIsland, ofTerrain } from "./palette.js";
import { distance, spelt } from "./plan.js";
import { state } from "./state.js";

/** @type {Record<string, string>} */
const OUTCOMES = {
  OUTCOME_COMPLETE: "Complete",
  OUTCOME_PARTIAL: "Partial: the goal is cut off",
  OUTCOME_UNREACHABLE: "Unreachable",
  OUTCOME_BUDGET_EXHAUSTED: "The search ran out of expansions",
};
const MOST_IN_LEGEND = 12;

/** @type {Record<Tool, string>} */
export const HINTS = {
  walk: "Click to walk. Drag the character and let go to drop it. Drag the map to pan.",
  obstacle: "Click to place an obstacle, or on one to take it away. Obstacles are never saved.",
  brush: "Drag to paint cells. Pan with the right button or two fingers.",
  rectangle: "Drag out a rectangle. Pan with the right button or two fingers.",
};

/** @type {(answer: Answer | null) => [string, string][]} */
export function aboutAnswer(answer) {
  if (!answer) return [["Outcome", "Click the map to find a route"]];
  const { server, roundTrip } = answer.timing;
  /** @type {[string, string]} */
  const time = ["Time", `${Number.isNaN(server) ? "" : `${figure(server)} ms; `}${roundTrip.toFixed(1)} ms round trip`];
  if (answer.kind === "drop") {
    const { point, inColumn, fallHeight, fallSeconds } = answer.drop;
    return [
      ["Outcome", inColumn ? "Lands straight below" : "Nothing below: goes to the nearest ground"],
      ["Lands at", spelt(point)],
      ["Falls", `${figure(fallHeight)} in ${figure(fallSeconds)} s`],
      time,
    ];
  }
  const { start, goal, route, cells } = answer;
  const [first, last] = [route.waypoints[0] ?? start, route.waypoints.at(-1) ?? goal];
  const snaps = [
    route.startSnapped && `start, by ${figure(distance(start, first))}`,
    route.goalSnapped && (route.outcome === "OUTCOME_COMPLETE" ? `goal, by ${figure(distance(goal, last))}` : "goal"),
  ];
  return [
    ["Outcome", OUTCOMES[route.outcome] ?? route.outcome],
    ["Ends at", spelt(last)],
    ["Snapped", snaps.filter(Boolean).join("; ") || "Neither end"],
    ["Cost", `${figure(route.cost)}, for a length of ${figure(route.length)}`],
    ["Waypoints", `${route.waypoints.length}${cells.length > 0 ? `, from ${cells.length} on the grid` : ""}`],
    time,
  ];
}

/** @type {(grid: Grid) => [string, string][]} */
export function aboutGrid({ window, floors, summary, bounds, cellSize, revision }) {
  const cells = `${summary.columns} \u00d7 ${summary.rows} cells of ${cellSize}`;
  const ground = window ? counted(summary.walkableCells, floors ? "floor" : "cell") : `${summary.boxes} walk boxes`;
  return [
    ["Size", window ? cells : `${figure(bounds.width)} \u00d7 ${figure(bounds.height)}`],
    ["Ground", `${ground} in ${counted(summary.islands, "island")}`],
    ["Revision", String(revision)],
  ];
}

/** Each entry is a name and its colour. @type {(grid: Grid) => [string, string][]} */
export function legend({ floors, summary, terrainNames }) {
  /** @type {[string, Colour][]} */
  const entries = [];
  if (state.overlays.islands) {
    for (let island = 0; island < Math.min(summary.islands, 9); island++)
      entries.push([`island ${island}`, ofIsland(island)]);
  } else {
    const { low, high } = relief;
    const shares = !floors || high < low ? [] : high > low ? [0, 0.5, 1] : [0.5];
    for (const share of shares) entries.push([`height ${figure(low + share * (high - low))}`, ofHeight(share)]);
    for (const name of state.overlays.terrain ? terrainNames.slice(floors ? 2 : 1) : [])
      entries.push([name, ofTerrain(name, terrainNames)]);
  }
  return entries.slice(0, MOST_IN_LEGEND).map(([name, colour]) => [name, css(colour)]);
}

/** @type {(grid: Grid, at: Xy) => string} */
export function aboutPoint(grid, at) {
  const cell = cellAt(at);
  const island = cell?.island !== undefined && `island ${cell.island}`;
  return [spelt(pointAt(grid, at)), cell?.terrain, cell && !cell.isWalkable && "blocked", island]
    .filter(Boolean)
    .join(" \u00b7 ");
}

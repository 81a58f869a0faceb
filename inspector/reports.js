// Puts answers and figures into words.

import { radiusOf } from "./crowd.js";
import { counted, figure } from "./dom.js";
import { dearest } from "./field.js";
import { cellAt, mainland, pointAt, relief } from "./ground.js";
import { LISTS } from "./items.js";
import { css, ofCost, ofHeight, ofIsland, ofTerrain } from "./palette.js";
import { distance, hasFloors, spelt } from "./plan.js";
import { state } from "./state.js";

/** @type {Record<string, string>} */
const OUTCOMES = {
  OUTCOME_COMPLETE: "Complete",
  OUTCOME_PARTIAL: "Partial: the goal is cut off",
  OUTCOME_UNREACHABLE: "Unreachable",
  OUTCOME_BUDGET_EXHAUSTED: "The search ran out of expansions",
};
const [MOST_IN_LEGEND, LONGEST_JSON] = [12, 4000];

/** @type {Record<Tool, string>} */
export const HINTS = {
  walk: "Click to walk. Drag the character and let go to drop it. Drag the map to pan.",
  obstacle: "Click to place an obstacle, or on one to take it away. Obstacles are never saved.",
  brush: "Drag to paint cells. Pan with the right button or two fingers.",
  rectangle: "Drag out a rectangle. Pan with the right button or two fingers.",
  polygon: "Click each corner, and then the first or the last again. Esc gives it up.",
  link: "Click the link\u2019s entry, and then its exit. Esc gives it up.",
  shapes: "Click a shape or a link to select it, and again for the one beneath.",
  range: "Click to see how far the character could go from there. Arrows point the way back.",
  crowd: "Click to place agents. Then choose Order, drag to select some, and click their goal.",
};

/** @type {(timing: Timing) => [string, string]} */
const aboutTime = ({ server, roundTrip }) => [
  "Time",
  `${Number.isNaN(server) ? "" : `${figure(server)} ms; `}${roundTrip.toFixed(1)} ms round trip`,
];

/** @type {(answer: Answer | null) => [string, string][]} */
export function aboutAnswer(answer) {
  if (!answer) return [["Outcome", `Click the map to find a ${state.tool === "range" ? "range" : "route"}`]];
  const time = aboutTime(answer.timing);
  if (answer.kind === "other") return [["Answer", JSON.stringify(answer.response).slice(0, LONGEST_JSON)], time];
  if (answer.kind === "range") {
    const reached = answer.field.costs.reduce((count, cost) => count + Number(cost >= 0), 0);
    return [
      ["Source", answer.request.sources.slice(0, 1).map(spelt).join()],
      ["Reaches", counted(reached, hasFloors() ? "floor" : "cell")],
      ["Dearest", figure(dearest(answer.field))],
      time,
    ];
  }
  if (answer.kind === "drop") {
    const { point, inColumn, fallHeight, fallSeconds } = answer.drop;
    return [
      ["Outcome", inColumn ? "Lands straight below" : "Nothing below: goes to the nearest ground"],
      ["Lands at", spelt(point)],
      ["Falls", `${figure(fallHeight)} in ${figure(fallSeconds)} s`],
      time,
    ];
  }
  const [{ start }, { goal, route, cells, why }] = [answer.request, answer];
  /** @type {[string, string][]} */
  const reasons = why ? [["Why", why]] : route.blockers.map(({ message }, index) => [`Blocker ${index + 1}`, message]);
  if (route.waypoints.length === 0) {
    /** @type {[string, string][]} */
    const otherwise = [["Why", "Every route costs more than max_cost"]];
    return [
      ["Outcome", OUTCOMES[route.outcome]],
      ...(reasons.length > 0 ? reasons : otherwise),
      ["Starts at", spelt(start)],
      time,
    ];
  }
  const [first, last] = [route.waypoints[0], route.waypoints[route.waypoints.length - 1]];
  const snaps = [
    route.startSnapped && `start, by ${figure(distance(start, first))}`,
    route.goalSnapped && (route.outcome === "OUTCOME_COMPLETE" ? `goal, by ${figure(distance(goal, last))}` : "goal"),
  ];
  return [
    ["Outcome", OUTCOMES[route.outcome] ?? route.outcome],
    ...reasons,
    ["Starts at", spelt(first)],
    ["Ends at", spelt(last)],
    ["Snapped", snaps.filter(Boolean).join("; ") || "Neither end"],
    ["Cost", `${figure(route.cost)}, for a length of ${figure(route.length)}`],
    ["Waypoints", `${route.waypoints.length}${cells.length > 0 ? `, from ${cells.length} on the grid` : ""}`],
    time,
  ];
}

/** @type {() => [string, string][]} */
export function aboutCrowd() {
  const { crowd, profile, tickTiming, source } = state;
  /** @type {(name: string) => [string, string]} */
  const count = (name) => [
    name,
    String(crowd.filter(({ doing }) => doing === `AGENT_STATE_${name.toUpperCase().replace(" ", "_")}`).length),
  ];
  const advice = "0 in this profile, so new agents pass through each other";
  return [
    ["Radius", source ? (radiusOf(profile) ? `${radiusOf(profile)}, for new agents` : advice) : ""],
    ["Agents", `${crowd.length}, with ${crowd.filter(({ isSelected }) => isSelected).length} selected`],
    ...["Moving", "Crossing", "Waiting", "Arrived", "Cut off"].map(count).filter(([, count]) => count !== "0"),
    ...(tickTiming && crowd.length > 0 ? [aboutTime(tickTiming)] : []),
  ];
}

/** @type {(item: Item) => string} */
export function aboutItem({ list, thing: { name, terrain, twoWay, when, unless }, change }) {
  const details = [
    LISTS[list],
    list === "links" && !twoWay && "one-way",
    terrain !== "ground" && terrain,
    when && `when ${when}`,
    unless && `unless ${unless}`,
    change,
  ];
  return `${name || "(no name)"} \u00b7 ${details.filter(Boolean).join(", ")}`;
}

/** The first of the two is for the header, and the second says more. They are empty if all is well. @type {() => string[]} */
export function aboutTrouble() {
  const [{ silence, isLive, setback }, file] = [state, state.files.get(state.scene)];
  if (silence) return ["Not answering", `Trying again: ${silence}.`];
  if (!isLive) return ["Not connected", ""];
  if (setback) return ["Behind; trying again", setback];
  if (file?.state === "FILE_STATE_BROKEN") return ["Stale: the file is broken", file.message];
  return file?.message ? ["Live; file not followed", file.message] : ["", ""];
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
  if (state.answer?.kind === "range")
    entries.push(["cost 0", ofCost(0)], [`cost ${figure(dearest(state.answer.field))}`, ofCost(1)]);
  if (state.overlays.islands) {
    entries.push([`island ${mainland}, the largest`, ofIsland(mainland, mainland)]);
    for (let island = 0; island < Math.min(summary.islands, 6); island++)
      if (island !== mainland) entries.push([`island ${island}`, ofIsland(island, mainland)]);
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

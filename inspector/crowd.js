// The crowd: agents that the user places and orders, and that Steer moves tick by tick.

import { call, mayPass, RETRY_MILLISECONDS } from "./api.js";
import { attempt, fallBehind } from "./notices.js";
import { distance, exchange, isWithin, stepOf } from "./plan.js";
import { address, changed, state } from "./state.js";

const TICK_SECONDS = 1 / 30;
/** The next tick also waits for the next frame, which takes half of one on average. */
const PAUSE_MILLISECONDS = 1000 * TICK_SECONDS - 8;
/** The ticks stop once no one has moved for this many. That outlasts the longest that an agent waits its turn. */
const TICKS_TO_REST = 120;
/** In radii: how far apart a squad is placed. */
const SPACING = 2.3;

let [isTicking, stillTicks, latestGroup] = [false, 0, 0];
/** A crowd at rest wakes when the ground changes. @type {Grid | null} */
let steeredOn = null;

/** @type {(profile: string) => number} */
export const radiusOf = (profile) => state.source?.profiles[profile || "default"]?.radius ?? 0;

/** Squads that have had no order yet are selected together. @type {(grid: Grid, start: Point) => Promise<void>} */
export function placeSquad(grid, start) {
  const { scene, profile, squad: count, speed: maxSpeed } = state;
  return attempt("place agents", async () => {
    const spacing = Math.max(SPACING * radiusOf(profile), stepOf(grid));
    const request = { ...address(), start, count, spacing, maxCost: spacing * (Math.sqrt(count) + 1) };
    const points =
      count > 1
        ? (await call("NavigationService/PickPoints", request, "")).points
        : [(await call("NavigationService/NearestLegal", { ...address(), point: start }, "")).point];
    if (scene !== state.scene) return;
    for (const member of state.crowd) member.isSelected &&= !member.agent.goal;
    state.crowd.push(...points.map((at) => ({ agent: { profile, at, maxSpeed }, doing: "", isSelected: true })));
    wake();
  });
}

/** It orders the selected agents, or all if none is selected. @type {(goal: Point) => void} */
export function orderCrowd(goal) {
  const [selected, group] = [state.crowd.filter(({ isSelected }) => isSelected), ++latestGroup];
  for (const { agent } of selected.length > 0 ? selected : state.crowd)
    Object.assign(agent, { goal, group, maxSpeed: state.speed, preferredVelocity: undefined });
  state.isCrowdPaused = false;
  wake();
}

/** @type {(rect: Rect) => void} */
export function selectAgents(rect) {
  for (const member of state.crowd) member.isSelected = isWithin(exchange(member.agent.at), rect);
  changed();
}

export function wake() {
  stillTicks = 0;
  changed();
}

/** Each frame calls this, so a hidden tab's crowd stands still. */
export async function keepCrowdMoving() {
  if (state.grid !== steeredOn) [steeredOn, stillTicks] = [state.grid, 0];
  if (isTicking || state.isCrowdPaused || state.crowd.length === 0 || stillTicks >= TICKS_TO_REST) return;
  isTicking = true;
  /** @type {(milliseconds: number) => Promise<void>} */
  const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
  try {
    await Promise.all([tick([...state.crowd]), pause(PAUSE_MILLISECONDS)]);
  } catch (error) {
    fallBehind("move the crowd", error);
    if (mayPass(error)) await pause(RETRY_MILLISECONDS);
    else state.isCrowdPaused = true;
  }
  isTicking = false;
  changed();
}

/** @type {(members: Member[]) => Promise<void>} */
async function tick(members) {
  const agents = members.map(({ agent }) => agent);
  const request = { ...address(), profile: undefined, seconds: TICK_SECONDS, agents };
  const { steps, timing } = await call("NavigationService/Steer", request);
  stillTicks = steps.some(({ at }, index) => distance(at, agents[index].at) > 0) ? 0 : stillTicks + 1;
  steps.forEach(({ at, velocity, memo, state: doing }, index) => {
    Object.assign(agents[index], { at, velocity, memo });
    members[index].doing = doing;
  });
  state.tickTiming = timing;
}

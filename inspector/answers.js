// Asks the questions whose answers show on the map, and asks again when the ground changes.

import { call, mayPass } from "./api.js";
import { attempt, explain, fallBehind } from "./notices.js";
import { hasCells } from "./plan.js";
import { address, changed, state } from "./state.js";

const CUT_OFF = ["OUTCOME_PARTIAL", "OUTCOME_UNREACHABLE"];

let [latestOrder, latestRepeat] = [0, 0];
/** An explanation can take the server seconds, so one that is no longer wanted is cancelled. */
let explaining = new AbortController();

/** An order ends the one before, whose answer may still come. The result says whether this one stands. @type {() => () => boolean} */
export function newOrder() {
  const order = ++latestOrder;
  return () => order === latestOrder;
}

/** @type {(question: Question) => Promise<Answer>} */
async function answerTo(question) {
  const [{ grid }, request] = [state, { ...structuredClone(address()), ...question.request }];
  switch (question.kind) {
    case "route": {
      const smoothing = hasCells() && state.smoothing !== "SMOOTHING_UNSPECIFIED" && { smoothing: state.smoothing };
      const sent = { ...smoothing, ...request };
      const route = await call("NavigationService/Route", sent);
      const bare = { ...request, smoothing: "SMOOTHING_NONE", explain: undefined };
      const cells = hasCells() ? (await call("NavigationService/Route", bare, "Grid path")).waypoints : [];
      const { start, goals = [], goal = goals[route.goalIndex ?? 0] ?? start } = question.request;
      return { ...question, grid, sent, goal, route, cells, why: "", timing: route.timing };
    }
    case "drop": {
      const drop = await call("NavigationService/DropTarget", request);
      return { ...question, grid, drop, timing: drop.timing };
    }
    case "range": {
      const { cells, timing } = await call("NavigationService/Flood", request);
      return { ...question, grid, field: cells, timing };
    }
    case "other": {
      // Batch and Steer have no profile of their own.
      if (["NavigationService/Batch", "NavigationService/Steer"].includes(question.method))
        Object.assign(request, { profile: undefined });
      const { timing, ...response } = await call(question.method, request);
      return { ...question, grid, response, timing };
    }
  }
}

/** @type {(answer: Answer | null) => void} */
export function show(answer) {
  explaining.abort();
  state.answer = answer;
  if (answer?.kind === "route" && CUT_OFF.includes(answer.route.outcome)) void findBlockers(answer);
  changed();
}

/** `onShown` runs only if no later order has come meanwhile. @type {(what: string, question: Question, onShown?: (answer: Answer, stands: () => boolean) => void) => Promise<void>} */
export function ask(what, question, onShown) {
  const stands = newOrder();
  return attempt(what, async () => {
    const answer = await answerTo(question);
    if (!stands() || !state.grid) return;
    show(answer);
    onShown?.(answer, stands);
  });
}

/** This is a call of its own, so that the route shows without waiting for it. @type {(answer: Answer & {kind: "route"}) => Promise<void>} */
async function findBlockers(answer) {
  explaining = new AbortController();
  answer.why = "Finding out why\u2026";
  try {
    const request = { ...answer.sent, explain: true };
    answer.route.blockers = (await call("NavigationService/Route", request, "Route", explaining.signal)).blockers;
    answer.why = "";
  } catch (error) {
    answer.why = explain("find out why", error);
    if (mayPass(error) && state.answer === answer) fallBehind("find out why", error);
  }
  changed();
}

/** It asks again if the ground has changed under the answer that shows. The character stays where it is. */
export async function keepAnswerCurrent() {
  const { answer, grid } = state;
  if (!answer || answer.grid === grid) return;
  answer.grid = grid;
  const repeat = ++latestRepeat;
  const isStillWanted = () => state.answer === answer && repeat === latestRepeat;
  try {
    const fresh = await answerTo(answer);
    if (isStillWanted()) show(fresh);
  } catch (error) {
    if (!isStillWanted()) return;
    fallBehind("ask the last question again", error);
    if (!mayPass(error)) show(null);
  }
}

/** These are the fields of a flood that the Range tool's options set. @type {() => object} */
const rangeOptions = () => ({ maxCost: state.maxCost ?? undefined, towardSources: state.isRangeInward });

/** @type {(source: Point) => Promise<void>} */
export const findRange = (source) =>
  ask("find the range", { kind: "range", request: { sources: [source], withCells: true, ...rangeOptions() } });

export function applyRangeOptions() {
  const { answer } = state;
  if (answer?.kind === "range")
    void ask("find the range", { kind: "range", request: { ...answer.request, ...rangeOptions() } });
}

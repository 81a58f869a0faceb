// Messages to the user.

import { mayPass } from "./api.js";
import { button, element } from "./dom.js";
import { changed, state } from "./state.js";

const GOOD_NEWS_MILLISECONDS = 4000;
let timer = 0;
/** Any of these ends the notice that shows. @type {string[]} */
let endings = [];

/** Good news goes by itself. @type {(text: string) => void} */
export function notify(text) {
  warn(text);
  element("notice").classList.remove("bad");
  timer = setTimeout(dismiss, GOOD_NEWS_MILLISECONDS);
}

/**
 * Bad news stays until it is dismissed or replaced, or until `settle` is called with one of `until`. Those are
 * "load" when the ground has been fetched, "choice" when the user has moved on, "server" when that is back, and
 * the name of whatever failed.
 * @type {(text: string, ...until: string[]) => void}
 */
export function warn(text, ...until) {
  element("notice-text").textContent = text;
  element("notice").classList.add("bad");
  element("notice").hidden = false;
  endings = until;
  clearTimeout(timer);
}

/** @type {(ending: string) => void} */
export function settle(ending) {
  if (endings.includes(ending)) dismiss();
}

export function dismiss() {
  element("notice").hidden = true;
}

/** @type {(what: string, error: unknown) => string} */
export const explain = (what, error) => `Cannot ${what}: ${error instanceof Error ? error.message : error}.`;

/** Of a call that the page made by itself. @type {(what: string, error: unknown) => void} */
export function fallBehind(what, error) {
  if (mayPass(error)) state.setback = explain(what, error);
  else if (state.grid) warn(explain(what, error), "load");
  changed();
}

/** @type {(what: string, work: () => Promise<unknown>) => Promise<void>} */
export async function attempt(what, work) {
  try {
    await work();
    settle(what);
  } catch (error) {
    warn(explain(what, error), what, "load");
  }
}

button("dismiss").onclick = dismiss;

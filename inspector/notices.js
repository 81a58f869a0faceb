// Messages to the user.

import { mayPass } from "./api.js";
import { button, element } from "./dom.js";
import { changed, state } from "./state.js";

const GOOD_NEWS_MILLISECONDS = 4000;
let timer = 0;

/** Bad news stays until it is dismissed or replaced. @type {(text: string, isBad?: boolean) => void} */
export function notify(text, isBad = false) {
  element("notice-text").textContent = text;
  element("notice").classList.toggle("bad", isBad);
  element("notice").hidden = false;
  clearTimeout(timer);
  if (!isBad) timer = setTimeout(dismiss, GOOD_NEWS_MILLISECONDS);
}

export function dismiss() {
  element("notice").hidden = true;
}

/** @type {(what: string, error: unknown) => string} */
export const explain = (what, error) => `Cannot ${what}: ${error instanceof Error ? error.message : error}.`;

/** Of a call that the page made by itself. @type {(what: string, error: unknown) => void} */
export function fallBehind(what, error) {
  if (mayPass(error)) state.setback = explain(what, error);
  else if (state.grid) notify(explain(what, error), true);
  changed();
}

/** @type {(what: string, work: () => Promise<unknown>) => Promise<void>} */
export async function attempt(what, work) {
  try {
    await work();
  } catch (error) {
    notify(explain(what, error), true);
  }
}

button("dismiss").onclick = dismiss;

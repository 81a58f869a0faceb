// Small helpers for the page. Text from a scene only ever goes in as text.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @type {(id: string) => HTMLElement} */
export const element = (id) => find(id, HTMLElement);
/** @type {(id: string) => HTMLButtonElement} */
export const button = (id) => find(id, HTMLButtonElement);
/** @type {(id: string) => HTMLInputElement} */
export const input = (id) => find(id, HTMLInputElement);
/** @type {(id: string) => HTMLSelectElement} */
export const select = (id) => find(id, HTMLSelectElement);

/** @type {(tag: string, ...contents: (string | Node)[]) => HTMLElement} */
export function make(tag, ...contents) {
  const made = document.createElement(tag);
  made.append(...contents);
  return made;
}

/** @type {WeakMap<HTMLElement, string>} */
const shown = new WeakMap();

/**
 * Leaves a list alone while its items are the same, so that focus and open menus last.
 * @template T
 * @param {string} id
 * @param {T[]} items
 * @param {(item: T) => Node | Node[]} build
 */
export function fill(id, items, build) {
  const [parent, key] = [element(id), JSON.stringify(items)];
  if (shown.get(parent) !== key) parent.replaceChildren(...items.flatMap(build));
  shown.set(parent, key);
}

/** Each option is its value and its text. @type {(id: string, options: string[][], chosen: string) => void} */
export function offer(id, options, chosen) {
  fill(id, options, ([value, text]) => new Option(text ?? value, value));
  if (select(id).value !== chosen) select(id).value = chosen;
  select(id).disabled = options.length === 0;
}

/** @type {(id: string, terms: [string, string][]) => void} */
export function describe(id, terms) {
  fill(id, terms, ([term, text]) => [make("dt", term), make("dd", text)]);
}

/** A screen reader would repeat text that was set again. @type {(id: string, text: string) => void} */
export function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** It leaves a field alone while the user is typing in it. @type {(id: string, value: string) => void} */
export function suggest(id, value) {
  if (document.activeElement !== input(id)) input(id).value = value;
}

/** @type {(value: number) => string} */
export const figure = (value) => String(Number(value.toFixed(Math.abs(value) < 100 ? 2 : 1)));

/** @type {(count: number, thing: string) => string} */
export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

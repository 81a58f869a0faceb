// Colours. Those of `footpath render` are the same.

export const ROUTE = "#ffc857";
export const LINK = "#d9a7ff";
export const SNAP = "#ff7b72";
export const UNSAVED = "#8fd0ff";
export const INK = "#12161c";
/** @type {Colour} */
export const BLOCKED = [32, 39, 49];
/** @type {Colour} */
const GROUND = [79, 157, 120];
/** @type {Colour[]} */
const OTHERS = [
  [201, 168, 106],
  [176, 122, 184],
  [208, 128, 98],
  [143, 184, 78],
  [127, 140, 217],
  [208, 122, 156],
  [80, 181, 176],
  [154, 165, 177],
];
const ISLANDS = [0, 1, 2, 4, 5, 7].map((index) => OTHERS[index]);
/** @type {Map<string, Colour>} */
const BY_NAME = new Map([
  ["", BLOCKED],
  ["ground", GROUND],
  ["water", [69, 140, 214]],
  ["ice", [181, 220, 234]],
  ["sand", OTHERS[0]],
]);
/** From the lowest. @type {Colour[]} */
const HEIGHTS = [
  [59, 110, 165],
  [79, 168, 134],
  [230, 220, 160],
];

/** @type {(colour: Colour) => string} */
export const css = (colour) => `rgb(${colour.join(" ")})`;

/** @type {(from: Colour, to: Colour, share: number) => Colour} */
export function mix(from, to, share) {
  /** @type {(part: number) => number} */
  const mixed = (part) => Math.round(from[part] * (1 - share) + to[part] * share);
  return [mixed(0), mixed(1), mixed(2)];
}

/** For ground that the character cannot stand on. @type {(colour: Colour) => Colour} */
export const dimmed = (colour) => mix(BLOCKED, colour, 0.3);

/** `names` are all the variant's terrains. @type {(name: string, names: string[]) => Colour} */
export function ofTerrain(name, names) {
  const place = names.filter((other) => !BY_NAME.has(other)).indexOf(name);
  return BY_NAME.get(name) ?? OTHERS[(1 + place) % OTHERS.length];
}

/** No other island is green, or near it. @type {(number: number, mainland: number) => Colour} */
export const ofIsland = (number, mainland) =>
  number === mainland ? GROUND : ISLANDS[(number - Number(number > mainland)) % ISLANDS.length];

/** The share runs from 0 at a source to 1 at the dearest cell. @type {(share: number) => Colour} */
export const ofCost = (share) => mix([255, 241, 184], [194, 75, 110], share);

/** From 0 at the lowest to 1 at the highest. @type {(share: number) => Colour} */
export const ofHeight = (share) =>
  share < 0.5 ? mix(HEIGHTS[0], HEIGHTS[1], share * 2) : mix(HEIGHTS[1], HEIGHTS[2], share * 2 - 1);

/** @type {Record<string, string>} */
const AGENTS = {
  AGENT_STATE_MOVING: ROUTE,
  AGENT_STATE_ARRIVED: UNSAVED,
  AGENT_STATE_CUT_OFF: SNAP,
  AGENT_STATE_CROSSING: LINK,
};

/** @type {(doing: string) => string} */
export const ofAgent = (doing) => AGENTS[doing] ?? "#c3ccd8";

// Fetches the chosen grid: its figures first, and then the tiles that come into view.

import { call, mayPass, RETRY_MILLISECONDS } from "./api.js";
import { camera, fit, inView } from "./camera.js";
import { explain, fallBehind, settle, warn } from "./notices.js";
import { areaOf } from "./outlines.js";
import { exchange, overlap, rounded } from "./plan.js";
import { address, changed, moved, state } from "./state.js";
import { Tile } from "./tile.js";

/** In cells. */
const TILE_SIDE = { flat: 512, floors: 256 };
/** A browser has six connections to a server, and queries must not wait for tiles. */
const TILES_AT_ONCE = 2;
/** In cells: a point over no floor takes its height from one that is at most this far away. */
const FLOOR_REACH = 32;
/** In cells: floors that are up to this much farther than the nearest are considered too. */
const FLOOR_RIVALS = 12;
const NO_CELLS = { x: 0, y: 0, width: 1e-6, height: 1e-6 };

/** By their column and row. A stale one shows until its successor comes. @type {Map<string, Tile>} */
export const tiles = new Map();
/** Of the floors fetched since the tiles were last cleared. */
export const relief = { low: Infinity, high: -Infinity, floors: 0 };
/** This is the number of the largest island, as far as the ground has been fetched. */
export let mainland = 0;
/** @type {Map<number, number>} */
const islandSizes = new Map();
/** Those that need no fetching, until the grid changes. @type {Set<string>} */
let requested = new Set();
/** What the tiles are of: until the figures of a new choice have come, the old one. @type {object | null} */
let source = null;
let [latestLoad, fetching] = [0, 0];
/** As it was loaded. The user's own save moves the grid's on before its successor comes. */
let loadedRevision = 0;

export function forget() {
  latestLoad++;
  [state.grid, state.absence, source, requested] = [null, "Loading\u2026", null, new Set()];
  clearTiles();
  changed();
}

function clearTiles() {
  tiles.clear();
  Object.assign(relief, { low: Infinity, high: -Infinity, floors: 0 });
}

/** For when they need another layer. */
export function fetchTilesAgain() {
  requested = new Set();
}

/** Resolves once the figures have come, or a later load has overtaken it. @type {() => Promise<void>} */
export async function load() {
  const [thisLoad, whole] = [++latestLoad, { ...structuredClone(address()), withTerrain: true, withLinks: true }];
  source = null;
  changed();
  try {
    const hasBoxes = state.scenes.find(({ name }) => name === state.scene)?.kind === "SCENE_KIND_WALK_BOXES";
    const grid = await call(
      "SceneService/GetGrid",
      hasBoxes ? whole : { ...whole, window: NO_CELLS },
      hasBoxes ? "GetGrid" : "",
    );
    if (thisLoad !== latestLoad) return;
    /** @type {(grid: Grid | null) => string} */
    const frame = (grid) => JSON.stringify([grid?.bounds, grid?.cellSize, !grid?.window, !grid?.floors]);
    const isReframed = frame(grid) !== frame(state.grid);
    [state.grid, source, requested] = [grid, { ...whole, withLinks: false }, new Set()];
    loadedRevision = grid.revision;
    settle("load");
    if (!grid.window) findMainland(grid.polygons.map(({ island, points }) => [island, areaOf(points)]));
    if (isReframed) clearTiles();
    if (isReframed && camera.isFitted) fit();
  } catch (error) {
    if (thisLoad !== latestLoad) return;
    forget();
    state.absence = explain("show this scene", error);
    fallBehind("show this scene", error);
  }
  changed();
}

/** The oldest that any of the ground in view is of. @type {() => number} */
export function shownRevision() {
  const view = inView();
  const shown = [...tiles.values()].filter(({ rect }) => overlap(rect, view));
  return Math.min(loadedRevision, ...shown.map(({ revision }) => revision));
}

/** Asks for the tiles in view that are missing or stale: the stalest first, and then from the middle outward. */
export function fetchTilesInView() {
  if (!state.grid?.window || !source || fetching >= TILES_AT_ONCE) return;
  const [{ bounds, cellSize, floors, summary }, view] = [state.grid, inView()];
  const cells = floors ? TILE_SIDE.floors : TILE_SIDE.flat;
  const side = cells * cellSize;
  /** @type {(from: number, length: number, count: number) => number[]} */
  const touched = (from, length, count) =>
    [...Array(Math.ceil(count / cells)).keys()].filter(
      (tile) => tile * side < from + length && (tile + 1) * side > from,
    );
  const wanted = touched(view.y - bounds.y, view.height, summary.rows)
    .flatMap((row) => touched(view.x - bounds.x, view.width, summary.columns).map((column) => [column, row]))
    .map(([column, row]) => ({ key: `${column} ${row}`, x: bounds.x + column * side, y: bounds.y + row * side }))
    .filter(({ key }) => !requested.has(key));
  /** @type {(corner: Xy) => number} */
  const fromMiddle = ({ x, y }) => Math.hypot(x + side / 2 - camera.x, y + side / 2 - camera.y);
  /** @type {(tile: {key: string}) => number} */
  const loadOf = ({ key }) => tiles.get(key)?.load ?? 0;
  wanted.sort((a, b) => loadOf(a) - loadOf(b) || fromMiddle(a) - fromMiddle(b));
  for (const { key, x, y } of wanted.slice(0, TILES_AT_ONCE - fetching)) {
    const window = { x, y, width: Math.min(side, bounds.width), height: Math.min(side, bounds.height) };
    void fetchTile(key, { ...source, window, withIslands: state.overlays.islands || Boolean(floors) });
  }
}

/** @type {(key: string, request: object) => Promise<void>} */
async function fetchTile(key, request) {
  const batch = requested.add(key);
  fetching++;
  try {
    const grid = await call("SceneService/GetGrid", request, batch.size === 1 ? "GetGrid" : "");
    if (batch === requested && grid.window?.columns) keep(key, grid);
  } catch (error) {
    if (mayPass(error)) setTimeout(() => batch.delete(key) && moved(), RETRY_MILLISECONDS);
    else warn(explain("fetch a part of the map", error), "load");
  }
  fetching--;
  changed();
}

/** @type {(key: string, grid: Grid) => void} */
function keep(key, grid) {
  tiles.set(key, new Tile(grid, latestLoad));
  findMainland([...tiles.values()].flatMap((tile) => (tile.load === latestLoad ? [...tile.islandSizes] : [])));
  for (const height of grid.floors?.heights ?? [])
    [relief.low, relief.high] = [Math.min(relief.low, height), Math.max(relief.high, height)];
  for (const count of grid.floors?.counts ?? []) relief.floors = Math.max(relief.floors, count);
}

/** Each piece is an island's number and a size. @type {(pieces: number[][]) => void} */
function findMainland(pieces) {
  islandSizes.clear();
  for (const [island, size] of pieces) islandSizes.set(island, (islandSizes.get(island) ?? 0) + size);
  [mainland] = [...islandSizes].reduce((best, other) => (other[1] > best[1] ? other : best), [0, 0]);
}

/** @type {(at: Xy) => ReturnType<Tile["at"]>} */
export function cellAt(at) {
  for (const tile of tiles.values()) {
    const cell = tile.at(at, state.floor);
    if (cell) return cell;
  }
}

/** These are the offsets of the cells at one distance, by the larger of their two coordinates. @type {(ring: number) => number[][]} */
const ringOf = (ring) =>
  Array.from({ length: 2 * ring }, (_, step) => step - ring).flatMap((aside) => [
    [aside, -ring],
    [ring, aside],
    [-aside, ring],
    [-ring, -aside],
  ]);

/** The very nearest floor may be a ledge on a wall, so this takes the largest island of those near the point. @type {(grid: Grid, at: Xy) => number | undefined} */
function heightNear({ cellSize }, { x, y }) {
  /** @type {{height: number, size: number} | undefined} */
  let best;
  for (let [ring, last] = [1, FLOOR_REACH]; ring <= last; ring++) {
    for (const [u, v] of ringOf(ring)) {
      const { height, island = -1 } = cellAt({ x: x + u * cellSize, y: y + v * cellSize }) ?? {};
      if (height === undefined) continue;
      if (!best) last = ring + FLOOR_RIVALS;
      const size = islandSizes.get(island) ?? 0;
      if (!best || size > best.size) best = { height, size };
    }
  }
  return best?.height;
}

/** The point is in the scene's axes: on the floor that shows there or nearby, or else level with the character. @type {(grid: Grid, at: Xy) => Point} */
export function pointAt(grid, at) {
  const height = grid.floors
    ? (cellAt(at)?.height ?? heightNear(grid, at) ?? (state.character ? exchange(state.character).z : 0))
    : 0;
  return exchange({ x: rounded(grid, at.x), y: rounded(grid, at.y), z: rounded(grid, height) });
}

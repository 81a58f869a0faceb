// Turns edits into what RebuildGrid takes: the `add` of a patch, or a whole walk area.

import { countMissing, itemsOf, listsAfter, savedKeysIn } from "./items.js";

/** In cells. */
const ROUNDING = 1e-4;
const FREE_MARKS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/** A block is a box of cells, counted as a mask counts them. @typedef {{left: number, right: number, top: number, bottom: number, terrain: string}} Block */

/** @type {(grid: Grid, edits: Edit[]) => Area} */
export const additions = (grid, edits) => areaAfter({}, grid, edits);

/** @type {(area: Area, grid: Grid, edits: Edit[]) => Area} */
export function areaAfter({ mask, paint, ...lists }, grid, edits) {
  const blocks = blocksOf(grid, edits);
  const painted = blocks.length > 0 ? maskOf([...blocksIn(paint), ...blocks]) : paint;
  return { mask, paint: painted, ...listsAfter(lists, edits) };
}

/** The server fills in the fields that were left out. @type {(stored: any, sent: any) => boolean} */
function includes(stored, sent) {
  if (typeof sent !== "object") return stored === sent;
  return stored?.length === sent.length && Object.entries(sent).every(([key, value]) => includes(stored?.[key], value));
}

/** It says whether an area already has all of the edits. @type {(area: Area, grid: Grid, edits: Edit[]) => boolean} */
export function isAppliedTo(area, grid, edits) {
  const stored = itemsOf(area, []);
  return (
    itemsOf({}, edits).every(({ list, thing }) =>
      stored.some((item) => item.list === list && includes(item.thing, thing)),
    ) &&
    countMissing(area, edits) === savedKeysIn(edits).length &&
    JSON.stringify(blocksIn(areaAfter(area, grid, edits).paint)) === JSON.stringify(blocksIn(area.paint))
  );
}

/** @type {(grid: Grid, edits: Edit[]) => Block[]} */
function blocksOf({ bounds, cellSize, maskColumn, maskRow }, edits) {
  /** Someone may have changed the cells' size since the edit, and it must not shrink to nothing. @type {(from: number, length: number, first: number) => number[]} */
  const touched = (from, length, first) => [
    first + Math.floor(from / cellSize + ROUNDING),
    first + Math.ceil((from + length) / cellSize - ROUNDING),
  ];
  return edits
    .filter((edit) => edit.kind === "paint")
    .flatMap(({ terrain, rects }) =>
      rects.map(({ x, y, width, height }) => {
        const [left, right] = touched(x - bounds.x, width, maskColumn);
        const [top, bottom] = touched(y - bounds.y, height, maskRow);
        return { left, right, top, bottom, terrain };
      }),
    );
}

/** Each run of one character in a row is a block. @type {(mask?: Mask) => Block[]} */
function blocksIn(mask) {
  if (!mask) return [];
  /** @type {Record<string, string>} */
  const terrains = { ".": "ground", "#": "", ...mask.legend };
  return mask.rows.flatMap((row, index) =>
    [...row.matchAll(/([^ ])\1*/g)].map((run) => {
      const [left, top] = [mask.column + run.index, mask.row + index];
      return { left, right: left + run[0].length, top, bottom: top + 1, terrain: terrains[run[1]] };
    }),
  );
}

/** A later block covers an earlier one. @type {(blocks: Block[]) => Mask} */
function maskOf(blocks) {
  /** @type {Map<string, string>} */
  const marks = new Map();
  /** @type {(terrain: string) => number} */
  const markOf = (terrain) => {
    if (terrain === "" || terrain === "ground") return (terrain ? "." : "#").charCodeAt(0);
    if (!marks.has(terrain) && marks.size === FREE_MARKS.length) throw new Error("the edits use too many terrains");
    marks.set(terrain, marks.get(terrain) ?? FREE_MARKS[marks.size]);
    return String(marks.get(terrain)).charCodeAt(0);
  };
  const { left, right, top, bottom } = blocks.reduce((all, block) => ({
    terrain: "",
    left: Math.min(all.left, block.left),
    right: Math.max(all.right, block.right),
    top: Math.min(all.top, block.top),
    bottom: Math.max(all.bottom, block.bottom),
  }));
  const rows = Array.from({ length: bottom - top }, () => new Uint8Array(right - left).fill(" ".charCodeAt(0)));
  for (const block of blocks) {
    const mark = markOf(block.terrain);
    for (const row of rows.slice(block.top - top, block.bottom - top))
      row.fill(mark, block.left - left, block.right - left);
  }
  return {
    column: left,
    row: top,
    rows: rows.map((row) => new TextDecoder().decode(row)),
    legend: Object.fromEntries([...marks].map(([terrain, mark]) => [mark, terrain])),
  };
}

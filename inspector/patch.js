// Turns edits into the `add` of a patch.

/** In cells. */
const ROUNDING = 1e-4;
const FREE_MARKS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/** @type {(grid: Grid, edits: Edit[]) => object} */
export const additions = (grid, edits) => (grid.window ? { paint: paint(grid, edits) } : shapes(grid, edits));

/** Each is named, so that a later patch can remove it. @type {(grid: Grid, edits: Edit[]) => object} */
function shapes(grid, edits) {
  const all = edits.flatMap(({ terrain, rects }, index) =>
    rects.map((rect) => ({ name: `drawn ${grid.revision}.${index + 1}`, rect, terrain })),
  );
  return { walkable: all.filter(({ terrain }) => terrain), blocked: all.filter(({ terrain }) => !terrain) };
}

/** Rectangles become paint too, so that a later edit always covers an earlier one. @type {(grid: Grid, edits: Edit[]) => object} */
function paint({ bounds, cellSize, maskColumn, maskRow }, edits) {
  /** @type {Map<string, string>} */
  const marks = new Map();
  /** @type {(terrain: string) => number} */
  const markOf = (terrain) => {
    if (terrain === "" || terrain === "ground") return (terrain ? "." : "#").charCodeAt(0);
    if (!marks.has(terrain) && marks.size === FREE_MARKS.length) throw new Error("the edits use too many terrains");
    marks.set(terrain, marks.get(terrain) ?? FREE_MARKS[marks.size]);
    return String(marks.get(terrain)).charCodeAt(0);
  };
  /** Someone may have changed the cells' size since the edit, and it must not shrink to nothing. @type {(from: number, length: number) => number[]} */
  const touched = (from, length) => [
    Math.floor(from / cellSize + ROUNDING),
    Math.ceil((from + length) / cellSize - ROUNDING),
  ];
  const blocks = edits.flatMap(({ terrain, rects }) =>
    rects.map(({ x, y, width, height }) => {
      const [[left, right], [top, bottom]] = [touched(x - bounds.x, width), touched(y - bounds.y, height)];
      return { left, right, top, bottom, mark: markOf(terrain) };
    }),
  );
  const { left, right, top, bottom } = blocks.reduce((all, block) => ({
    mark: 0,
    left: Math.min(all.left, block.left),
    right: Math.max(all.right, block.right),
    top: Math.min(all.top, block.top),
    bottom: Math.max(all.bottom, block.bottom),
  }));
  const rows = Array.from({ length: bottom - top }, () => new Uint8Array(right - left).fill(" ".charCodeAt(0)));
  for (const block of blocks) {
    for (const row of rows.slice(block.top - top, block.bottom - top))
      row.fill(block.mark, block.left - left, block.right - left);
  }
  return {
    column: maskColumn + left,
    row: maskRow + top,
    rows: rows.map((row) => new TextDecoder().decode(row)),
    legend: Object.fromEntries([...marks].map(([terrain, mark]) => [mark, terrain])),
  };
}

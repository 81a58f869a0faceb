// Draws a range: the cost of each cell as a colour, and the flow field as arrows.

import { camera, inView } from "./camera.js";
import { INK, ofCost } from "./palette.js";
import { dots, lines, pen, picture, stroke } from "./pen.js";
import { exchange, overlap } from "./plan.js";
import { state } from "./state.js";
import { decode } from "./tile.js";

/** These are the steps of a field as unit vectors, in the API's order. */
const HEADINGS = [0, 2, 4, 6, 1, 3, 5, 7].map((eighths) => ({
  x: Math.cos((eighths * Math.PI) / 4),
  y: Math.sin((eighths * Math.PI) / 4),
}));
/** In pixels: where cells are smaller, only some of them get an arrow. */
const ARROW_SPACING = 20;

/** @typedef {{field: CostField, floor: number, canvas: HTMLCanvasElement, steps: Uint8Array}} View */
/** The last field is kept as it was drawn, with the step of each cell on the floor that shows. @type {View | null} */
let view = null;

/** @type {(field: CostField) => number} */
export const dearest = ({ costs }) => costs.reduce((most, cost) => Math.max(most, cost), 0);

/** @type {(grid: Grid, field: CostField, column: number, row: number) => Xy} */
const centreOf = ({ bounds, cellSize }, field, column, row) => ({
  x: bounds.x + (field.column + column + 0.5) * cellSize,
  y: bounds.y + (field.row + row + 0.5) * cellSize,
});

/** @type {(field: CostField) => View} */
function viewOf(field) {
  const { columns, rows, costs, counts } = field;
  const [image, steps, most] = [new ImageData(columns, rows), decode(field.steps), dearest(field) || 1];
  const shown = new Uint8Array(columns * rows).fill(255);
  for (let [cell, first] = [0, 0]; cell < columns * rows; first += counts[cell++] ?? 1) {
    const count = counts[cell] ?? 1;
    const spot = first + Math.min(count, state.floor || count) - 1;
    if (count === 0 || costs[spot] < 0) continue;
    image.data.set([...ofCost(costs[spot] / most), 255], 4 * cell);
    shown[cell] = steps[spot];
  }
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return { field, floor: state.floor, canvas, steps: shown };
}

/** @type {(grid: Grid, answer: Answer & {kind: "range"}) => void} */
export function drawRange(grid, { field, request }) {
  if (field.columns > 0) {
    if (view?.field !== field || view.floor !== state.floor) view = viewOf(field);
    const { x, y } = centreOf(grid, field, -0.5, -0.5);
    const rect = { x, y, width: field.columns * grid.cellSize, height: field.rows * grid.cellSize };
    Object.assign(pen, { globalAlpha: 0.85, imageSmoothingEnabled: false });
    picture(view.canvas, rect, true);
    pen.globalAlpha = 1;
    drawArrows(grid, view, rect);
  }
  dots(request.sources.map(exchange), 5, "#fff");
}

/** @type {(grid: Grid, view: View, rect: Rect) => void} */
function drawArrows(grid, { field, steps }, rect) {
  const [seen, stride] = [overlap(rect, inView()), Math.ceil(ARROW_SPACING / (grid.cellSize * camera.scale))];
  if (!seen) return;
  /** @type {(from: number, length: number, count: number) => number[]} */
  const picked = (from, length, count) =>
    [...Array(Math.ceil(count / stride)).keys()]
      .map((index) => index * stride)
      .filter((index) => (index + 1) * grid.cellSize > from && index * grid.cellSize < from + length);
  const [columns, half] = [picked(seen.x - rect.x, seen.width, field.columns), ARROW_SPACING / 3 / camera.scale];
  const arrows = picked(seen.y - rect.y, seen.height, field.rows).flatMap((row) =>
    columns.flatMap((column) => {
      const [heading, { x, y }] = [HEADINGS[steps[row * field.columns + column]], centreOf(grid, field, column, row)];
      if (!heading) return [];
      /** @type {(ahead: number, aside: number) => Xy} */
      const at = (ahead, aside) => ({
        x: x + half * (heading.x * ahead - heading.y * aside),
        y: y + half * (heading.y * ahead + heading.x * aside),
      });
      return [[at(-1, 0), at(1, 0), at(0.4, 0.45), at(1, 0), at(0.4, -0.45)]];
    }),
  );
  lines(arrows);
  stroke(`${INK}99`, 1.25);
}

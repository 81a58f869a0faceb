// Draws the ground, and whatever belongs to the scene.

import { camera, inView } from "./camera.js";
import { mainland, relief, tiles } from "./ground.js";
import { BLOCKED, css, LINK, ofIsland, ofTerrain } from "./palette.js";
import { arrowhead, dots, flood, label, lines, pen, picture, rectangles, stroke } from "./pen.js";
import { along, exchange, overlap } from "./plan.js";
import { isListShown } from "./shapes.js";
import { drawEdits } from "./sketch.js";
import { state } from "./state.js";

/** In pixels: smaller cells are not ruled off. */
const LEAST_RULED_CELL = 7;
const MOST_LABELLED_LINKS = 40;

/** @type {(grid: Grid) => void} */
export function drawScenery(grid) {
  const { opacity, overlays } = state;
  drawArt(grid, 1);
  if (grid.window) drawCells(grid);
  else drawWalkBoxes(grid);
  drawEdits(grid);
  // Art that is drawn over the ground shows through it and through the edits alike.
  drawArt(grid, 1 - opacity);
  rectangles([grid.bounds]);
  stroke("#47556a", 1);
  if (overlays.links) drawLinks(grid.links);
}

/** @type {(grid: Grid, opacity: number) => void} */
function drawArt({ bounds }, opacity) {
  const art = state.art.get(state.scene);
  if (!art) return;
  const { width, height } = art.image;
  Object.assign(pen, { imageSmoothingEnabled: true, globalAlpha: opacity });
  picture(art.image, art.doesFillBounds ? bounds : { x: 0, y: 0, width, height }, false);
  pen.globalAlpha = 1;
}

/** @type {(grid: Grid) => void} */
function drawCells({ bounds, cellSize }) {
  const [view, { blocked, terrain, islands, outlines }] = [overlap(inView(), bounds), state.overlays];
  if (!view) return;
  const look = {
    blocked,
    terrain,
    islands,
    mainland: islands ? mainland : 0,
    floor: state.floor,
    low: relief.low,
    high: relief.high,
  };
  pen.imageSmoothingEnabled = cellSize * camera.scale * devicePixelRatio < 1;
  for (const tile of tiles.values()) {
    if (overlap(tile.rect, view)) picture(tile.picture(look), tile.rect, true);
  }
  if (!outlines || cellSize * camera.scale < LEAST_RULED_CELL) return;
  /** @type {(origin: number, from: number, length: number) => number[]} */
  const edges = (origin, from, length) => {
    const [first, last] = [Math.ceil((from - origin) / cellSize), Math.floor((from + length - origin) / cellSize)];
    return Array.from({ length: last - first + 1 }, (_, index) => origin + (first + index) * cellSize);
  };
  // Thin boxes are far quicker to fill than lines are to stroke.
  const thickness = 1 / camera.scale;
  rectangles([
    ...edges(bounds.x, view.x, view.width).map((x) => ({ ...view, x, width: thickness })),
    ...edges(bounds.y, view.y, view.height).map((y) => ({ ...view, y, height: thickness })),
  ]);
  flood("#0000001f");
}

/** @type {(grid: Grid) => void} */
function drawWalkBoxes({ bounds, polygons, terrainNames }) {
  const [view, { blocked, terrain, islands, outlines }] = [inView(), state.overlays];
  rectangles(blocked ? [bounds] : []);
  flood(css(BLOCKED));
  /** @type {(points: Xy[], axis: "x" | "y", length: number) => boolean} */
  const meets = (points, axis, length) =>
    points.some((at) => at[axis] >= view[axis]) && points.some((at) => at[axis] <= view[axis] + length);
  /** @type {Map<Colour, Xy[][]>} */
  const byColour = new Map();
  for (const box of polygons.filter(
    ({ points }) => meets(points, "x", view.width) && meets(points, "y", view.height),
  )) {
    const colour = islands ? ofIsland(box.island, mainland) : ofTerrain(terrain ? box.terrain : "ground", terrainNames);
    if (!byColour.has(colour)) byColour.set(colour, []);
    byColour.get(colour)?.push(box.points);
  }
  for (const [colour, boxes] of byColour) {
    lines(boxes, true);
    flood(css(colour));
    if (outlines) stroke("#ffffff30", 1);
  }
}

/** @type {(links: Link[]) => void} */
function drawLinks(links) {
  const ends = links.map(({ entry, exit }) => [exchange(entry), exchange(exit)]);
  lines(ends);
  stroke(LINK, 2, true);
  dots(
    ends.flatMap((both, index) => (links[index].twoWay ? both : [both[0]])),
    4,
    LINK,
  );
  for (const [entry, exit] of ends.filter((_, index) => !links[index].twoWay)) arrowhead(entry, exit, LINK);
}

/** They go over everything else. @type {(grid: Grid) => void} */
export function drawLinkNames({ links }) {
  const areListed = isListShown() || state.overlays.shapes;
  if (areListed || !state.overlays.links || links.length > MOST_LABELLED_LINKS) return;
  for (const { name, ...ends } of links) {
    const [entry, exit] = [exchange(ends.entry), exchange(ends.exit)];
    label(name, along(entry, exit, 0.5), LINK);
  }
}

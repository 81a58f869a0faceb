// Draws edits that the ground does not show yet, and the outlines of the scene's shapes.

import { camera, isInView } from "./camera.js";
import { draft } from "./drafts.js";
import { shownRevision } from "./ground.js";
import { itemsOf } from "./items.js";
import { extentOf, outlineOf } from "./outlines.js";
import { css, INK, LINK, ofTerrain, ROUTE, SNAP, UNSAVED } from "./palette.js";
import { arrowhead, dots, flood, label, lines, map, onScreen, pen, rectangles, stroke } from "./pen.js";
import { exchange, middleOf } from "./plan.js";
import { isListShown, items } from "./shapes.js";
import { state } from "./state.js";

/** In pixels: the width of the border round unsaved paint. */
const BORDER = 2;
const MOST_LABELS = 60;

/**
 * A long stroke has thousands of squares, too many to draw in every frame. So they are kept on two sheets,
 * one for the border and one for the paint, and a frame draws only the squares that are new.
 */
const sheets = {
  pens: [0, 1].map(() => /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"))),
  /** This holds all that the sheets depend on besides the strokes. */
  view: "",
  /** This holds how many squares of each stroke are on the sheets, in order. @type {Map<Paint, number>} */
  drawn: new Map(),
};

/** The first `savedCount` strokes get no border. @type {(strokes: Paint[], savedCount: number, terrainNames: string[]) => void} */
function drawPaint(strokes, savedCount, terrainNames) {
  const view = JSON.stringify([camera, state.scene, state.grid?.up, terrainNames, devicePixelRatio]);
  if (view !== sheets.view || [...sheets.drawn.keys()].some((edit, index) => edit !== strokes[index])) {
    [sheets.view, sheets.drawn] = [view, new Map()];
    for (const sheet of sheets.pens) {
      // Setting a canvas's size clears it.
      Object.assign(sheet.canvas, { width: map.width, height: map.height });
      sheet.scale(devicePixelRatio, devicePixelRatio);
    }
  }
  const [border, paint] = sheets.pens;
  strokes.forEach((edit, index) => {
    [border.fillStyle, paint.fillStyle] = [UNSAVED, css(ofTerrain(edit.terrain, terrainNames))];
    for (const { x, y, width, height } of edit.rects.slice(sheets.drawn.get(edit)).map(onScreen)) {
      if (index >= savedCount) border.fillRect(x - BORDER, y - BORDER, width + 2 * BORDER, height + 2 * BORDER);
      paint.fillRect(x, y, width, height);
    }
    sheets.drawn.set(edit, edit.rects.length);
  });
  for (const { canvas } of sheets.pens) pen.drawImage(canvas, 0, 0, camera.width, camera.height);
}

/** It draws the layers in the server's order: walkable shapes, paint, and then blocked shapes. @type {(grid: Grid) => void} */
export function drawEdits({ terrainNames }) {
  const [own, { stroke: live, tool }] = [draft(), state];
  own.saved = own.saved.filter(({ base }) => base > shownRevision());
  const [saved, unsaved] = [own.saved, own.edits].map((edits) => edits.filter((edit) => edit.kind === "paint"));
  const strokes = [...saved, ...unsaved, ...(live && tool === "brush" ? [live] : [])];
  const added = itemsOf({}, [...own.saved, ...own.edits]);
  /** @type {(list: List) => void} */
  const fillShapes = (list) => {
    for (const { thing } of added.filter((item) => item.list === list)) {
      lines([outlineOf(thing).points], true);
      flood(css(ofTerrain(thing.terrain ?? "", terrainNames)));
    }
  };
  fillShapes("walkable");
  if (strokes.length > 0) drawPaint(strokes, saved.length, terrainNames);
  fillShapes("blocked");
  if (!live || tool === "brush") return;
  rectangles(live.rects);
  flood(css(ofTerrain(live.terrain, terrainNames)));
  stroke(UNSAVED, BORDER);
}

/** @type {(item: Item) => string} */
function colourOf({ key, list, change }) {
  if (change === "deleted") return SNAP;
  if (key === state.selected && state.tool === "shapes") return ROUTE;
  return change ? UNSAVED : list === "links" ? LINK : "#ffffffcc";
}

/** Items with unsaved changes always show. */
export function drawItems() {
  const areAllShown = isListShown() || state.overlays.shapes;
  const shown = items()
    .filter(({ change }) => change || areAllShown)
    .map((item) => ({ item, colour: colourOf(item), ...outlineOf(item.thing) }))
    .filter(({ points }) => isInView(extentOf(points)));
  for (const { item, colour, points, isClosed } of shown) {
    lines([points], isClosed);
    if (colour === ROUTE && isClosed) flood(`${ROUTE}30`);
    stroke(colour, colour === ROUTE ? 3 : item.change ? 2 : 1.25, item.change === "deleted" || item.list === "links");
    if (item.list === "links") dots(item.thing.twoWay ? points : [points[0]], 4, colour);
    if (item.list === "links" && !item.thing.twoWay) arrowhead(points[0], points[1], colour);
  }
  for (const { item, colour, points } of shown) {
    const isLabelled = areAllShown && item.thing.name && (shown.length <= MOST_LABELS || colour === ROUTE);
    if (isLabelled) label(String(item.thing.name), middleOf(extentOf(points)), colour, 0);
  }
  drawCorners();
}

/** It draws the polygon or the link that is under way, up to the cursor. */
function drawCorners() {
  const corners = state.corners.map(exchange);
  lines(corners.length > 0 ? [[...corners, ...(state.cursor ? [state.cursor] : [])]] : []);
  stroke(INK, 4);
  stroke(UNSAVED, 2);
  dots(corners.slice(0, 1), 6, UNSAVED);
  dots(corners.slice(1), 3, UNSAVED);
}

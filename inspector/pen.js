// Draws on the map's canvas. Points are of the plan, and widths and radii are in pixels.

import { camera, toScreen, verticalScale } from "./camera.js";
import { find } from "./dom.js";
import { INK } from "./palette.js";
import { between, overlap } from "./plan.js";

/** Things on another floor than the one that shows are drawn this opaque. */
export const FAINT = 0.35;

/** In pixels: the height of a line of text. */
const LINE = 15;

/** These are the places of this frame's labels, in pixels. @type {Rect[]} */
let labels = [];

export const map = find("map", HTMLCanvasElement);
export const pen = /** @type {CanvasRenderingContext2D} */ (map.getContext("2d"));

export function clear() {
  const [width, height] = [camera.width, camera.height].map((length) => Math.round(length * devicePixelRatio));
  if (map.width !== width || map.height !== height) Object.assign(map, { width, height });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, camera.width, camera.height);
  pen.lineCap = pen.lineJoin = "round";
  [pen.font, labels] = ["600 12px system-ui, sans-serif", []];
}

/** On whole pixels of the device, so that neighbours meet without a seam. @type {(rect: Rect) => Rect} */
export function onScreen({ x, y, width, height }) {
  /** @type {(point: Xy) => Xy} */
  const corner = (point) => {
    const { x, y } = toScreen(point);
    return {
      x: Math.round(x * devicePixelRatio) / devicePixelRatio,
      y: Math.round(y * devicePixelRatio) / devicePixelRatio,
    };
  };
  return between(corner({ x, y }), corner({ x: x + width, y: y + height }));
}

/** With `followsRows`, its first row goes at the lowest y, which may be at the bottom. @type {(image: CanvasImageSource, rect: Rect, followsRows: boolean) => void} */
export function picture(image, rect, followsRows) {
  const { x, y, width, height } = onScreen(rect);
  pen.save();
  if (followsRows && verticalScale() < 0) pen.transform(1, 0, 0, -1, 0, 2 * y + height);
  pen.drawImage(image, x, y, width, height);
  pen.restore();
}

/** Starts a path. @type {(rects: Rect[]) => void} */
export function rectangles(rects) {
  pen.beginPath();
  for (const { x, y, width, height } of rects.map(onScreen)) pen.rect(x, y, width, height);
}

/** Starts a path. @type {(lines: Xy[][], areClosed?: boolean) => void} */
export function lines(lines, areClosed = false) {
  pen.beginPath();
  for (const line of lines) {
    line.map(toScreen).forEach(({ x, y }, index) => {
      if (index === 0) pen.moveTo(x, y);
      else pen.lineTo(x, y);
    });
    // Closing a path takes longer the more it holds.
    if (areClosed && line.length > 0) pen.lineTo(toScreen(line[0]).x, toScreen(line[0]).y);
  }
}

/** Starts a path. @type {(centres: Xy[], radius: number) => void} */
export function circles(centres, radius) {
  pen.beginPath();
  for (const { x, y } of centres.map(toScreen)) {
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
}

/** @type {(colour: string, width: number, isDashed?: boolean) => void} */
export function stroke(colour, width, isDashed = false) {
  [pen.strokeStyle, pen.lineWidth] = [colour, width];
  pen.setLineDash(isDashed ? [3, 3 + 2 * width] : []);
  pen.stroke();
}

/** @type {(colour: string) => void} */
export function flood(colour) {
  pen.fillStyle = colour;
  pen.fill();
}

/** @type {(centres: Xy[], radius: number, colour: string) => void} */
export function dots(centres, radius, colour) {
  circles(centres, radius);
  stroke(INK, 3);
  flood(colour);
}

/** Its tip is at `to`. @type {(from: Xy, to: Xy, colour: string) => void} */
export function arrowhead(from, to, colour) {
  const back = Math.atan2(from.y - to.y, from.x - to.x);
  /** @type {(angle: number) => Xy} */
  const barb = (angle) => ({
    x: to.x + (14 * Math.cos(angle)) / camera.scale,
    y: to.y + (14 * Math.sin(angle)) / camera.scale,
  });
  lines([[barb(back - 0.4), to, barb(back + 0.4)]], true);
  stroke(INK, 3);
  flood(colour);
}

/** It is centred `rise` above the point. @type {(text: string, at: Xy, colour: string, rise: number) => void} */
export function text(text, at, colour, rise) {
  const { x, y } = toScreen(at);
  Object.assign(pen, {
    textAlign: "center",
    textBaseline: "middle",
    strokeStyle: INK,
    fillStyle: colour,
    lineWidth: 3,
  });
  pen.setLineDash([]);
  pen.strokeText(text, x, y - rise);
  pen.fillText(text, x, y - rise);
}

/** A label is a text that moves up or down to keep clear of earlier labels, if it can. @type {(words: string, at: Xy, colour: string, rise?: number) => void} */
export function label(words, at, colour, rise = LINE) {
  if (!words) return;
  const [{ x, y }, { width }] = [toScreen(at), pen.measureText(words)];
  /** @type {(rise: number) => Rect} */
  const box = (rise) => ({ x: x - width / 2, y: y - rise, width, height: LINE - 1 });
  const tries = [0, 1, -1, 2, -2].map((lines) => rise + lines * LINE);
  const free = tries.find((rise) => !labels.some((other) => overlap(other, box(rise)))) ?? rise;
  labels.push(box(free));
  text(words, at, colour, free);
}

// The outlines of a scene's shapes, links, quads, walls and meshes, as seen from above.

import { between, distance, exchange } from "./plan.js";

const CIRCLE_CORNERS = 48;

/** @type {WeakMap<Thing, Outline>} */
const known = new WeakMap();

/** @type {(thing: Thing) => Outline} */
export function outlineOf(thing) {
  const open = thing.line?.points ?? (thing.entry && thing.exit && [thing.entry, thing.exit].map(exchange));
  const outline = known.get(thing) ?? { points: open ?? cornersOf(thing), isClosed: !open };
  known.set(thing, outline);
  return outline;
}

/** @type {(rect: Rect) => Xy[]} */
const ofRect = ({ x, y, width, height }) => [
  { x, y },
  { x: x + width, y },
  { x: x + width, y: y + height },
  { x, y: y + height },
];

/** @type {(thing: Thing) => Xy[]} */
function cornersOf({ rect, circle, polygon, vertices, center, rotation, size, width = 0, depth = 0 }) {
  if (polygon) return polygon.points;
  if (rect) return ofRect(rect);
  if (circle) {
    return Array.from({ length: CIRCLE_CORNERS }, (_, corner) => ({
      x: circle.x + circle.radius * Math.cos((2 * Math.PI * corner) / CIRCLE_CORNERS),
      y: circle.y + circle.radius * Math.sin((2 * Math.PI * corner) / CIRCLE_CORNERS),
    }));
  }
  if (vertices) {
    /** @type {(_: unknown, index: number) => Point} */
    const vertex = (_, index) => ({ x: vertices[3 * index], y: vertices[3 * index + 1], z: vertices[3 * index + 2] });
    return ofRect(extentOf(Array.from({ length: vertices.length / 3 }, vertex).map(exchange)));
  }
  const { x, y, z } = size ?? exchange({ x: width, y: depth, z: 0 });
  const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => ({
    x: bits & 1 ? x / 2 : -x / 2,
    y: bits & 2 ? y / 2 : -y / 2,
    z: bits & 4 ? z / 2 : -z / 2,
  }));
  return convexHull(corners.map((corner) => exchange(placed(corner, center, rotation))));
}

/** The rotation is in degrees about x, then y, then z. @type {(corner: Point, center?: Point, rotation?: Point) => Point} */
function placed(corner, center, rotation) {
  const point = { ...corner };
  for (const [axis, u, v] of /** @type {const} */ ([
    ["x", "y", "z"],
    ["y", "z", "x"],
    ["z", "x", "y"],
  ])) {
    const angle = ((rotation?.[axis] ?? 0) * Math.PI) / 180;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    [point[u], point[v]] = [point[u] * cos - point[v] * sin, point[u] * sin + point[v] * cos];
  }
  return { x: point.x + (center?.x ?? 0), y: point.y + (center?.y ?? 0), z: point.z + (center?.z ?? 0) };
}

/** It is above 0 if the way from `a` through `b` to `c` turns from x toward y. @type {(a: Xy, b: Xy, c: Xy) => number} */
const turn = (a, b, c) => (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);

/** This is Andrew's monotone chain. @type {(points: Xy[]) => Xy[]} */
function convexHull(points) {
  const sorted = points.toSorted((a, b) => a.x - b.x || a.y - b.y);
  return [sorted, sorted.toReversed()].flatMap((run) => {
    /** @type {Xy[]} */
    const chain = [];
    for (const point of run) {
      while (chain.length > 1 && turn(chain[chain.length - 2], chain[chain.length - 1], point) <= 0) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  });
}

/** @type {(points: Xy[]) => Rect} */
export function extentOf(points) {
  /** @type {(pick: (a: number, b: number) => number) => Xy} */
  const corner = (pick) =>
    points.reduce((a, b) => ({ x: pick(a.x, b.x), y: pick(a.y, b.y) }), points[0] ?? { x: 0, y: 0 });
  return between(corner(Math.min), corner(Math.max));
}

/** @type {(outline: Outline) => Xy[][]} */
const edgesOf = ({ points, isClosed }) =>
  points.slice(0, isClosed ? undefined : -1).map((point, index) => [point, points[(index + 1) % points.length]]);

/** @type {(points: Xy[]) => number} */
export const areaOf = (points) =>
  Math.abs(edgesOf({ points, isClosed: true }).reduce((sum, [a, b]) => sum + turn(points[0], a, b), 0)) / 2;

/** It says whether a point is inside an outline, or within `slack` of it. @type {(outline: Outline, at: Xy, slack: number) => boolean} */
export function touches(outline, at, slack) {
  const edges = edgesOf(outline);
  const crossed = edges.filter(([a, b]) => a.y > at.y !== b.y > at.y && turn(a, b, at) > 0 === b.y > a.y);
  /** @type {(edge: Xy[]) => boolean} */
  const isNear = ([a, b]) => {
    const [x, y] = [b.x - a.x, b.y - a.y];
    const share = Math.max(0, Math.min(((at.x - a.x) * x + (at.y - a.y) * y) / (x * x + y * y) || 0, 1));
    return distance({ x: a.x + x * share, y: a.y + y * share }, at) <= slack;
  };
  return (outline.isClosed && crossed.length % 2 === 1) || edges.some(isNear);
}

/** @type {(points: Xy[]) => boolean} */
export function crossesItself(points) {
  const edges = edgesOf({ points, isClosed: true });
  /** @type {(edge: Xy[], other: Xy[]) => boolean} */
  const parts = ([a, b], [c, d]) => turn(a, b, c) * turn(a, b, d) < 0;
  return edges.some((edge) => edges.some((other) => parts(edge, other) && parts(other, edge)));
}

// The parts of the API's JSON that the inspector reads, and its own shared types.

type Point = { x: number; y: number; z: number };
type Xy = { x: number; y: number };
type Rect = { x: number; y: number; width: number; height: number };
/** Red, green and blue, from 0 to 255. */
type Colour = readonly [number, number, number];

type SceneInfo = {
  name: string;
  revision: number;
  kind: string;
  variants: string[];
  profiles: string[];
  flags: string[];
};
type Summary = {
  columns: number;
  rows: number;
  walkableCells: number;
  islands: number;
  boxes: number;
  warnings: string[];
};
type WalkBox = { points: Point[]; terrain: string; island: number };
type Link = { name: string; entry: Point; exit: Point; twoWay: boolean };
type Obstacle = { at: Point; radius: number };
type Waypoint = Point & { movement: string; link: string };

type Grid = {
  bounds: Rect;
  cellSize: number;
  walkable: string;
  summary: Summary;
  revision: number;
  polygons: WalkBox[];
  floors?: { counts: number[]; heights: number[] };
  window?: { column: number; row: number; columns: number; rows: number };
  terrain: string;
  terrainNames: string[];
  islands: number[];
  links: Link[];
  up: string;
  maskColumn: number;
  maskRow: number;
};

type Route = {
  waypoints: Waypoint[];
  outcome: string;
  length: number;
  cost: number;
  startSnapped: boolean;
  goalSnapped: boolean;
};
type Drop = { point: Point; inColumn: boolean; fallHeight: number; fallSeconds: number };

/** The answer of each method that the inspector calls. */
type Answers = {
  "NavigationService/Route": Route;
  "NavigationService/NearestLegal": { point: Point };
  "NavigationService/DropTarget": Drop;
  "NavigationService/Batch": { revision: number };
  "SceneService/GetGrid": Grid;
  "SceneService/GetScene": { scene: object; revision: number };
  "SceneService/ListScenes": { scenes: SceneInfo[]; nextPageToken: string };
  "SceneService/RebuildGrid": { revision: number; summary: Summary };
};
type Query = { method: keyof Answers; request: object };
/** In milliseconds. */
type Timing = { server: number; roundTrip: number };

/** The last thing asked about the character, with its answer and the grid that showed at the time. */
type Answer = { grid: Grid | null; timing: Timing } & (
  | { kind: "route"; start: Point; goal: Point; route: Route; cells: Waypoint[] }
  | { kind: "drop"; release: Point; drop: Drop }
);

type Tool = "walk" | "obstacle" | "brush" | "rectangle";
type Overlay = "blocked" | "terrain" | "islands" | "links" | "outlines" | "gridPath";

/** One stroke or rectangle, in world units. The empty terrain is blocked. */
type Edit = {
  terrain: string;
  rects: Rect[];
  /** The revision that the user saw on starting it. Their own saves move it on, and so does hearing of a conflict. */
  base: number;
};

/** What a tool does with a press, from where it lands until it is let go. */
type Gesture = { move(to: Xy): void; end(at: Xy): void; cancel(): void };

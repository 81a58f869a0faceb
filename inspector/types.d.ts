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
  file?: FileInfo;
};
type FileInfo = { name: string; state: string; message: string; isLevel: boolean };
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
type Obstacle = { at?: Point; radius?: number; rect?: Rect; size?: Point; rotation?: Point };
type Waypoint = Point & { movement: string; link: string };

/** A thing is a shape, a link, a quad, a wall or a mesh, and has the fields of one of those. */
type Thing = Partial<{
  name: string;
  terrain: string;
  when: string;
  unless: string;
  rect: Rect;
  circle: Xy & { radius: number };
  polygon: { points: Xy[] };
  line: { points: Xy[] };
  entry: Point;
  exit: Point;
  twoWay: boolean;
  center: Point;
  rotation: Point;
  size: Point;
  width: number;
  depth: number;
  vertices: number[];
}>;
type List = "walkable" | "blocked" | "links" | "surfaces" | "walls" | "meshes";
type Mask = { rows: string[]; legend: Record<string, string>; column: number; row: number };
type Area = Partial<Record<List, Thing[]> & { mask: Mask; paint: Mask }>;
type Scene = { name: string; variants: Record<string, Area>; profiles: Record<string, { radius: number }> };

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
  blockers: Blocker[];
  goalIndex?: number;
};
type Blocker = { name: string; at: Point; message: string };
type CostField = Record<"column" | "row" | "columns" | "rows", number> & {
  costs: number[];
  steps: string;
  counts: number[];
};
type Agent = { profile: string; at: Point; maxSpeed: number; goal?: Point };
type AgentStep = { at: Point; velocity: Point; state: string; memo: string };
type Drop = { point: Point; inColumn: boolean; fallHeight: number; fallSeconds: number };

/** The answer of each method that the inspector calls. */
type Answers = {
  "NavigationService/Route": Route;
  "NavigationService/NearestLegal": { point: Point };
  "NavigationService/DropTarget": Drop;
  "NavigationService/Flood": { cells: CostField };
  "NavigationService/PickPoints": { points: Point[] };
  "NavigationService/Steer": { steps: AgentStep[] };
  "NavigationService/Batch": { revision: number };
  "SceneService/GetGrid": Grid;
  "SceneService/GetScene": { scene: Scene; revision: number };
  "SceneService/DeleteScene": object;
  "SceneService/PutScene": { revision: number };
  "SceneService/ListScenes": { scenes: SceneInfo[]; nextPageToken: string };
  "SceneService/RebuildGrid": { revision: number; summary: Summary };
};
type Query = { method: keyof Answers; request: object };
/** In milliseconds. */
type Timing = { server: number; roundTrip: number };

/** A question's request lacks the scene, the variant, the profile and the world, which come from the page. */
type RouteQuestion = { kind: "route"; request: { start: Point; goal?: Point; goals?: Point[] } };
type DropQuestion = { kind: "drop"; request: { point: Point } };
type RangeQuestion = { kind: "range"; request: { sources: Point[]; withCells: true } };
type OtherQuestion = { kind: "other"; method: keyof Answers; request: object };
type Question = RouteQuestion | DropQuestion | RangeQuestion | OtherQuestion;

/** An answer keeps its question, and the grid that showed at the time. `why` stands in for blockers that have not come. */
type Answer = { grid: Grid | null; timing: Timing } & (
  | (RouteQuestion & { sent: object; goal: Point; route: Route; cells: Waypoint[]; why: string })
  | (DropQuestion & { drop: Drop })
  | (RangeQuestion & { field: CostField })
  | (OtherQuestion & { response: object })
);

/** `doing` is the state of the agent's last step. */
type Member = { agent: Agent; doing: string; isSelected: boolean };

type Tool = "walk" | "obstacle" | "brush" | "rectangle" | "polygon" | "link" | "shapes" | "range" | "crowd";
type Overlay = "blocked" | "terrain" | "islands" | "links" | "outlines" | "gridPath" | "shapes";

/** An item is a thing in the list at the side, with any change to it that is not saved. */
type Item = { key: string; list: List; thing: Thing; change: "" | "new" | "renamed" | "deleted" };
type Outline = { points: Xy[]; isClosed: boolean };

/** The base is the revision that the user saw on starting an edit. Their own saves move it on, and so does hearing of a conflict. */
type Based = { base: number };
/** Paint is one stroke or rectangle, in world units. The empty terrain is blocked. */
type Paint = Based & { kind: "paint"; terrain: string; rects: Rect[] };
type Edit =
  | Paint
  | (Based & { kind: "add"; key: string; list: List; thing: Thing })
  | (Based & { kind: "rename"; key: string; name: string })
  | (Based & { kind: "delete"; key: string });

type Draft = {
  scene: string;
  variant: string;
  /** This list is replaced, and never changed, so the history can share it. */
  edits: Edit[];
  /** These are the lists that Undo and Redo bring back, the nearest last. */
  past: Edit[][];
  future: Edit[][];
  /** These are saved, but the picture of the ground may not show them yet. */
  saved: Edit[];
  /** These saves got no answer, so one of them may have happened. The latest is first. */
  unanswered: Edit[][];
  isSaving: boolean;
};

/** What a tool does with a press, from where it lands until it is let go. */
type Gesture = { move(to: Xy): void; end(at: Xy): void; cancel(): void };

// What the inspector shows. Whoever changes it calls `changed`, or `moved` if only the map is affected.

export const state = {
  /** @type {SceneInfo[]} */
  scenes: [],
  /** These are by scene. @type {Map<string, FileInfo | undefined>} */
  files: new Map(),
  scene: "",
  variant: "",
  profile: "",
  /** @type {string[]} */
  flags: [],
  /** @type {Obstacle[]} */
  obstacles: [],
  /** The figures and links of the chosen grid, and any walk boxes. Its cells are in tiles. @type {Grid | null} */
  grid: null,
  /** This is the stored scene, if something has needed it. @type {Scene | null} */
  source: null,
  /** Why there is no grid. */
  absence: "",
  isLive: false,
  /** This says how the server failed to answer, for as long as it hangs. */
  silence: "",
  /** Why the page is behind the server, for a reason that may pass. Everything is then asked for again. */
  setback: "",

  /** @type {Point | null} */
  character: null,
  isHeld: false,
  /** @type {Answer | null} */
  answer: null,
  smoothing: "SMOOTHING_UNSPECIFIED",
  /** This is the most that a range costs, if it has a limit. @type {number | null} */
  maxCost: null,
  isRangeInward: false,

  /** @type {Member[]} */
  crowd: [],
  isCrowdPaused: false,
  /** A click of the Crowd tool gives an order if this is set, and otherwise places a squad. */
  isOrdering: false,
  /** This is how many agents a click places. */
  squad: 12,
  /** This is in world units a second. It is 0 until the scene's size is known. */
  speed: 0,
  /** @type {Timing | null} */
  tickTiming: null,
  /** This is the box that is being dragged round agents. @type {Rect | null} */
  marquee: null,

  /** @type {Tool} */
  tool: "walk",
  /** What the brush, the rectangle and the polygon draw. The empty terrain is blocked. */
  material: "",
  /** Of the brush and of obstacles, in cells across. */
  size: 3,
  /** The edit under way. @type {Paint | null} */
  stroke: null,
  /** These are the points of the polygon or the link under way, in the scene's axes. @type {Point[]} */
  corners: [],
  isLinkTwoWay: true,
  /** This is the key of the selected shape or link. */
  selected: "",
  /** Seen from above. @type {Xy | null} */
  cursor: null,
  isCursorByKeys: false,

  /** @type {Record<Overlay, boolean>} */
  overlays: {
    blocked: true,
    terrain: true,
    islands: false,
    links: true,
    outlines: true,
    gridPath: true,
    shapes: false,
  },
  /** The highest floor of a cell that shows, counted from 1; 0 for all. */
  floor: 0,
  /** These are the background pictures, by scene. @type {Map<string, {image: HTMLImageElement, doesFillBounds: boolean}>} */
  art: new Map(),
  /** Of the ground, over an image. */
  opacity: 0.55,
};

/** The fields that every query starts with. @type {() => object} */
export function address() {
  const { scene, variant, profile, flags, obstacles } = state;
  return { scene, variant, profile, ...(flags.length + obstacles.length > 0 && { world: { flags, obstacles } }) };
}

/** Each runs at most once a frame. */
export const views = { map() {}, panels() {} };
const due = { map: false, panels: false };

export function moved() {
  if (due.map) return;
  due.map = true;
  requestAnimationFrame(() => {
    const { panels } = due;
    due.map = due.panels = false;
    if (panels) views.panels();
    views.map();
  });
}

export function changed() {
  due.panels = true;
  moved();
}

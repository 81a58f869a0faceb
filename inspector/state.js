// What the inspector shows. Whoever changes it calls `changed`, or `moved` if only the map is affected.

export const state = {
  /** @type {SceneInfo[]} */
  scenes: [],
  scene: "",
  variant: "",
  profile: "",
  /** @type {string[]} */
  flags: [],
  /** @type {Obstacle[]} */
  obstacles: [],
  /** The figures and links of the chosen grid, and any walk boxes. Its cells are in tiles. @type {Grid | null} */
  grid: null,
  /** Why there is no grid. */
  absence: "",
  isLive: false,
  /** Why the page is behind the server, for a reason that may pass. Everything is then asked for again. */
  setback: "",

  /** @type {Point | null} */
  character: null,
  isHeld: false,
  /** @type {Answer | null} */
  answer: null,
  smoothing: "SMOOTHING_UNSPECIFIED",

  /** @type {Tool} */
  tool: "walk",
  /** What the brush and the rectangle draw. The empty terrain is blocked. */
  material: "",
  /** Of the brush and of obstacles, in cells across. */
  size: 3,
  /** The edit under way. @type {Edit | null} */
  stroke: null,
  /** Seen from above. @type {Xy | null} */
  cursor: null,
  isCursorByKeys: false,

  /** @type {Record<Overlay, boolean>} */
  overlays: { blocked: true, terrain: true, islands: false, links: true, outlines: true, gridPath: true },
  /** The highest floor of a cell that shows, counted from 1; 0 for all. */
  floor: 0,
  /** @type {ImageBitmap | null} */
  image: null,
  doesImageFillBounds: true,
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

// Chooses among the server's scenes.

import { asked, CallError, call } from "./api.js";
import { camera } from "./camera.js";
import { halt, place, remove } from "./character.js";
import { forget, load } from "./ground.js";
import { explain, fallBehind, settle, warn } from "./notices.js";
import { stepOf } from "./plan.js";
import { fetchSourceAgain } from "./shapes.js";
import { changed, state } from "./state.js";
import { whyUnavailable } from "./tools.js";

const LARGEST_PAGE = 1000;
const NO_SCENES =
  "This server has no scenes yet. Name a folder or a level file, as in `footpath serve scenes`, or send one with `footpath push`.";

/** @type {(names: string[], ...wanted: string[]) => string} */
const firstOf = (names, ...wanted) => wanted.find((name) => names.includes(name)) ?? names[0] ?? "";

/**
 * Shows the choice afresh. What it leaves out stays as it is, if the scene has that.
 * @param {{scene?: string, variant?: string, profile?: string, flags?: string[]}} choice
 */
export async function choose({
  scene = state.scene,
  variant = state.variant,
  profile = state.profile,
  flags = state.flags,
}) {
  const name =
    scene ||
    firstOf(
      state.scenes.map(({ name }) => name),
      "playground",
    );
  const info = state.scenes.find((other) => other.name === name);
  const isVariantGone =
    state.grid && name === state.scene && info && !info.variants.includes(variant) && variant === state.variant;
  if (isVariantGone) warn(`The variant \u201c${variant}\u201d is gone, so another is shown.`, "choice");
  if (name !== state.scene || !info || info.kind !== shownKind) leaveScene();
  [state.scene, shownKind] = [name, info?.kind];
  reportFile();
  if (!info) {
    state.absence = name ? `There is no scene \u201c${name}\u201d on this server now.` : NO_SCENES;
    return;
  }
  const chosen = {
    variant: firstOf(info.variants, variant, "default"),
    profile: firstOf(info.profiles, profile, "default"),
  };
  if (chosen.variant !== state.variant) [state.stroke, state.corners] = [null, []];
  if (chosen.variant !== state.variant || chosen.profile !== state.profile) {
    halt();
    asked.clear();
  }
  Object.assign(state, chosen, { flags: flags.filter((flag) => info.flags.includes(flag)) });
  history.replaceState(null, "", `#${new URLSearchParams({ scene: name, ...chosen })}`);
  await load();
  if (state.grid && !state.speed) fitOptions(state.grid);
  if (whyUnavailable(state.tool)) state.tool = "walk";
  await place();
}

/** @type {string | undefined} */
let shownKind;
/** The user hears of each fault of a file once, and may then dismiss it. */
let reportedFault = "";

function leaveScene() {
  forget();
  remove();
  asked.clear();
  fetchSourceAgain();
  Object.assign(state, { obstacles: [], crowd: [], corners: [], floor: 0, speed: 0, selected: "" });
  Object.assign(state, { source: null, stroke: null, cursor: null, isOrdering: false, isCrowdPaused: false });
  camera.isFitted = true;
}

/** Scenes differ a thousandfold in their units, so a range and a speed begin as shares of the scene. @type {(grid: Grid) => void} */
function fitOptions(grid) {
  const side = Math.max(grid.bounds.width, grid.bounds.height);
  state.maxCost = Number((side / 3).toPrecision(2));
  state.speed = Number(Math.min(side / 8, 20 * stepOf(grid)).toPrecision(2)) || 1;
}

/** A file that is only superseded is no news to whoever has just saved, so the header alone says that. */
function reportFile() {
  const file = state.files.get(state.scene);
  const fault = file && ["FILE_STATE_BROKEN", "FILE_STATE_IN_CONFLICT"].includes(file.state) ? file.message : "";
  if (!fault) settle("file");
  else if (fault !== reportedFault) warn(`The map does not show what its file holds. ${fault}`, "file");
  reportedFault = fault;
}

export async function chooseAsInUrl() {
  const inUrl = new URLSearchParams(location.hash.slice(1));
  const [scene, variant, profile] = ["scene", "variant", "profile"].map((key) => inUrl.get(key) ?? undefined);
  const choosing = choose({ scene, variant, profile });
  const info = state.scenes.find(({ name }) => name === state.scene);
  const lacks = [
    variant && info && !info.variants.includes(variant) && `no variant \u201c${variant}\u201d`,
    profile && info && !info.profiles.includes(profile) && `no profile \u201c${profile}\u201d`,
  ].filter(Boolean);
  if (lacks.length > 0) warn(`This scene has ${lacks.join(" and ")}, so another is shown.`, "choice");
  await choosing;
}

/** It also notes the state of their files, and whether the server answered. @type {() => Promise<SceneInfo[]>} */
export async function listScenes() {
  /** @type {SceneInfo[]} */
  const scenes = [];
  let pageToken = "";
  try {
    do {
      const page = await call("SceneService/ListScenes", { pageSize: LARGEST_PAGE, pageToken }, "");
      scenes.push(...page.scenes);
      pageToken = page.nextPageToken;
    } while (pageToken);
  } catch (error) {
    state.silence = error instanceof CallError && error.code === "deadline_exceeded" ? error.message : "";
    throw error;
  }
  const files = new Map(scenes.map(({ name, file }) => [name, file]));
  const haveChanged = JSON.stringify([...files]) !== JSON.stringify([...state.files]);
  if (state.silence || haveChanged) changed();
  if (haveChanged) settle("files");
  if (state.silence) settle("server");
  [state.files, state.silence] = [files, ""];
  reportFile();
  return scenes;
}

/** Lists the scenes again, and shows the chosen one again if it has changed, or `anyway`. @type {(anyway: boolean) => Promise<void>} */
export async function refresh(anyway) {
  try {
    const scenes = await listScenes();
    state.scenes = scenes;
    if (anyway) fetchSourceAgain();
    const isCurrent =
      state.grid && scenes.some(({ name, revision }) => name === state.scene && revision === state.grid?.revision);
    if (anyway || !isCurrent) await (state.scene ? choose({}) : chooseAsInUrl());
  } catch (error) {
    state.absence = explain("list the scenes", error);
    fallBehind("list the scenes", error);
  }
  changed();
}

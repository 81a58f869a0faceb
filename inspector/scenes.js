// Chooses among the server's scenes, and follows their changes.

import { asked, call, RETRY_MILLISECONDS, watchScenes } from "./api.js";
import { camera } from "./camera.js";
import { halt, place, remove } from "./character.js";
import { forget, load } from "./ground.js";
import { explain, fallBehind, notify } from "./notices.js";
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
  if (isVariantGone) notify(`The variant \u201c${variant}\u201d is gone, so another is shown.`, true);
  if (name !== state.scene || !info || info.kind !== shownKind) {
    forget();
    remove();
    asked.clear();
    [state.obstacles, state.floor, state.stroke, camera.isFitted] = [[], 0, null, true];
  }
  [state.scene, shownKind] = [name, info?.kind];
  if (!info) {
    state.absence = name ? `There is no scene \u201c${name}\u201d on this server now.` : NO_SCENES;
    return;
  }
  const chosen = {
    variant: firstOf(info.variants, variant, "default"),
    profile: firstOf(info.profiles, profile, "default"),
  };
  if (chosen.variant !== state.variant) state.stroke = null;
  if (chosen.variant !== state.variant || chosen.profile !== state.profile) halt();
  Object.assign(state, chosen, { flags: flags.filter((flag) => info.flags.includes(flag)) });
  history.replaceState(null, "", `#${new URLSearchParams({ scene: name, ...chosen })}`);
  await load();
  if (whyUnavailable(state.tool)) state.tool = "walk";
  await place();
}

/** @type {string | undefined} */
let shownKind;

export async function chooseAsInUrl() {
  const inUrl = new URLSearchParams(location.hash.slice(1));
  const [scene, variant, profile] = ["scene", "variant", "profile"].map((key) => inUrl.get(key) ?? undefined);
  const choosing = choose({ scene, variant, profile });
  const info = state.scenes.find(({ name }) => name === state.scene);
  const lacks = [
    variant && info && !info.variants.includes(variant) && `no variant \u201c${variant}\u201d`,
    profile && info && !info.profiles.includes(profile) && `no profile \u201c${profile}\u201d`,
  ].filter(Boolean);
  if (lacks.length > 0) notify(`This scene has ${lacks.join(" and ")}, so another is shown.`, true);
  await choosing;
}

/** Lists the scenes again, and shows the chosen one again if it has changed, or `anyway`. @type {(anyway: boolean) => Promise<void>} */
export async function refresh(anyway) {
  try {
    /** @type {SceneInfo[]} */
    const scenes = [];
    let pageToken = "";
    do {
      const page = await call("SceneService/ListScenes", { pageSize: LARGEST_PAGE, pageToken }, "");
      scenes.push(...page.scenes);
      pageToken = page.nextPageToken;
    } while (pageToken);
    state.scenes = scenes;
    const isCurrent =
      state.grid && scenes.some(({ name, revision }) => name === state.scene && revision === state.grid?.revision);
    if (anyway || !isCurrent) await (state.scene ? choose({}) : chooseAsInUrl());
  } catch (error) {
    state.absence = explain("list the scenes", error);
    fallBehind("list the scenes", error);
  }
  changed();
}

let [isRefreshing, isRefreshDue] = [false, false];

/** A burst of changes takes two refreshes, not one each. */
async function refreshSoon() {
  isRefreshDue = true;
  if (isRefreshing) return;
  for (isRefreshing = true; isRefreshDue; ) {
    isRefreshDue = false;
    await refresh(false);
  }
  isRefreshing = false;
}

function catchUp() {
  if (!state.setback || !state.isLive) return;
  state.setback = "";
  void refresh(true);
}

/** Never ends. A hidden tab lets go of its stream, since a browser has only six connections for all its tabs. */
export async function follow() {
  let watching = new AbortController();
  setInterval(catchUp, RETRY_MILLISECONDS);
  document.addEventListener("visibilitychange", () => document.hidden && watching.abort());
  for (let isFirst = true; ; isFirst = false) {
    if (document.hidden)
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    watching = new AbortController();
    try {
      for await (const change of watchScenes(watching.signal)) {
        state.isLive = true;
        changed();
        // A server that has restarted may have other contents at the same revision.
        if (!change && !isFirst) await refresh(true);
        const known = change && state.scenes.find(({ name }) => name === change.scene);
        if (change && (change.deleted || known?.revision !== change.revision)) void refreshSoon();
      }
    } catch {
      // However the stream ends, the header says so and it is opened again.
    }
    state.isLive = false;
    changed();
    if (!watching.signal.aborted) await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
  }
}

// Opens a case: one file with a scene and a request, which `footpath replay` also reads.

import { ask } from "./answers.js";
import { call } from "./api.js";
import { select } from "./dom.js";
import { withoutBlanks } from "./exports.js";
import { load } from "./ground.js";
import { attempt, notify } from "./notices.js";
import { choose, refresh } from "./scenes.js";
import { state } from "./state.js";
import { chooseTool } from "./tools.js";

/** These fields of a request hold one point or several. */
const POINTS = ["start", "goal", "goals", "point", "sources", "at", "size"];

/** The API also takes names in snake case, and points that leave out their zeros. @type {(value: any, key?: string) => any} */
function normalised(value, key = "") {
  if (Array.isArray(value)) return value.map((item) => normalised(item, key));
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).map(([name, field]) => [
    name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    normalised(field, name),
  ]);
  const zeros = POINTS.includes(key) ? { x: 0, y: 0, z: 0 } : key === "rect" ? { x: 0, y: 0 } : {};
  return { ...zeros, ...Object.fromEntries(fields) };
}

/** It gives four letters and digits that depend on all of a text. @type {(text: string) => string} */
function tagOf(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) >>> 0;
  return hash.toString(36).padStart(4, "0").slice(-4);
}

/**
 * A case never overwrites a scene. Unless the server has the very same, it gets a copy that is named after its contents,
 * which serves again until someone edits it.
 * @type {(scene: Scene) => Promise<{name: string, isNew: boolean}>}
 */
async function host(scene) {
  const contents = JSON.stringify(scene, withoutBlanks);
  if (state.scenes.some(({ name }) => name === scene.name)) {
    const stored = await call("SceneService/GetScene", { scene: scene.name }, "");
    if (JSON.stringify(stored.scene, withoutBlanks) === contents) return { name: scene.name, isNew: false };
  }
  for (let copy = 1; ; copy++) {
    const name = `${scene.name} (case ${tagOf(contents)}${copy > 1 ? `, ${copy}` : ""})`;
    const revision = state.scenes.find((other) => other.name === name)?.revision;
    if (!revision) await call("SceneService/PutScene", { scene: { ...scene, name }, expectedRevision: 0 }, "");
    if (!revision || revision === 1) return { name, isNew: !revision };
  }
}

/** Answers that the map cannot draw are shown as JSON. @type {(method: string, request: any) => Question} */
function questionOf(method, request) {
  if (method === "Route" && request.start) return { kind: "route", request };
  if (method === "DropTarget" && request.point) return { kind: "drop", request };
  if (method === "Flood" && request.sources && request.withCells) return { kind: "range", request };
  return { kind: "other", method: /** @type {keyof Answers} */ (`NavigationService/${method}`), request };
}

/** @type {(file: File) => Promise<void>} */
export function openCase(file) {
  return attempt(`open ${file.name}`, async () => {
    const { scene, method, request } = JSON.parse(await file.text()) ?? {};
    if (typeof scene?.name !== "string" || typeof method !== "string" || !/^\w+$/.test(method) || !request)
      throw new Error("a case is an object with a named scene, a method and a request");
    const { scene: named, variant, profile, world, ...rest } = normalised(request);
    if (named !== scene.name) throw new Error(`its request must name its scene, \u201c${scene.name}\u201d`);
    await refresh(false);
    const { name, isNew } = await host(scene);
    // The server checks the request before the page takes anything from it.
    const trial = { ...rest, scene: name, variant, profile, world: { ...world, minRevision: 0 }, explain: undefined };
    await call(/** @type {keyof Answers} */ (`NavigationService/${method}`), trial, "").catch(async (error) => {
      if (isNew) await call("SceneService/DeleteScene", { scene: name }, "");
      throw error;
    });
    if (isNew) notify(`The case\u2019s scene is now on this server as \u201c${name}\u201d.`);
    await refresh(false);
    await choose({
      scene: name,
      variant: variant || "default",
      profile: profile || "default",
      flags: world?.flags ?? [],
    });
    state.obstacles = world?.obstacles ?? [];
    await load();
    restore(method, rest);
    await ask(`answer ${file.name}`, questionOf(method, rest));
  });
}

/** It sets the tools as the request had them. @type {(method: string, request: any) => void} */
function restore(method, request) {
  const isInMenu = [...select("smoothing").options].some(({ value }) => value === request.smoothing);
  state.smoothing = isInMenu ? request.smoothing : "SMOOTHING_UNSPECIFIED";
  state.character = request.start ?? request.point ?? state.character;
  state.crowd = (request.agents ?? []).map((/** @type {Agent} */ agent) => ({ agent, doing: "", isSelected: false }));
  state.isCrowdPaused = method === "Steer";
  if (method === "Flood") [state.maxCost, state.isRangeInward] = [request.maxCost ?? null, !!request.towardSources];
  chooseTool(method === "Steer" ? "crowd" : method === "Flood" ? "range" : "walk");
}

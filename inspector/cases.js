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
const POINTS = ["start", "goal", "point", "sources", "at", "size"];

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

/** A case never overwrites a scene. Unless the server has the very same, it gets a name that is free. @type {(scene: Scene) => Promise<string>} */
async function host(scene) {
  /** @type {(scene: Scene) => string} */
  const contents = (scene) => JSON.stringify({ ...scene, name: "" }, withoutBlanks);
  for (let copy = 0; ; copy++) {
    const name = copy === 0 ? scene.name : `${scene.name} (case ${copy})`;
    if (!state.scenes.some((other) => other.name === name)) {
      await call("SceneService/PutScene", { scene: { ...scene, name }, expectedRevision: 0 }, "");
      notify(`The case\u2019s scene is now on this server as \u201c${name}\u201d.`);
      return name;
    }
    if (contents((await call("SceneService/GetScene", { scene: name }, "")).scene) === contents(scene)) return name;
  }
}

/** Answers that the map cannot draw are shown as JSON. @type {(method: string, request: any) => Question} */
function questionOf(method, request) {
  if (method === "Route" && request.start && request.goal) return { kind: "route", request };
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
    const { scene: _, variant, profile, world, ...rest } = normalised(request);
    const name = await host(scene);
    await refresh(false);
    const choice = { variant: variant || "default", profile: profile || "default", flags: world?.flags ?? [] };
    await choose({ scene: name, ...choice });
    const lacks = [
      choice.variant !== state.variant && `variant \u201c${choice.variant}\u201d`,
      choice.profile !== state.profile && `profile \u201c${choice.profile}\u201d`,
      !world?.ignoreUnknownFlags && choice.flags.length > state.flags.length && "flag that the request sets",
    ].filter(Boolean);
    if (lacks.length > 0) throw new Error(`its scene has no ${lacks[0]}`);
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

// Brings the controls and the panels up to date with the state.

import { asked } from "./api.js";
import { button, counted, describe, element, fill, make, offer, select, write } from "./dom.js";
import { draft, draftsElsewhere, isStranded } from "./drafts.js";
import { relief } from "./ground.js";
import { hasCells, hasFloors } from "./plan.js";
import { aboutAnswer, aboutGrid, HINTS, legend } from "./reports.js";
import { state } from "./state.js";
import { whyUnavailable } from "./tools.js";

/** @type {(id: string) => HTMLInputElement[]} */
export const inputsIn = (id) => [...element(id).querySelectorAll("input")];

/** Each new query is the one offered for copying, unless it only served the picture. @type {Query | undefined} */
let newestQuery;

export function showPanels() {
  showChoices();
  showTools();
  showAnswer();
  showEdits();
  showScene();
}

function showChoices() {
  const { scenes, scene, variant, profile, flags, obstacles, isLive, setback } = state;
  const info = scenes.find(({ name }) => name === scene);
  document.title = scene ? `${scene} \u00b7 footpath` : "footpath";
  /** @type {(names?: string[]) => string[][]} */
  const options = (names = []) => names.map((name) => [name]);
  offer("scene", options(scenes.map(({ name }) => name)), scene);
  offer("variant", options(info?.variants), variant);
  offer("profile", options(info?.profiles), profile);
  const floors = Array.from({ length: relief.floors }, (_, index) => [
    String(index + 1),
    index ? String(index + 1) : "1, the lowest",
  ]);
  offer("floor", [["0", "All, from above"], ...floors], String(state.floor));
  element("floor-choice").hidden = !hasFloors();
  write("live", !isLive ? "Not connected" : setback ? "Behind; trying again" : "Live");
  element("live").title = setback;
  element("live").classList.toggle("good", isLive && !setback);

  fill("flags", info?.flags ?? [], (name) =>
    make("label", Object.assign(make("input"), { type: "checkbox", value: name }), name),
  );
  for (const box of inputsIn("flags")) box.checked = flags.includes(box.value);
  write("obstacles", `${info?.flags.length ? "" : "No flags; "}${counted(obstacles.length, "obstacle")}`);
  button("clear-obstacles").disabled = obstacles.length === 0;
}

function showTools() {
  const { tool, grid } = state;
  inputsIn("tools").forEach((radio, index) => {
    const refusal = whyUnavailable(/** @type {Tool} */ (radio.value));
    Object.assign(radio, {
      checked: radio.value === tool,
      disabled: refusal !== "",
      title: refusal || `Key ${index + 1}`,
    });
  });
  element("tool-options").hidden = tool === "walk";
  element("material-choice").hidden = tool === "obstacle";
  element("size-choice").hidden = tool === "rectangle";
  const terrains = grid?.terrainNames.slice(2) ?? [];
  if (grid && state.material && !terrains.includes(state.material)) state.material = "ground";
  offer("material", [["", "Blocked"], ["ground", "Walkable"], ...terrains.map((name) => [name])], state.material);
  write("hint", grid ? HINTS[tool] : "");
}

function showAnswer() {
  const answer = state.grid && state.answer;
  write("answer-title", answer?.kind === "drop" ? "Drop" : "Route");
  describe("answer", aboutAnswer(answer));
  element("smoothing-choice").hidden = !hasCells();
  const [label, query] =
    [...asked].findLast(([label]) => label !== "Grid path" && label !== "GetGrid") ?? [...asked].at(-1) ?? [];
  const chosen = query === newestQuery ? select("query").value : label;
  if (query !== newestQuery) element("command").hidden = true;
  newestQuery = query;
  offer(
    "query",
    [...asked.keys()].sort().map((label) => [label]),
    chosen ?? "",
  );
  button("copy-curl").disabled = button("copy-grpcurl").disabled = !query;
}

/** @type {(draft: import("./drafts.js").Draft) => string} */
function aboutDraft(other) {
  return `${other.edits.length} unsaved in ${other.scene}, ${other.variant}${isStranded(other) ? ", which is gone" : ""}.`;
}

function showEdits() {
  const [{ edits, undone, isSaving }, elsewhere] = [draft(), draftsElsewhere()];
  const isBehind = edits.length > 0 && !isSaving && state.grid && edits[0].base !== state.grid.revision;
  const remarks = [
    edits.length > 0
      ? `${counted(edits.length, "unsaved edit")}.`
      : `${whyUnavailable("rectangle") || "Nothing to save"}.`,
    isBehind && "The scene has changed since you began.",
    ...elsewhere.map(aboutDraft),
  ];
  write("unsaved", isSaving ? "Saving\u2026" : remarks.filter(Boolean).join(" "));
  element("edit-advice").hidden = element("edit-buttons").hidden = edits.length === 0;
  for (const id of ["save", "undo", "discard", "save-by-map", "undo-by-map"])
    button(id).disabled = edits.length === 0 || isSaving;
  element("discard-stranded").hidden = !elsewhere.some(isStranded);
  button("redo").disabled = undone.length === 0;
}

function showScene() {
  const { grid, image, overlays } = state;
  element("empty").hidden = grid !== null;
  write("empty", state.absence);
  for (const box of inputsIn("overlays")) box.checked = overlays[/** @type {Overlay} */ (box.name)];
  element("grid-path-choice").hidden = grid !== null && !hasCells();
  write("outlines-name", grid && !hasCells() ? "Walk boxes" : "Cells");
  fill("legend", grid ? legend(grid) : [], ([name, colour]) => {
    const entry = make("li", name);
    entry.style.setProperty("--swatch", colour);
    return entry;
  });
  element("remove-image").hidden = element("image-options").hidden = !image;
  describe("figures", grid ? aboutGrid(grid) : []);
  fill("warnings", grid?.summary.warnings ?? [], (warning) => make("li", warning));
  button("download").disabled = !grid;
}

// Brings the controls and the panels up to date with the state.

import { asked } from "./api.js";
import { button, counted, describe, element, fill, input, make, offer, select, suggest, write } from "./dom.js";
import { canUndo, draft, draftsElsewhere, isStranded } from "./drafts.js";
import { relief } from "./ground.js";
import { hasCells, hasFloors } from "./plan.js";
import { aboutAnswer, aboutCrowd, aboutGrid, aboutItem, aboutTrouble, HINTS, legend } from "./reports.js";
import { canEditSelected, isListShown, items, selectedItem } from "./shapes.js";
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
  showItems();
  showEdits();
  showScene();
}

function showChoices() {
  const { scenes, scene, variant, profile, flags, obstacles } = state;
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
  const [trouble, details] = aboutTrouble();
  write("live", trouble || "Live");
  Object.assign(element("live"), { title: details, className: trouble ? "" : "good" });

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
  for (const option of /** @type {Iterable<HTMLElement>} */ (element("tool-options").children))
    option.hidden = !option.dataset.tools?.split(" ").includes(tool);
  suggest("max-cost", String(state.maxCost ?? ""));
  suggest("speed", String(state.speed));
  input("inward").checked = state.isRangeInward;
  select("crowd-mode").value = state.isOrdering ? "order" : "place";
  write("pause", state.isCrowdPaused ? "Go on" : "Pause");
  button("pause").disabled = button("disband").disabled = state.crowd.length === 0;
  const terrains = grid?.terrainNames.slice(2) ?? [];
  if (grid && state.material && !terrains.includes(state.material)) state.material = "ground";
  offer("material", [["", "Blocked"], ["ground", "Walkable"], ...terrains.map((name) => [name])], state.material);
  write("hint", grid ? HINTS[tool] : "");
}

function showAnswer() {
  const answer = state.grid && state.answer;
  const isCrowd = state.tool === "crowd";
  const subject = isCrowd ? "Crowd" : (answer?.kind ?? (state.tool === "range" ? "Range" : "Route"));
  write("answer-title", isListShown() ? "Shapes and links" : subject === "other" ? "Case" : subject);
  describe("answer", isCrowd ? aboutCrowd() : aboutAnswer(answer));
  element("answer").hidden = isListShown();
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
  button("export-case").disabled = !asked.get(select("query").value)?.method.startsWith("NavigationService/");
}

function showItems() {
  element("items").hidden = !isListShown();
  if (!isListShown()) return;
  const selected = selectedItem();
  fill("items", items().map(aboutItem), (text) => new Option(text));
  select("items").selectedIndex = items().findIndex(({ key }) => key === state.selected);
  suggest("item-name", selected?.thing.name ?? "");
  input("item-name").disabled = button("delete-item").disabled = !canEditSelected();
}

/** @type {(draft: Draft) => string} */
function aboutDraft(other) {
  return `${other.edits.length} unsaved in ${other.scene}, ${other.variant}${isStranded(other) ? ", which is gone" : ""}.`;
}

function showEdits() {
  const [{ edits, future, unanswered, isSaving }, elsewhere] = [draft(), draftsElsewhere()];
  const isBehind = edits.length > 0 && !isSaving && state.grid && edits[0].base !== state.grid.revision;
  const remarks = [
    edits.length > 0 ? `${counted(edits.length, "unsaved edit")}.` : "Nothing to save.",
    edits.length > 0 && unanswered.length > 0
      ? "The last save got no answer, so save again."
      : isBehind && "The scene has changed since you began.",
    ...elsewhere.map(aboutDraft),
  ];
  write("unsaved", isSaving ? "Saving\u2026" : remarks.filter(Boolean).join(" "));
  // Once these have shown they stay, or the second tap of a double tap would fall on the map.
  if (edits.length > 0) element("edit-buttons").hidden = false;
  for (const id of ["save", "discard", "save-by-map"]) button(id).disabled = edits.length === 0 || isSaving;
  for (const id of ["undo", "undo-by-map"]) button(id).disabled = !canUndo(draft()) && state.corners.length === 0;
  element("discard-stranded").hidden = !elsewhere.some(isStranded);
  button("redo").disabled = future.length === 0 || isSaving;
}

function showScene() {
  const [{ grid, overlays }, art, file] = [state, state.art.get(state.scene), state.files.get(state.scene)];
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
  element("remove-image").hidden = element("image-options").hidden = !art;
  select("placement").value = art?.doesFillBounds ? "bounds" : "pixels";
  write("file", file ? file.message || `It follows ${file.name}.` : "");
  element("file").className = file?.message ? "warning" : "note";
  describe("figures", grid ? aboutGrid(grid) : []);
  fill("warnings", grid?.summary.warnings ?? [], (warning) => make("li", warning));
  button("download").disabled = !grid;
}

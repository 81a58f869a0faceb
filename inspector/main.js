// Starts the inspector.

import { keepAnswerCurrent } from "./answers.js";
import { camera, fit } from "./camera.js";
import { listenToControls } from "./controls.js";
import { keepCrowdMoving } from "./crowd.js";
import { write } from "./dom.js";
import { follow } from "./following.js";
import { fetchTilesInView } from "./ground.js";
import { listenToKeys } from "./keys.js";
import { drawMarks } from "./marks.js";
import { showPanels } from "./panels.js";
import { clear, map } from "./pen.js";
import { listenToPointers } from "./pointers.js";
import { aboutPoint } from "./reports.js";
import { drawLinkNames, drawScenery } from "./scenery.js";
import { refresh } from "./scenes.js";
import { keepSourceCurrent } from "./shapes.js";
import { drawItems } from "./sketch.js";
import { changed, moved, state, views } from "./state.js";

views.panels = showPanels;
views.map = () => {
  const { grid, cursor } = state;
  clear();
  write("position", grid && cursor ? aboutPoint(grid, cursor) : "");
  if (!grid) return;
  fetchTilesInView();
  void keepAnswerCurrent();
  void keepSourceCurrent(grid);
  void keepCrowdMoving();
  drawScenery(grid);
  drawItems();
  drawMarks(grid);
  drawLinkNames(grid);
};

new ResizeObserver(() => {
  [camera.width, camera.height] = [map.clientWidth, map.clientHeight];
  if (camera.isFitted) fit();
  moved();
}).observe(map);

listenToControls();
listenToPointers(map);
listenToKeys(map);
changed();
await refresh(true);
await follow();

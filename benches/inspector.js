// How smoothly the inspector pans, zooms and paints over large maps of scattered walls, beside the same page at rest.

import test from "node:test";
import { eventually, inspect, serve } from "../tests/browser/harness.js";

const FRAMES = 300;
const TILE_SIDE = 512;

/** Runs in the page. Gives the milliseconds between frames, in order of length. */
async function timeFrames([count, isMoving]) {
  const [{ pan, zoom }, gaps] = [await import("/camera.js"), []];
  let before = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < count; frame++) {
    if (isMoving) {
      pan(6 * Math.cos(frame / 20), 6 * Math.sin(frame / 20));
      zoom(frame < count / 2 ? 1.03 : 1 / 1.03);
    }
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - before);
    before = now;
  }
  return gaps.sort((a, b) => a - b);
}

/** Runs in the page. It draws one stroke that crosses the map every ten frames, and gives the same. */
async function timeStroke([count, side]) {
  const [{ fit }, { chooseTool, press }, gaps] = [await import("/camera.js"), await import("/tools.js"), []];
  fit();
  chooseTool("brush");
  const stroke = press({ x: 0, y: 0 });
  let before = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < count; frame++) {
    stroke.move({ x: (side * Math.abs((frame % 20) - 10)) / 10, y: (side * frame) / count });
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - before);
    before = now;
  }
  stroke.cancel();
  return gaps.sort((a, b) => a - b);
}

for (const side of [1024, 4096]) {
  test(`${side} x ${side} cells`, async (t) => {
    const server = await serve(t, { flags: [] });
    const cell = (x, y) => (((Math.imul(x >> 3, 0x9e3779b1) ^ Math.imul(y >> 3, 0x85ebca6b)) >>> 8) % 5 ? "." : "#");
    const rows = Array.from({ length: side }, (_, y) => Array.from({ length: side }, (_, x) => cell(x, y)).join(""));
    await server.call("SceneService/PutScene", {
      scene: { name: "large", cellSize: 1, variants: { default: { mask: { rows } } } },
    });
    const [started, ui] = [performance.now(), await inspect(t, server)];
    await eventually(async () => {
      if ((await ui.page.evaluate(async () => (await import("/ground.js")).tiles.size)) < (side / TILE_SIDE) ** 2)
        throw new Error("not whole");
    });
    const loading = performance.now() - started;
    const [still, moving] = [
      await ui.page.evaluate(timeFrames, [FRAMES, false]),
      await ui.page.evaluate(timeFrames, [FRAMES, true]),
    ];
    const painting = await ui.page.evaluate(timeStroke, [FRAMES, side]);
    const ratios = (gaps) =>
      [0.5, 0.99].map((share) => (gaps[Math.floor(FRAMES * share)] / still[FRAMES / 2]).toFixed(2)).join(" / ");
    t.diagnostic(
      `whole after ${loading.toFixed(0)} ms; frames over one at rest, median / 99th percentile: ${ratios(moving)} moving, ${ratios(painting)} painting`,
    );
  });
}

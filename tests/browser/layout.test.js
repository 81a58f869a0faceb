// Controls stay where they are, and fit a small screen.

import assert from "node:assert/strict";
import test from "node:test";
import { BLOCKED, eventually, ready, serve } from "./harness.js";

const PHONE = { viewport: { width: 320, height: 640 }, hasTouch: true, isMobile: true, deviceScaleFactor: 2 };

const placesOfControls = (ui) =>
  ui.page
    .locator("aside :is(button, input, select):visible")
    .evaluateAll((controls) => controls.map((control) => [control.offsetLeft, control.offsetTop]));

test("no control moves as edits and answers come and go", async (t) => {
  const ui = await ready(t, await serve(t), "#scene=island");
  const places = await placesOfControls(ui);
  await ui.click(25, 85);
  await ui.click(215, 45);
  await ui.says("answer", /Starts at/);
  await ui.tool("Brush");
  for (const x of [25, 55, 85]) await ui.click(x, 35);
  await ui.says("unsaved", /3 unsaved/);
  assert.deepEqual(await placesOfControls(ui), places);
  const [{ overlays }, undo] = [await ui.state(), await ui.page.locator("#undo").boundingBox()];
  for (const left of [/2 unsaved/, /1 unsaved/, /Nothing/, /Nothing/]) {
    await ui.page.mouse.click(undo.x + 10, undo.y + 10);
    await ui.says("unsaved", left);
    assert.deepEqual(await placesOfControls(ui), places);
  }
  assert.deepEqual((await ui.state()).overlays, overlays);
});

test("on a phone, every tool fits and a second tap on Save does nothing", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server, "", PHONE);
  for (const tool of ["Obstacle", "Rectangle", "Polygon", "Link", "Shapes", "Range", "Crowd", "Walk", "Brush"]) {
    await ui.tool(tool);
    await ui.photograph(`phone-${tool.toLowerCase()}`);
    const rights = await ui.page
      .locator("#tools svg, :is(header, #tool-options) :is(button, input, select):visible")
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().right));
    assert.ok(Math.max(...rights) <= 320, tool);
  }
  assert.equal(await ui.page.evaluate(() => document.documentElement.scrollWidth), 320);
  const at = await ui.pixel(305, 505);
  await ui.page.touchscreen.tap(at.x, at.y);
  await ui.says("unsaved", /1 unsaved/);
  const { x, y } = await ui.page.locator("#save-by-map").boundingBox();
  // The map must be under the button for a stray tap to paint.
  await ui.page.evaluate(async () => (await import("/camera.js")).zoom(3));
  await ui.page.touchscreen.tap(x + 15, y + 15);
  await ui.says("live", /not followed/);
  await ui.page.touchscreen.tap(x + 15, y + 15);
  await ui.photograph("phone-saved");
  await ui.says("unsaved", /Nothing/);
  assert.equal((await server.call("SceneService/GetScene", { scene: "playground" })).revision, 2);
});

test("a frame draws only the new end of a long stroke", async (t) => {
  const server = await serve(t);
  const variants = { default: { walkable: [{ rect: { x: 0, y: 0, width: 1024, height: 1024 } }] } };
  await server.call("SceneService/PutScene", { scene: { name: "field", cellSize: 1, variants } });
  const ui = await ready(t, server, "#scene=field");
  await ui.tool("Brush");
  await ui.page.getByRole("slider", { name: "Size" }).fill("9");
  const rows = Array.from({ length: 12 }, (_, row) => [row % 2 ? 20 : 1000, 40 + 80 * row]);
  await ui.drag(...rows);
  await ui.shows(510, 80, BLOCKED);
  await ui.page.evaluate(() => {
    window.squares = 0;
    for (const name of ["rect", "fillRect"]) {
      const draw = CanvasRenderingContext2D.prototype[name];
      CanvasRenderingContext2D.prototype[name] = function (...corners) {
        window.squares++;
        draw.apply(this, corners);
      };
    }
  });
  await ui.drag([500, 1000], [550, 1000]);
  await ui.shows(525, 1000, BLOCKED);
  await eventually(async () => assert.ok((await ui.page.evaluate(() => window.squares)) < 500));
});

// The inspector on surfaces, where a cell may have several floors.

import assert from "node:assert/strict";
import test from "node:test";
import { eventually, ready, serve, TEST_DATA } from "./harness.js";

const ROUTE = [255, 200, 87];

/** It gives the texts that the next frame writes on the map. */
const labels = (ui) =>
  ui.page.evaluate(async () => {
    const [{ pen }, { moved }, texts] = [await import("/pen.js"), await import("/state.js"), []];
    const fillText = pen.fillText.bind(pen);
    pen.fillText = (text, x, y) => texts.push(text) && fillText(text, x, y);
    moved();
    await new Promise(requestAnimationFrame);
    delete pen.fillText;
    return texts;
  });
const isLabelled = (ui, text) => eventually(async () => assert.ok((await labels(ui)).includes(text)));

test("a leg on another floor is drawn apart, and names that floor", async (t) => {
  const ui = await ready(t, await serve(t), "#scene=courtyard");
  const { x, z } = (await ui.state()).character;
  await ui.drag([x, z], [1, -3]);
  await ui.standsAt(1, 0, -3);
  await ui.click(1, 5);
  await ui.shows(1, 3, ROUTE);
  await isLabelled(ui, "floor 1, below");
  assert.notDeepEqual(await ui.colour(1, 0.5), ROUTE);
  await ui.page.locator("#floor").selectOption("1");
  await ui.shows(1, 0.5, ROUTE);
  assert.ok(!(await labels(ui)).some((text) => text.startsWith("floor")));

  await ui.page.locator("#floor").selectOption("0");
  await ui.click(0, 0);
  await ui.standsAt(0, 3, 0);
  await ui.page.locator("#floor").selectOption("1");
  await isLabelled(ui, "floor 2, above");
  await ui.photograph("floors");
});

test("a click removes only an obstacle on the floor that shows", async (t) => {
  const ui = await ready(t, await serve(t), "#scene=courtyard");
  const click = async (floor, heights) => {
    await ui.page.locator("#floor").selectOption(floor);
    await ui.click(1, 0);
    assert.deepEqual(
      (await ui.state()).obstacles.map(({ at }) => at.y),
      heights,
    );
    const floorsThere = async () => (await import("/ground.js")).cellAt({ x: 1, y: 0 }).heights.length;
    await eventually(async () => assert.equal(await ui.page.evaluate(floorsThere), 2 - heights.length));
  };
  await ui.shows(2.1, 0.6, [230, 220, 160]);
  await ui.tool("Obstacle");
  await click("1", [0]);
  await ui.page.locator("#floor").selectOption("0");
  await isLabelled(ui, "floor 1, below");
  await click("0", [0, 3]);
  await ui.photograph("obstacles-on-floors");
  await click("0", [0]);
  await click("1", []);
});

test("in a dungeon, a drag keeps its height and a near miss snaps", { skip: !TEST_DATA }, async (t) => {
  const server = await serve(t, { flags: [`${TEST_DATA}/levels/obj/dungeon.obj`] });
  const { floors, window, bounds, cellSize } = await server.call("SceneService/GetGrid", { scene: "dungeon" });
  let first = 0;
  const tops = floors.counts.map((count) => {
    first += count;
    return count > 0 ? floors.heights[first - 1] : null;
  });
  const centre = (cell) => [
    bounds.x + ((cell % window.columns) + 0.5) * cellSize,
    bounds.y + (Math.floor(cell / window.columns) + 0.5) * cellSize,
  ];
  const ui = await ready(t, server);
  const { character } = await ui.state();
  const isEmpty = (cell, columns) =>
    [-2, -1, 0, 1, 2].every((row) => columns.every((column) => tops[cell + row * window.columns + column] === null));
  const isCorridor = (cell) =>
    [-4, 0, 4].every((row) => Math.abs(tops[cell + row * window.columns - 4] - tops[cell]) < 0.3);
  const edge = tops.findIndex(
    (top, cell) => top > character.y + 5 && isCorridor(cell) && isEmpty(cell, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]),
  );
  assert.ok(edge >= 0);
  await eventually(async () => {
    await ui.click(...centre(edge + 2));
    const { request, route } = (await ui.state()).answer;
    assert.ok(Math.abs(request.goal.y - tops[edge]) < 0.3);
    assert.equal(route.outcome, "OUTCOME_COMPLETE");
  });
  await ui.says("answer", /goal, by 0\.\d/);
  await ui.photograph("dungeon");
  // Thin ledges on the walls are nearer to these points than the corridors are.
  for (const [x, y, height] of [
    [13.8, -64, 15],
    [-6.5, -33, 10],
  ]) {
    const point = await ui.page.evaluate(
      async (at) => (await import("/ground.js")).pointAt((await import("/state.js")).state.grid, at),
      { x, y },
    );
    assert.ok(Math.abs(point.y - height) < 1, `${x}, ${y} is asked at ${point.y}`);
  }

  const { x, z } = (await ui.state()).character;
  await ui.drag(
    [x, z],
    centre(edge - 8),
    centre(edge - 1),
    centre(edge + 1),
    ...[3, 5, 7, 9].map((step) => centre(edge + step)),
  );
  await ui.says("answer", /Nothing below/);
  assert.ok(Math.abs((await ui.state()).answer.request.point.y - tops[edge] - 1) < 0.3);
});

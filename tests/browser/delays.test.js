// The inspector on a slow or a busy server. Calls are held and let go in a set order, so nothing here is timed.

import assert from "node:assert/strict";
import test from "node:test";
import { BLOCKED, eventually, GROUND, ready, serve } from "./harness.js";

const putTwo = (server, names) => {
  const variants = Object.fromEntries(names.map((name) => [name, { mask: { rows: ["....", "...."] } }]));
  return server.call("SceneService/PutScene", { scene: { name: "two", variants } });
};

/** Gives the calls as they come, and a way to let those and all later ones go. */
async function hold(ui, method) {
  let [calls, isHeld] = [[], true];
  await ui.page.route(`**/*/${method}`, (route) => (isHeld ? calls.push(route) : route.continue()));
  const release = () => {
    isHeld = false;
    return Promise.all(calls.splice(0).map((route) => route.continue()));
  };
  return { calls, release, hasCome: () => eventually(() => assert.ok(calls.length > 0)) };
}

for (const method of ["ListScenes", "GetGrid", "Route"]) {
  test(`the page catches up with an edit after a refused ${method}`, async (t) => {
    const server = await serve(t);
    const ui = await ready(t, server);
    await ui.click(600, 540);
    await ui.says("answer", /Neither end/);
    const refuse = (route) => route.fulfill({ status: 429, json: { code: "resource_exhausted", message: "busy" } });
    await ui.page.route(`**/*/${method}`, refuse);
    await server.block("playground", 600, 540, 30);
    await ui.says("live", /Behind/);
    await ui.page.unroute(`**/*/${method}`);
    await ui.says("answer", /goal, by/);
    await ui.says("figures", /Revision\s+2/);
    await ui.says("live", /Live/);
  });
}

test("saved strokes show, and more are saved, before the new picture comes", async (t) => {
  const ui = await ready(t, await serve(t));
  await ui.shows(505, 555, GROUND);
  await ui.tool("Brush");
  await hold(ui, "GetGrid");
  for (const [revision, x] of [505, 605].entries()) {
    await ui.click(x, 555);
    await ui.page.keyboard.press("Control+s");
    await ui.says("notice", new RegExp(`Saved as revision ${revision + 2}`));
    await ui.says("unsaved", /Nothing/);
    await ui.shows(505, 555, BLOCKED);
  }
});

test("saves of two variants take turns, and the edits of one that goes can be discarded", async (t) => {
  const server = await serve(t);
  await putTwo(server, ["a", "b"]);
  const ui = await ready(t, server, "#scene=two");
  const saves = await hold(ui, "RebuildGrid");
  await ui.tool("Rectangle");
  for (const variant of ["a", "b"]) {
    await ui.page.locator("#variant").selectOption(variant);
    await ui.click(5, 5);
    await ui.page.keyboard.press("Control+s");
  }
  await saves.release();
  await ui.says("notice", /Saved as revision 3/);

  await ui.click(15, 5);
  await putTwo(server, ["a"]);
  await ui.says("notice", /variant .b. is gone/);
  await ui.page.getByRole("button", { name: "Discard the edits" }).click();
  await ui.says("unsaved", /^Nothing to save\.$/);
});

test("a write during a stroke is a conflict, after undo and redo too, and it names its scene", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server);
  await ui.tool("Brush");
  const { x, y } = await ui.pixel(305, 505);
  await ui.page.mouse.move(x, y);
  await ui.page.mouse.down();
  await server.block("playground", 600, 540, 30);
  await ui.says("figures", /Revision\s+2/);
  await ui.page.mouse.up();
  const saves = await hold(ui, "RebuildGrid");
  for (const key of ["z", "y", "s"]) await ui.page.keyboard.press(`Control+${key}`);
  await saves.hasCome();
  await ui.page.locator("#scene").selectOption("island");
  await saves.release();
  await ui.says("notice", /someone else changed .playground./);
  await ui.page.locator("#scene").selectOption("playground");
  await ui.shows(305, 505, BLOCKED);
  await ui.page.keyboard.press("Control+s");
  await ui.says("notice", /Saved as revision 3/);
});

test("a route that comes after a change of variant is not walked", async (t) => {
  const server = await serve(t);
  await putTwo(server, ["a", "b"]);
  const ui = await ready(t, server, "#scene=two");
  const [{ character }, routes] = [await ui.state(), await hold(ui, "Route")];
  await ui.click(5, 5);
  await routes.hasCome();
  await ui.page.locator("#variant").selectOption("b");
  const last = ui.page.waitForResponse((response) => response.request().postData()?.includes("SMOOTHING_NONE"));
  await routes.release();
  await (await last).finished();
  await putTwo(server, ["a", "b", "c"]);
  await ui.says("figures", /Revision\s+2/);
  const after = await ui.state();
  assert.deepEqual([after.character, after.answer], [character, null]);
});

test("while edits keep coming, every part of a map gets its turn", async (t) => {
  const server = await serve(t);
  const variants = { default: { walkable: [{ rect: { x: 0, y: 0, width: 2048, height: 8 } }] } };
  await server.call("SceneService/PutScene", { scene: { name: "road", cellSize: 1, variants } });
  const ui = await ready(t, server, "#scene=road");
  for (const x of [100, 700, 1300, 1900]) await ui.shows(x, 4, GROUND);
  const [grids, fetched] = [await hold(ui, "GetGrid"), new Set()];
  const letThrough = async (isWanted, count) => {
    const wanted = () => grids.calls.filter((route) => isWanted(route.request().postDataJSON().window));
    await eventually(() => assert.equal(wanted().length, count));
    for (const route of wanted()) await grids.calls.splice(grids.calls.indexOf(route), 1)[0].continue();
  };
  // Only two of the four tiles come between one edit and the next.
  await server.block("road", 10, 4, 1);
  await letThrough(({ width }) => width < 1, 1);
  await letThrough(({ x }) => fetched.add(x), 2);
  await eventually(() => assert.equal(grids.calls.length, 2));
  await server.block("road", 20, 4, 1);
  await letThrough(({ width }) => width < 1, 1);
  await ui.says("figures", /Revision\s+3/);
  await letThrough(() => true, 2);
  await letThrough(({ x }) => fetched.add(x), 2);
  assert.equal(fetched.size, 4);
});

/** The next save reaches the server, and its answer does not come back. */
const loseAnswer = (ui) =>
  ui.page.route("**/*/RebuildGrid", (route) => route.fetch().then(() => route.abort()), { times: 1 });

test("a save whose answer is lost is not doubled, nor blamed on anyone", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server, "#scene=room");
  const blocked = async () =>
    (await server.call("SceneService/GetScene", { scene: "room" })).scene.variants.default.blocked;
  await ui.tool("Rectangle");
  await ui.drag([130, 500], [230, 540]);
  await loseAnswer(ui);
  await ui.save(/Cannot save .room.: the server cannot be reached/);
  await ui.says("unsaved", /got no answer/);
  await ui.page.keyboard.press("Control+z");
  await ui.tool("Shapes");
  await ui.says("items", /block 1.1 . blocked shape, new/);
  assert.ok(await ui.page.locator("#delete-item").isDisabled());
  await ui.tool("Rectangle");
  await ui.drag([600, 400], [620, 420]);
  await ui.save(/^Saved as revision 3\.$/);
  assert.equal((await blocked()).length, 5);

  await ui.tool("Shapes");
  await ui.says("items", /table/);
  await ui.click(370, 480);
  await ui.button("Delete");
  await loseAnswer(ui);
  await ui.save(/Cannot save/);
  await ui.save(/^Saved as revision 4\.$/);
  assert.equal((await blocked()).length, 4);
});

test("a save that never arrived is still a conflict with someone else's", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server);
  await ui.tool("Brush");
  await ui.click(305, 505);
  await ui.page.route("**/*/RebuildGrid", (route) => route.abort(), { times: 1 });
  await ui.save(/Cannot save/);
  await server.block("playground", 600, 540, 30);
  await ui.save(/someone else/);
  await loseAnswer(ui);
  await ui.save(/Cannot save/);
  await ui.save(/^Saved as revision 3\.$/);
  assert.equal(await server.isWalkable("playground", 305, 505), false);
});

test("someone else's shape of the same name is not taken for a save that was lost", async (t) => {
  const server = await serve(t);
  const [one, other] = [await ready(t, server, "#scene=room"), await ready(t, server, "#scene=room")];
  for (const [ui, x] of [
    [one, 130],
    [other, 600],
  ]) {
    await ui.tool("Rectangle");
    await ui.drag([x, 400], [x + 60, 560]);
  }
  await one.page.route("**/*/RebuildGrid", (route) => route.abort(), { times: 1 });
  await one.save(/Cannot save/);
  await other.save();
  await one.save(/someone else/);
  await one.save();
  assert.equal(await server.isWalkable("room", 160, 540), false);
});

test("an explanation that did not come is asked for again", async (t) => {
  const ui = await ready(t, await serve(t), "#scene=island");
  let refusals = 0;
  await ui.page.route("**/*/Route", (route) =>
    route.request().postDataJSON().explain && refusals++ === 0 ? route.abort() : route.continue(),
  );
  await ui.click(25, 85);
  await ui.says("answer", /Blocker 1/);
  assert.ok(refusals > 1);
});

test("a server that hangs times out in words, and the notice clears when it is back", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server);
  await ui.tool("Brush");
  await ui.click(305, 505);
  server.child.kill("SIGSTOP");
  await ui.page.keyboard.press("Control+s");
  await ui.says("unsaved", /Saving/);
  await ui.says("live", /Not answering/);
  await ui.says("notice", /Cannot save .playground.: the server gave no answer in 8 seconds/);
  await ui.photograph("hung");
  server.child.kill("SIGCONT");
  await ui.says("live", /Live/);
  await ui.hasNoNotice();
  await ui.save(/^Saved as revision 2\.$/);
});

test("a failed query's notice clears with its cause", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server);
  await server.stop();
  await ui.click(600, 540);
  await ui.says("notice", /Cannot find a route/);
  const again = await serve(t, { listen: new URL(server.url).host });
  await ui.hasNoNotice();

  await again.block("playground", 400, 300, 900);
  await ui.says("figures", /0 cells/);
  await ui.tool("Range");
  await ui.click(600, 540);
  await ui.says("notice", /Cannot find the range/);
  await again.call("SceneService/RebuildGrid", { scene: "playground", area: { mask: { rows: [".."] } } });
  await ui.hasNoNotice();
});

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";
import { BINARY, BLOCKED, eventually, GROUND, inspect, serve } from "./harness.js";

test("strokes and rectangles are undone, redone and saved, and the file is downloaded", async (t) => {
  const server = await serve(t);
  const ui = await inspect(t, server);
  await ui.isReady();
  await ui.tool("Brush");
  await ui.drag([305, 465], [305, 595]);
  await ui.drag([505, 555]);
  await ui.says("unsaved", /2 unsaved edits/);
  await ui.page.keyboard.press("Control+z");
  await ui.shows(505, 555, GROUND);
  await ui.tool("Rectangle");
  await ui.page.getByLabel("Draw").selectOption("Walkable");
  await ui.drag([105, 335], [135, 205]);
  await ui.page.getByRole("button", { name: "Undo" }).click();
  await ui.page.getByRole("button", { name: "Redo" }).click();
  await ui.shows(125, 255, GROUND);
  await ui.photograph("paint");
  assert.ok(await server.isWalkable("playground", 305, 525));

  await ui.page.getByRole("button", { name: "Save" }).click();
  await ui.says("notice", /Saved as revision 2\./);
  const expected = [
    [285, 525, true],
    [295, 525, false],
    [315, 525, false],
    [325, 525, true],
    [505, 555, true],
    [135, 205, true],
    [145, 205, false],
    [135, 195, false],
  ];
  for (const [x, y, isWalkable] of expected)
    assert.equal(await server.isWalkable("playground", x, y), isWalkable, `${x}, ${y}`);
  await ui.says("unsaved", /Nothing/);

  const [download] = await Promise.all([
    ui.page.waitForEvent("download"),
    ui.page.getByRole("button", { name: "Download" }).click(),
  ]);
  const file = `target/screenshots/${download.suggestedFilename()}`;
  await download.saveAs(file);
  const before = await server.call("SceneService/GetScene", { scene: "playground" });
  await server.call("SceneService/DeleteScene", { scene: "playground" });
  execFileSync(BINARY, ["push", "--server", server.url.slice(0, -1), file]);
  assert.deepEqual((await server.call("SceneService/GetScene", { scene: "playground" })).scene, before.scene);
});

test("paint lands on the right cells of a grid that does not start at zero", async (t) => {
  const server = await serve(t);
  const mask = { rows: ["....", ".~..", "...."], legend: { "~": "mud" }, column: -7, row: 20 };
  await server.call("SceneService/PutScene", {
    scene: { name: "shifted", cellSize: 0.1, variants: { default: { mask } } },
  });
  const ui = await inspect(t, server, { hash: "#scene=shifted" });
  await ui.isReady();
  await ui.tool("Rectangle");
  await ui.page.getByLabel("Draw").selectOption("mud");
  await ui.drag([-0.45, 2.15], [-0.29, 2.25]);
  await ui.page.keyboard.press("Control+s");
  await ui.says("notice", /Saved/);
  const { terrain, terrainNames } = await server.call("SceneService/GetGrid", { scene: "shifted", withTerrain: true });
  assert.equal([...Buffer.from(terrain, "base64")].map((number) => terrainNames[number][0]).join(""), "gggggmmmggmm");
});

test("rectangles on walk boxes become shapes", async (t) => {
  const server = await serve(t);
  const ui = await inspect(t, server, { hash: "#scene=room" });
  await ui.isReady();
  assert.ok((await ui.state()).character.y > 360, "it starts on the floor, not on the closed balcony");
  await ui.tool("Rectangle");
  await ui.drag([130, 500], [230, 540]);
  await ui.page.getByLabel("Draw").selectOption("Walkable");
  await ui.drag([150, 510], [210, 530]);
  await ui.says("unsaved", /2 unsaved/);
  await ui.shows(180, 520, BLOCKED);
  await ui.page.keyboard.press("Control+s");
  await ui.says("notice", /Saved/);
  assert.deepEqual(
    [await server.isWalkable("room", 135, 505), await server.isWalkable("room", 125, 505)],
    [false, true],
  );
  await ui.tool("Walk");
  const { x, y } = (await ui.state()).character;
  await ui.drag([x, y], [680, 560]);
  await ui.click(140, 165);
  await ui.standsAt(140, 165);
  await ui.photograph("walk-boxes");
});

test("a conflict keeps the strokes, and saving again keeps both people's work", async (t) => {
  const server = await serve(t);
  const ui = await inspect(t, server);
  await ui.isReady();
  await ui.tool("Brush");
  await ui.drag([305, 505], [355, 555]);
  await server.block("playground", 600, 540, 30);
  await ui.says("unsaved", /has changed since/);
  await ui.page.getByRole("button", { name: "Save" }).click();
  await ui.says("notice", /someone else changed/);
  await ui.says("unsaved", /^1 unsaved edit\.$/);
  await ui.shows(335, 535, BLOCKED);
  await ui.photograph("conflict");
  assert.ok(await server.isWalkable("playground", 335, 535));

  await ui.page.locator("#scene").selectOption("pool");
  await ui.says("unsaved", /1 unsaved in playground, default\./);
  await ui.page.locator("#scene").selectOption("playground");
  await ui.isReady();
  await ui.page.getByRole("button", { name: "Save" }).click();
  await ui.says("notice", /Saved as revision 3/);
  assert.deepEqual(
    [await server.isWalkable("playground", 335, 535), await server.isWalkable("playground", 600, 540)],
    [false, false],
  );
});

test("saving one variant is no conflict for another, and edits of a deleted scene are named", async (t) => {
  const server = await serve(t);
  const variant = { mask: { rows: ["....", "...."] } };
  await server.call("SceneService/PutScene", { scene: { name: "two", variants: { a: variant, b: variant } } });
  const ui = await inspect(t, server, { hash: "#scene=two&profile=giant" });
  await ui.says("notice", /no profile .giant./);
  await ui.isReady();
  await ui.tool("Rectangle");
  await ui.click(5, 5);
  await ui.page.locator("#variant").selectOption("b");
  await ui.click(15, 5);
  for (const [revision, next] of [
    [2, "a"],
    [3, "b"],
  ]) {
    await ui.page.getByRole("button", { name: "Save" }).click();
    await ui.says("notice", new RegExp(`Saved as revision ${revision}`));
    await ui.page.locator("#variant").selectOption(next);
  }
  await ui.click(25, 5);
  await server.call("SceneService/DeleteScene", { scene: "two" });
  await ui.says("empty", /no scene/);
  await ui.page.getByRole("button", { name: "Save" }).click();
  await ui.says("notice", /Not saved. There is no scene .two./);
  await ui.page.locator("#scene").selectOption("pool");
  await ui.says("unsaved", /1 unsaved in two, b, which is gone/);
});

test("an edit outlives a change to larger cells", async (t) => {
  const server = await serve(t);
  const variants = { default: { walkable: [{ rect: { x: 0, y: 0, width: 200, height: 200 } }] } };
  const put = (cellSize) => server.call("SceneService/PutScene", { scene: { name: "field", cellSize, variants } });
  await put(10);
  const ui = await inspect(t, server, { hash: "#scene=field" });
  await ui.isReady();
  await ui.tool("Rectangle");
  await ui.click(55, 55);
  await put(50);
  for (const outcome of [/someone else/, /Saved/]) {
    await ui.page.getByRole("button", { name: "Save" }).click();
    await ui.says("notice", outcome);
  }
  assert.deepEqual([await server.isWalkable("field", 75, 75), await server.isWalkable("field", 45, 75)], [false, true]);
});

test("it follows edits, deletions and a restart", async (t) => {
  const server = await serve(t);
  const ui = await inspect(t, server);
  await ui.says("live", /Live/);
  await ui.shows(605, 545, GROUND);
  await server.block("playground", 600, 540, 30);
  await ui.shows(605, 545, BLOCKED);
  await ui.says("figures", /Revision\s+2/);
  await server.call("SceneService/DeleteScene", { scene: "playground" });
  await ui.says("empty", /no scene .playground./);

  await server.stop();
  await ui.says("live", /Not connected/);
  await serve(t, { listen: new URL(server.url).host });
  await ui.says("live", /Live/);
  await ui.shows(605, 545, GROUND);
});

test("names that are markup stay text, in the page and in copied commands", async (t) => {
  const [server, name] = [await serve(t, { flags: [] }), `<img src=x onerror="alert('x')"><b>$(exit 1)`];
  const ui = await inspect(t, server);
  await ui.says("empty", /no scenes yet/);
  const [rect, far] = [
    { x: 0, y: 0, width: 100, height: 100 },
    { x: 900, y: 0 },
  ];
  const area = {
    walkable: [{ rect, terrain: name }],
    blocked: [{ rect, when: name }],
    links: [{ name, entry: { x: 5, y: 5 }, exit: far }],
  };
  await server.call("SceneService/PutScene", { scene: { name, variants: { [name]: area }, profiles: { [name]: {} } } });
  await ui.isReady();
  await ui.click(15, 85);
  await ui.standsAt(15, 85);
  await ui.tool("Brush");
  for (const id of ["scene", "variant", "profile", "flags", "legend", "material"])
    assert.ok((await ui.page.locator(`#${id}`).textContent()).includes(name), id);
  await ui.says("warnings", /<img src=x/);
  assert.equal(await ui.page.locator("b, img[src=x]").count(), 0);
  await ui.page.getByRole("button", { name: "Copy curl" }).click();
  const answer = execFileSync("sh", ["-c", await ui.page.locator("#command").inputValue()], {
    stdio: "pipe",
    env: { PATH: process.env.PATH },
  });
  assert.equal(JSON.parse(answer).outcome, "OUTCOME_COMPLETE");
  await ui.photograph("markup");
});

test("it asks for a token to read, and for a better one to save", async (t) => {
  const server = await serve(t, { env: { FOOTPATH_READ_TOKEN: "reader", FOOTPATH_WRITE_TOKEN: "writer" } });
  const ui = await inspect(t, server);
  const enter = async (reason, token) => {
    await ui.says("token-reason", reason);
    await ui.page.locator("#token").fill(token);
    await ui.page.keyboard.press("Enter");
  };
  await enter(/needs a token/, "wrong");
  await ui.says("token-reason", /did not take/);
  await ui.photograph("token");
  await enter(/did not take/, "reader");
  await ui.isReady();
  await ui.says("live", /Live/);
  await ui.tool("Brush");
  await ui.click(305, 505);
  await ui.page.keyboard.press("Control+s");
  await ui.page.getByRole("button", { name: "Cancel" }).click();
  await ui.says("notice", /Cannot save .playground.: this token may read but not write. Your edits are kept/);
  await ui.page.keyboard.press("Control+s");
  await enter(/only read/, "writer");
  await eventually(async () => assert.equal(await server.isWalkable("playground", 305, 505), false));
  await ui.page.getByRole("button", { name: "Copy curl" }).click();
  assert.doesNotMatch(await ui.page.locator("#command").inputValue(), /writer/);
});

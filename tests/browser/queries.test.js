import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import test from "node:test";
import { BLOCKED, eventually, GROUND, inspect, ready, serve, TEST_DATA } from "./harness.js";

test("a click walks the character round the slide, and the query can be copied and run", async (t) => {
  const server = await serve(t);
  const ui = await inspect(t, server, {
    reducedMotion: "no-preference",
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await ui.isReady();
  await ui.shows(105, 555, GROUND);
  await ui.shows(405, 405, BLOCKED);
  await ui.click(115, 355);
  await ui.standsAt(115, 355);
  await ui.click(690, 290);
  await ui.standsAt(685, 335);
  await ui.says("answer", /Complete[\s\S]*goal, by 45[\s\S]*on the grid[\s\S]*[\d.]+ ms; [\d.]+ ms round trip/);
  await ui.photograph("walk");
  for (const tool of ["curl", "grpcurl"]) {
    await ui.page.getByRole("button", { name: `Copy ${tool}` }).click();
    const command = await ui.page.evaluate(() => navigator.clipboard.readText());
    assert.ok(command.startsWith(`${tool} `));
    const route = JSON.parse(execSync(command, { stdio: "pipe", env: { PATH: process.env.PATH } }));
    await ui.says("answer", new RegExp(`Cost\\s+${route.cost},[\\s\\S]*Waypoints\\s+${route.waypoints.length},`));
  }
});

test("a dragged character falls to the ground", async (t) => {
  const ui = await inspect(t, await serve(t));
  await ui.isReady();
  const { x, y } = (await ui.state()).character;
  await ui.drag([x, y], [300, 200], [150, 100]);
  await ui.standsAt(150, 335);
  await ui.says("answer", /straight below[\s\S]*Falls\s+23[45]/);
  await ui.photograph("drop");
});

test("flags, profiles, obstacles and overlays change what is shown and asked", async (t) => {
  const ui = await inspect(t, await serve(t), { hash: "#scene=island" });
  await ui.isReady();
  await ui.shows(45, 65, [181, 220, 234]);
  const { x, y } = (await ui.state()).character;
  await ui.drag([x, y], [25, 85]);
  await ui.says("answer", /Lands/);
  await ui.click(215, 45);
  await ui.says("answer", /Partial/);
  // The route is drawn over the middle of the gate.
  await ui.shows(115, 31.5, BLOCKED);
  await ui.page.getByLabel("gate_open").check();
  await ui.says("answer", /Complete/);
  await ui.shows(115, 31.5, GROUND);
  await ui.click(215, 45);
  await ui.standsAt(215, 45);
  await ui.says("answer", /Complete/);
  await ui.photograph("terrain");

  await ui.page.getByLabel("Islands").check();
  await ui.shows(225, 25, [201, 168, 106]);
  await ui.tool("Obstacle");
  await ui.click(115, 35);
  await ui.says("figures", /4 islands/);
  await ui.tool("Walk");
  await ui.click(25, 85);
  await ui.says("answer", /Partial/);
  await ui.photograph("islands");
  await ui.page.getByRole("button", { name: "Clear" }).click();
  await ui.says("figures", /3 islands/);
  await ui.page.getByLabel("Islands").uncheck();
  await ui.page.locator("#profile").selectOption("boat");
  await ui.shows(5, 55, [69, 140, 214]);
});

test("surfaces are shown and walked floor by floor", async (t) => {
  const ui = await inspect(t, await serve(t), { hash: "#scene=courtyard" });
  await ui.isReady();
  await ui.shows(2.1, 0.6, [230, 220, 160]);
  await ui.click(-2, -8);
  await ui.click(-2, 0);
  await ui.standsAt(-2, 3, 0);
  await ui.photograph("surfaces");
  await ui.page.locator("#floor").selectOption("1");
  await ui.shows(2.1, 0.6, [59, 110, 165]);
  await ui.click(1, 0);
  await ui.standsAt(1, 0, 0);
});

test("a part of the map that did not come is fetched again", async (t) => {
  const ui = await inspect(t, await serve(t), { hash: "#scene=island" });
  await ui.shows(45, 65, [181, 220, 234]);
  await ui.page.route("**/*GetGrid", (route) => route.abort(), { times: 1 });
  await ui.page.getByLabel("Islands").check();
  await ui.shows(45, 65, GROUND);
});

test("a background image shows through the ground", async (t) => {
  const ui = await inspect(t, await serve(t));
  await ui.isReady();
  const dropFile = (isImage) =>
    ui.page.evaluate(async (isImage) => {
      const [canvas, dataTransfer] = [new OffscreenCanvas(8, 6), new DataTransfer()];
      Object.assign(canvas.getContext("2d"), { fillStyle: "#c00000" }).fillRect(0, 0, 8, 6);
      dataTransfer.items.add(new File([isImage ? await canvas.convertToBlob() : "words"], "art.png"));
      document.querySelector("canvas").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }, isImage);
  await dropFile(false);
  await ui.says("notice", /art.png: the background must be an image/);
  await dropFile(true);
  await ui.page.getByRole("checkbox", { name: "Blocked" }).uncheck();
  await ui.shows(405, 105, [192, 0, 0]);
  const [red, green] = await ui.colour(105, 555);
  assert.ok(red > GROUND[0] && green > 0);
});

test("a map of several tiles, with y up, is whole and the right way up at any zoom", async (t) => {
  const server = await serve(t);
  const rect = (x, y, width, height) => ({ rect: { x, y, width, height } });
  const area = { walkable: [rect(-24, 0, 1024, 1024)], blocked: [rect(700, 900, 200, 50), rect(487, 511, 2, 2)] };
  await server.call("SceneService/PutScene", {
    scene: { name: "large", cellSize: 1, up: "y", variants: { default: area } },
  });
  const ui = await inspect(t, server, { hash: "#scene=large" });
  await ui.isReady();
  await ui.shows(800, 925, BLOCKED);
  for (const at of [
    [0, 100],
    [800, 100],
    [0, 925],
    [800, 610],
  ])
    await ui.shows(...at, GROUND);
  assert.ok((await ui.pixel(0, 1000)).y < (await ui.pixel(0, 0)).y);

  const middle = await ui.pixel(488, 500);
  await ui.page.mouse.move(middle.x, middle.y);
  await ui.page.mouse.wheel(0, -1700);
  await eventually(async () => assert.ok((await ui.pixel(489, 500)).x - (await ui.pixel(488, 500)).x > 10));
  await ui.drag([475, 495], [470, 490]);
  await ui.shows(487.5, 512.5, BLOCKED);
  await ui.shows(489.5, 512.5, GROUND);
});

test("it works by keyboard alone", async (t) => {
  const server = await serve(t);
  const ui = await inspect(t, server);
  await ui.isReady();
  const [{ x, y }, press] = [
    (await ui.state()).character,
    async (...keys) => {
      for (const key of keys) await ui.page.keyboard.press(key);
    },
  ];
  while (await ui.page.evaluate(() => document.activeElement.id !== "map")) await press("Tab");
  await press("Shift+ArrowDown", "ArrowLeft", "Enter");
  await ui.standsAt(x - 10, y + 80);
  await press("4", "ArrowRight", "Enter", "ArrowRight", "ArrowUp", "Enter", "Control+s");
  await ui.says("notice", /Saved/);
  assert.deepEqual(
    [await server.isWalkable("playground", x + 10, y + 70), await server.isWalkable("playground", x + 20, y + 70)],
    [false, true],
  );
});

test("it works by touch on a phone", async (t) => {
  const ui = await inspect(t, await serve(t), {
    viewport: { width: 390, height: 800 },
    hasTouch: true,
    isMobile: true,
    deviceScaleFactor: 2,
  });
  await ui.isReady();
  const goal = await ui.pixel(115, 355);
  await ui.page.touchscreen.tap(goal.x, goal.y);
  await ui.standsAt(115, 355);
  await ui.photograph("phone");
  assert.equal(await ui.page.evaluate(() => document.documentElement.scrollWidth), 390);

  await ui.tool("Brush");
  const session = await ui.page.context().newCDPSession(ui.page);
  const touch = (type, ...xs) =>
    session.send("Input.dispatchTouchEvent", { type, touchPoints: xs.map((x, id) => ({ x, y: 400, id })) });
  const width = async () => (await ui.pixel(800, 0)).x - (await ui.pixel(0, 0)).x;
  const before = await width();
  for (const step of [["touchStart", 150], ["touchStart", 150, 250], ["touchMove", 100, 300], ["touchEnd"]])
    await touch(...step);
  await eventually(async () => assert.ok(Math.abs((await width()) / before - 2) < 0.05));
  await ui.says("unsaved", /Nothing/);
  for (const step of [["touchStart", 150], ["touchMove", 200], ["touchEnd"]]) await touch(...step);
  await ui.says("unsaved", /1 unsaved edit/);
});

test("another profile or variant is asked for the same ends", async (t) => {
  const server = await serve(t);
  const { scene } = await server.call("SceneService/GetScene", { scene: "island" });
  scene.variants.open = { ...scene.variants.default, blocked: [] };
  await server.call("SceneService/PutScene", { scene });
  const ui = await ready(t, server, "#scene=island");
  const { x, y } = (await ui.state()).character;
  await ui.drag([x, y], [25, 85]);
  await ui.standsAt(25, 85);
  await ui.click(145, 85);
  await ui.says("answer", /Partial[\s\S]*Starts at\s+25, 85/);
  await ui.page.locator("#profile").selectOption("jumper");
  await ui.page.locator("#variant").selectOption("open");
  await ui.says("answer", /Complete[\s\S]*Starts at\s+25, 85\s+Ends at\s+145, 85/);
  await ui.button("Copy curl");
  assert.match(await ui.page.locator("#command").inputValue(), /"variant":"open","profile":"jumper".*Route/);
});

test("the keyboard's cursor begins on the character in each scene", async (t) => {
  const ui = await ready(t, await serve(t));
  await ui.page.locator("#map").press("Shift+ArrowRight");
  await ui.page.locator("#scene").selectOption("courtyard");
  await ui.says("figures", /floors/);
  await ui.isReady();
  await ui.page.locator("#map").press("ArrowRight");
  const { cursor, character } = await ui.state();
  assert.deepEqual(cursor, { x: character.x + 0.25, y: character.z });
});

test("only the mainland has its colour", { skip: !TEST_DATA }, async (t) => {
  const server = await serve(t, { flags: [`${TEST_DATA}/movingai/Aurora.map`] });
  const { islands, walkable, summary, cellSize } = await server.call("SceneService/GetGrid", {
    scene: "Aurora",
    withIslands: true,
  });
  const [bits, byNumber] = [Buffer.from(walkable, "base64"), new Map()];
  for (let [cell, spot] = [0, 0]; spot < islands.length; cell++) {
    if (!((bits[cell >> 3] >> (cell & 7)) & 1)) continue;
    const island = byNumber.get(islands[spot]) ?? { cell, size: 0 };
    island.size++;
    byNumber.set(islands[spot++], island);
  }
  const cells = [...byNumber.values()].sort((a, b) => b.size - a.size).map(({ cell }) => cell);
  const ui = await ready(t, server, "", { viewport: { width: 2500, height: 1900 } });
  for (const name of ["Islands", "Cells"]) await ui.page.getByRole("checkbox", { name }).click();
  await eventually(async () => {
    for (const [rank, cell] of cells.entries()) {
      const [column, row] = [cell % summary.columns, Math.floor(cell / summary.columns)];
      const colour = await ui.colour((column + 0.5) * cellSize, (row + 0.5) * cellSize);
      assert.equal(String(colour) === String(GROUND), rank === 0, `island ${rank} is ${colour}`);
    }
  });
  assert.ok(cells.length > 100);
});

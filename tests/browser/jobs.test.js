// A designer's main jobs, from start to end. These also run in Firefox.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { BINARY, BLOCKED, eventually, GROUND, newFolder, ready, serve } from "./harness.js";

const areaOf = async (server, scene) => (await server.call("SceneService/GetScene", { scene })).scene.variants.default;

async function routeAcrossIsland(ui) {
  const { x, y } = (await ui.state()).character;
  await ui.drag([x, y], [25, 85]);
  await ui.standsAt(25, 85);
  await ui.click(215, 45);
}

test("the blockers are told and marked, and go as they are undone", async (t) => {
  const ui = await ready(t, await serve(t), "#scene=island");
  await ui.tool("Obstacle");
  await ui.page.getByRole("slider", { name: "Size" }).fill("1");
  await ui.click(125, 35);
  await ui.tool("Walk");
  await routeAcrossIsland(ui);
  await ui.says("answer", /Partial[\s\S]*Blocker 1\s+.*gate_open[\s\S]*Blocker 2\s+.*obstacle/);
  const { at } = (await ui.state()).answer.route.blockers[0];
  await ui.shows(at.x - 1.7, at.y, [255, 123, 114]);
  await ui.photograph("blockers");
  await ui.button("Clear");
  await ui.says("answer", /Blocker 1\s+.*gate_open.*\s+Starts at/);
  await ui.page.getByLabel("gate_open").check();
  await ui.says("answer", /Complete\s+Starts at/);
});

test("a range shows its cells and follows its options", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server, "#scene=island");
  await ui.tool("Range");
  await ui.click(85, 35);
  await ui.says("answer", /Source\s+8[45]/);
  await ui.photograph("range");
  await ui.enter("Most cost", "10");
  await ui.says("answer", /Reaches\s+5 cells\s+Dearest\s+10\s/);
  await ui.shows(62, 32, GROUND);
  const [red, green] = await ui.colour(72, 32);
  assert.ok(red > green + 50);
  // The arrow of this cell lies along its row, toward the source.
  assert.notDeepEqual(await ui.colour(75, 35), await ui.colour(75, 33.5));
  await ui.enter("Most cost", "");
  await ui.says("answer", /Reaches\s+80 cells/);
  await ui.page.getByLabel("gate_open").check();
  await ui.says("answer", /Reaches\s+123 cells/);
});

test("two squads are placed, ordered past each other, and come to rest", async (t) => {
  const ui = await ready(t, await serve(t), "#scene=playground");
  await ui.tool("Crowd");
  await ui.says("answer", /pass through each other/);
  await ui.page.locator("#profile").selectOption("unit");
  await ui.says("answer", /Radius\s+8/);
  for (const [x, count] of [
    [150, 12],
    [600, 24],
  ]) {
    await ui.click(x, 520);
    await ui.says("answer", new RegExp(`Agents\\s+${count}`));
  }
  await ui.page.locator("#crowd-mode").selectOption("order");
  await ui.enter("Speed", "200");
  await ui.drag([20, 350], [350, 598]);
  await ui.says("answer", /24, with 12 selected/);
  await ui.click(620, 520);
  await ui.drag([480, 350], [790, 598]);
  await ui.page.locator("#pause").click();
  await ui.photograph("crowd");
  await ui.page.locator("#pause").click();
  const squads = async () => (await ui.state()).crowd.map(({ agent, isSelected }) => ({ ...agent.at, isSelected }));
  await ui.click(150, 520);
  await ui.says("answer", /Arrived\s+24/);
  const agents = await squads();
  for (const [index, { x, y, isSelected }] of agents.entries()) {
    assert.ok(Math.hypot(x - (isSelected ? 150 : 620), y - 520) < 110);
    for (const other of agents.slice(0, index)) assert.ok(Math.hypot(x - other.x, y - other.y) > 14);
  }
  assert.ok(agents.slice(12).every(({ x }) => x < 300));
  await ui.button("Remove all");
  await ui.says("answer", /Agents\s+0/);
});

test("a block that hides what is drawn is reported, and can be renamed and deleted", async (t) => {
  const server = await serve(t);
  const [ui, before] = [await ready(t, server, "#scene=room"), await areaOf(server, "room")];
  await ui.tool("Rectangle");
  await ui.drag([130, 500], [230, 540]);
  await ui.save();
  await ui.shows(180, 520, BLOCKED);
  await eventually(async () =>
    assert.equal(
      (await ui.state()).grid.summary.boxes,
      (await server.call("SceneService/GetGrid", { scene: "room" })).summary.boxes,
    ),
  );
  await ui.page.getByLabel("Draw").selectOption("Walkable");
  await ui.drag([150, 510], [210, 530]);
  await ui.save(/the ground is as it was. If a blocked shape/);

  await ui.tool("Shapes");
  await ui.says(
    "items",
    /floor . walkable shape[\s\S]*ground 2.2[\s\S]*door . blocked shape, unless door_open[\s\S]*ladder . link/,
  );
  await ui.click(180, 520);
  await ui.page.keyboard.press("Delete");
  await ui.click(180, 520);
  await ui.button("Delete");
  await ui.page.locator("#items").selectOption({ index: 0 });
  await ui.enter("Name", "hall 1");
  await ui.says("items", /hall 1 . walkable shape, renamed[\s\S]*block 1.1 . blocked shape, deleted/);
  await ui.photograph("shapes");
  await ui.save();
  before.walkable[0].name = "hall 1";
  assert.deepEqual(await areaOf(server, "room"), before);
});

test("a new scene is traced from a picture, with polygons and a link", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server);
  const art =
    '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300"><path fill="#c00000" d="M0 0h400v300H0z"/></svg>';
  const file = join(newFolder(), "room.svg");
  writeFileSync(file, art);
  await ui.page.locator("#scene-image").setInputFiles(file);
  await ui.button("Create");
  await ui.says("scene-fault", /of that name already/);
  await ui.photograph("new-scene");
  await ui.page.getByLabel("Call it").fill("cave");
  await ui.button("Create");
  await ui.says("hint", /each corner/);
  const draw = async (...corners) => {
    for (const corner of [...corners, corners[0]]) await ui.click(...corner);
  };
  await draw([20, 120], [150, 280], [150, 120], [20, 280]);
  await ui.says("notice", /must not cross itself/);
  await draw([20, 120], [150, 120], [150, 280], [20, 280]);
  await ui.click(200, 150);
  await ui.page.keyboard.press("Control+z");
  await draw([250, 120], [380, 200], [250, 280]);
  await ui.tool("Link");
  await ui.page.getByLabel("Two-way").uncheck();
  await ui.click(140, 200);
  await ui.click(260, 200);
  // The art shows through unsaved shapes just as it does through the ground.
  const blend = async () =>
    (await ui.colour(50, 250)).forEach((part, index) => {
      assert.ok(Math.abs(part - (0.55 * GROUND[index] + 0.45 * [192, 0, 0][index])) < 2);
    });
  await eventually(blend);
  await ui.photograph("tracing");
  await ui.save();
  const [west, east] = [
    { x: 30, y: 130 },
    { x: 300, y: 200 },
  ];
  const outcome = async (start, goal) =>
    (await server.call("NavigationService/Route", { scene: "cave", start, goal })).outcome;
  assert.deepEqual([await outcome(west, east), await outcome(east, west)], ["OUTCOME_COMPLETE", "OUTCOME_PARTIAL"]);
  await ui.isReady();

  await ui.page.locator("#scene").selectOption("playground");
  await ui.shows(105, 555, GROUND);
  await ui.page.locator("#scene").selectOption("cave");
  await eventually(blend);
});

test("paint is saved, and a discarded draft comes back", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server);
  await ui.tool("Brush");
  await ui.drag([305, 465], [305, 595]);
  await ui.click(505, 555);
  await ui.button("Discard");
  await ui.shows(505, 555, GROUND);
  await ui.button("Undo");
  await ui.says("unsaved", /2 unsaved edits/);
  await ui.save();
  assert.equal(await server.isWalkable("playground", 505, 555), false);
  await ui.click(505, 555);
  await ui.save(/Nothing was saved/);
});

test("a case is exported, replayed, and opened on a server whose scene differs", async (t) => {
  const ui = await ready(t, await serve(t), "#scene=island&profile=jumper");
  await ui.page.getByLabel("gate_open").check();
  await ui.tool("Obstacle");
  await ui.click(125, 35);
  await ui.tool("Walk");
  await routeAcrossIsland(ui);
  await ui.says("answer", /Blocker 1\s+.*obstacle/);
  const [file, { route }] = [await ui.download("Export case"), (await ui.state()).answer];
  assert.match(file, /island\.case\.json$/);
  const replayed = JSON.parse(execFileSync(BINARY, ["replay", "--json", file]));
  assert.deepEqual([replayed.waypoints, replayed.blockers], [route.waypoints, route.blockers]);

  const server = await serve(t);
  await server.block("island", 55, 35, 30);
  const other = await ready(t, server);
  for (const _ of [1, 2]) {
    await other.page.locator("#scene").selectOption("pool");
    await other.page.locator("#case").setInputFiles(file);
    await other.says("answer", /Blocker 1\s+.*obstacle/);
    const { scene, answer } = await other.state();
    assert.match(scene, /^island \(case \w+\)$/);
    assert.deepEqual(answer.route.waypoints, route.waypoints);
  }
  assert.equal((await server.call("SceneService/GetScene", { scene: "island" })).revision, 2);

  const { scene } = JSON.parse(readFileSync(file));
  const open = async (contents, id, expected) => {
    writeFileSync(
      file,
      JSON.stringify({ ...contents, request: contents.request && { scene: "island", ...contents.request } }),
    );
    await other.page.locator("#case").setInputFiles(file);
    await other.says(id, expected);
  };
  const [start, goal] = [
    { x: 25, y: 35 },
    { x: 145, y: 35 },
  ];
  const world = { obstacles: [{ rect: { x: 60, y: 10, width: 10, height: 80 }, id: "fence" }] };
  await open(
    { scene, method: "Route", request: { start, goal, world, require_complete: true } },
    "answer",
    /Unreachable[\s\S]*fence/,
  );
  await open({ scene, method: "Raycast", request: { start, target: goal } }, "answer", /"clear":false.*gate_open/);
  await open({ scene, method: "Route", request: { start, goal, profile: "giant" } }, "notice", /no profile .giant./);
  await open({ scene, method: "Route", request: { start, goals: [goal] } }, "answer", /Partial[\s\S]*gate_open/);
  await open(
    { scene, method: "Route", request: { start, goal: { x: 85, y: 35 }, max_cost: 3 } },
    "answer",
    /Unreachable\s+Why\s+Every route costs more/,
  );
  const hall = { name: "island", variants: { default: { mask: { rows: [".#."] } } } };
  await open({ scene: hall, method: "Steer", request: { seconds: 0.1, agents: [{}] } }, "notice", /agents\[0\].at/);
  await open({ scene, method: "Route", request: { scene: "pool" } }, "notice", /must name its scene/);
  const { scenes } = await server.call("SceneService/ListScenes", {});
  assert.equal(scenes.filter(({ name }) => name.includes("(case")).length, 1);
  await open(scene, "notice", /a case is an object with a named scene, a method and a request/);
});

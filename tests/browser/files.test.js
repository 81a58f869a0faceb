// What the inspector says of a scene's file, and how it edits what a file holds.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import test from "node:test";
import { BINARY, newFolder, ready, serve } from "./harness.js";

function copyOf(name) {
  const [folder, text] = [newFolder(), readFileSync(`scenes/${name}`, "utf8")];
  copyFileSync(`scenes/${name}`, join(folder, name));
  return { folder, file: join(folder, name), text };
}

test("a broken file and one that is no longer followed are told, until they are settled", async (t) => {
  const { folder, file, text } = copyOf("playground.toml");
  const server = await serve(t, { flags: [folder, "--reload-interval", "50ms"] });
  const ui = await ready(t, server);
  await ui.says("file", /follows playground.toml/);
  writeFileSync(file, text.replace("cell_size = 10", "cell_size = = 10"));
  await ui.says("live", /file is broken/);
  await ui.says("notice", /playground.toml(:|, line )3/);
  await ui.photograph("broken-file");
  writeFileSync(file, text);
  await ui.says("live", /^Live$/);
  await ui.hasNoNotice();

  await ui.tool("Brush");
  await ui.click(305, 505);
  await ui.save();
  await ui.says("live", /not followed/);
  await ui.says("file", /footpath pull[\s\S]*footpath push/);
  writeFileSync(file, text.replace("x = 63", "x = 53"));
  await ui.says("notice", /changes are not served/);
  execFileSync(BINARY, ["push", "--server", server.url.slice(0, -1), file]);
  await ui.says("live", /^Live$/);
  await ui.hasNoNotice();
});

test("a download says to replace the original, and a server starts once that is done", async (t) => {
  const { folder, file } = copyOf("room.toml");
  const ui = await ready(t, await serve(t, { flags: [folder] }));
  const saved = await ui.download("Download");
  await ui.says("notice", /Replace room.toml with room.json, and do not keep both/);
  rmSync(file);
  renameSync(saved, join(folder, basename(saved)));
  assert.ok(await (await serve(t, { flags: [folder] })).isWalkable("room", 500, 400));
});

test("no advice and no command writes over a Tiled map", async (t) => {
  const [file, map] = [join(newFolder(), "cave.json"), readFileSync("tests/fixtures/levels/cave.json", "utf8")];
  writeFileSync(file, map);
  const server = await serve(t, { flags: [file] });
  const ui = await ready(t, server);
  await server.block("cave", 0, 0, 20);
  await ui.says("file", /make it in the editor of cave.json too/);
  await ui.download("Download");
  await ui.says("notice", /cave.json is a level editor.s file, so keep it/);
  const pull = ["pull", "cave", "--output", file, "--server", server.url.slice(0, -1)];
  assert.throws(() => execFileSync(BINARY, pull, { stdio: "pipe" }), /choose another --output/);
  assert.equal(readFileSync(file, "utf8"), map);
});

test("a nameless shape is deleted with paint in one save, over someone else's change", async (t) => {
  const server = await serve(t);
  const rect = (x) => ({ rect: { x, y: 0, width: 10, height: 10 } });
  const paint = { rows: ["~ "], legend: { "~": "mud" }, column: 1, row: 1 };
  const area = { mask: { rows: ["......", "......"] }, blocked: [rect(0), rect(20), rect(40)], paint };
  await server.call("SceneService/PutScene", { scene: { name: "yard", variants: { default: area } } });
  const ui = await ready(t, server, "#scene=yard");
  await ui.tool("Shapes");
  await ui.says("items", /no name/);
  await ui.click(25, 5);
  await ui.button("Delete");
  await ui.tool("Rectangle");
  await ui.click(55, 15);
  await server.call("SceneService/RebuildGrid", { scene: "yard", area: { ...area, blocked: area.blocked.slice(1) } });
  await ui.save(/someone else/);
  await ui.save();
  const { terrain, terrainNames } = await server.call("SceneService/GetGrid", { scene: "yard", withTerrain: true });
  assert.equal(
    [...Buffer.from(terrain, "base64")].map((number) => terrainNames[number][0] ?? "#").join(""),
    "gggg#ggmggg#",
  );
});

test("on surfaces, a turned wall is found by its outline, and a link joins two floors", async (t) => {
  const server = await serve(t);
  const ui = await ready(t, server, "#scene=courtyard");
  await ui.tool("Shapes");
  await ui.says("items", /garden wall/);
  const onWall = { x: 1 + 3 * Math.cos((25 * Math.PI) / 180), y: 0, z: -5 - 3 * Math.sin((25 * Math.PI) / 180) };
  const isFree = async () =>
    !(await server.call("NavigationService/NearestLegal", { scene: "courtyard", point: onWall })).snapped;
  assert.equal(await isFree(), false);
  await ui.click(onWall.x, onWall.z);
  await ui.photograph("shapes-on-surfaces");
  await ui.button("Delete");
  await ui.tool("Link");
  await ui.click(0, 4);
  await ui.click(0, 0);
  await ui.save();
  assert.ok(await isFree());
  const ends = { start: { x: 0, y: 0, z: 5 }, goal: { x: 1, y: 3, z: 0 } };
  const { waypoints } = await server.call("NavigationService/Route", { scene: "courtyard", ...ends });
  assert.ok(waypoints.some(({ movement }) => movement === "MOVEMENT_LINK"));
});

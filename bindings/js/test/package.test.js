// Tests the packed package. scripts/check-bindings.sh installs it beside the browser game, and copies this folder there.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { test } from "node:test";
import { createClient } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import {
  Actor,
  ActorEventKind,
  follow,
  loadNavigator,
  NavigationService,
  SceneKind,
  SceneService,
} from "footpath-engine";
import { callsAbout, callsOf, replay } from "./replay.js";

const { eventually, newPage, serve } = await import(resolve("tests/browser/harness.js"));
const record = await readFile("target/tmp/calls.bin");
const built = (name) => readFile(new URL(`../public/${name}`, import.meta.url));
const packed = (name) => readFile(new URL(import.meta.resolve(`footpath-engine/${name}`)));
const KINDS = { grid: SceneKind.GRID, walk_boxes: SceneKind.WALK_BOXES, surfaces: SceneKind.SURFACES };
const clientOf = (service, server) => createClient(service, createGrpcWebTransport({ baseUrl: server.url }));
const ROUTE = { scene: "playground", start: { x: 150, y: 500 }, goal: { x: 600, y: 500 } };

function contentsOf(name) {
  if (name === "footpath.wasm") return packed(name);
  return { "calls.bin": record, blank: "", "favicon.ico": "" }[name] ?? built(name);
}

/** Serves the built game, and returns its origin. */
async function host(context) {
  const site = createServer(async ({ url }, response) => {
    const name = url.match(/^\/([\w.-]*)/)[1] || "index.html";
    response.setHeader("content-type", name.endsWith(".js") ? "text/javascript" : "text/html");
    response.end(await contentsOf(name));
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  context.after(() => site.close().closeAllConnections());
  return `http://127.0.0.1:${site.address().port}`;
}

test("the module links no level reader, and imports nothing", async () => {
  const module = await packed("footpath.wasm");
  // These words are in the readers' errors, and the last is in the engine's own.
  assert.deepEqual(
    ["Draco", "IntGrid", "legal ground"].map((word) => module.includes(word)),
    [false, false, true],
  );
  assert.deepEqual(WebAssembly.Module.imports(await WebAssembly.compile(module)), []);
});

test("Node gives the server's bytes", async () => {
  const { calls, wrong } = replay(await loadNavigator(), callsOf(record));
  assert.deepEqual([calls > 3000, wrong], [true, []]);
});

for (const name of process.env.FOOTPATH_KINDS.split(" ")) {
  test(`the module for ${name} gives the server's bytes, and has no other kind`, async () => {
    const navigator = await loadNavigator(KINDS[name]);
    const { calls, wrong } = replay(navigator, callsAbout(record, name));
    assert.deepEqual([calls > 900, wrong], [true, []]);
    for (const other of Object.keys(KINDS).filter((other) => other !== name)) {
      assert.throws(() => navigator.call("PutScene", callsAbout(record, other)[0].request), {
        reason: "INVALID_FIELD",
        message: new RegExp(`scene.kind: is "${other}", but this module serves only "${name}"`),
      });
    }
    assert.ok((await packed(`footpath-${name}.wasm`)).length < (2 / 3) * (await packed("footpath.wasm")).length);
  });
}

test("Chromium gives the server's bytes", async (context) => {
  const page = await newPage(context);
  await page.goto(`${await host(context)}/blank`);
  const { calls, wrong } = await page.evaluate(async () => {
    const { callsOf, loadNavigator, replay } = await import("/replay.js");
    return replay(await loadNavigator(), callsOf(new Uint8Array(await (await fetch("calls.bin")).arrayBuffer())));
  });
  assert.deepEqual([calls > 3000, wrong], [true, []]);
});

test("a failure names its cause, and the navigator goes on", async () => {
  const navigator = await loadNavigator(await packed("footpath.wasm"));
  assert.throws(() => navigator.route(ROUTE), { name: "FootpathError", code: 5, reason: "SCENE_NOT_FOUND" });
  assert.throws(() => navigator.call("Route", new Uint8Array([255])), { reason: "INVALID_FIELD" });
  const scene = { name: "a", variants: { default: { source: { file: "a.tmx" } } } };
  assert.throws(() => navigator.putScene({ scene, files: { "a.tmx": new Uint8Array(9) } }), /reads no level files/);
  assert.throws(() => new Actor(navigator, {}), /position: is required/);
  assert.throws(() => navigator.route({ ...ROUTE, max_cost: 3 }), /max_cost: there is no such field.* maxCost/);
  assert.throws(() => navigator.steer({ agents: [{ goal: {} }] }), /agents\[0\].goal: there is no such field.* aim/);
  assert.throws(() => navigator.rebuildGrid({ change: { patch: {} } }), /change: needs a case and a value/);
  assert.throws(() => navigator.route({ ...ROUTE, maxWaypoints: -1 }), { reason: "INVALID_FIELD" });
  assert.throws(() => navigator.call("Route", new ArrayBuffer(4)), TypeError);
  assert.deepEqual(navigator.listScenes({}).scenes, []);
  await assert.rejects(loadNavigator(9), /9 is no SceneKind/);
  await assert.rejects(loadNavigator("surfaces"), /from surfaces .* give loadNavigator a SceneKind/);
  await assert.rejects(loadNavigator(import.meta.url), /from file:.*package.test.js .*magic word/);
});

test("a navigator follows edits, deletions and a restart", async (context) => {
  const [first, navigator, changes, stop] = [await serve(context), await loadNavigator(), [], new AbortController()];
  const [scenes, navigation] = [clientOf(SceneService, first), clientOf(NavigationService, first)];
  let outages = 0;
  const following = (async () => {
    const options = { scenes: ["playground", "pool"], signal: stop.signal, onOffline: () => outages++ };
    for await (const change of follow(navigator, scenes, options)) changes.push(change);
  })();
  context.after(() => stop.abort());
  const agrees = (revision) =>
    eventually(async () => {
      assert.deepEqual(navigator.route(ROUTE), await navigation.route(ROUTE));
      assert.equal(navigator.route(ROUTE).revision, revision);
    });
  await agrees(1);
  await first.block("playground", 400, 500, 30);
  await agrees(2);
  await scenes.deleteScene({ scene: "pool" });
  await eventually(() => assert.deepEqual(changes.at(-1), { scene: "pool", revision: 0, deleted: true }));

  await first.stop();
  await eventually(() => assert.ok(outages > 0));
  assert.equal(navigator.route(ROUTE).revision, 2);
  await serve(context, { listen: new URL(first.url).host });
  await agrees(1);
  stop.abort();
  await following;
});

test("following outlasts a refused scene, a broken stream and a silent server", async (context) => {
  const server = await serve(context, { flags: ["scenes", "--max-side", "20000"] });
  const [client, navigator, stop, heard] = [
    clientOf(SceneService, server),
    await loadNavigator(),
    new AbortController(),
    [],
  ];
  const variants = { default: { mask: { rows: [".".repeat(17_000)] } } };
  await client.putScene({ scene: { name: "long", variants } });
  navigator.mirrorScene(await client.getScene({ scene: "pool" }));
  await client.deleteScene({ scene: "pool" });
  // These are the codes that Connect's transports for Node give when the server is killed.
  const breaks = [1, 10];
  const watchScenes = (...request) => {
    if (breaks.length > 0) throw Object.assign(new Error("broken"), { code: breaks.pop() });
    return client.watchScenes(...request);
  };
  const following = (async () => {
    const options = {
      scenes: ["long", "playground", "pool"],
      signal: stop.signal,
      heartbeatSeconds: 1,
      onOffline: () => heard.push("offline"),
      onRefused: (_, { message }) => heard.push(message.slice(0, 12)),
    };
    for await (const { scene, revision } of follow(navigator, { ...client, watchScenes }, options))
      heard.push(`${scene} ${revision}`);
  })();
  context.after(() => stop.abort());
  const hears = async (...expected) => {
    await eventually(() =>
      assert.ok(
        expected.every((each) => heard.includes(each)),
        String(heard),
      ),
    );
    heard.length = 0;
  };
  await hears("pool 0", "offline", 'scene "long"', "playground 1");
  server.child.kill("SIGSTOP");
  await hears("offline");
  server.child.kill("SIGCONT");
  await server.block("playground", 400, 500, 30);
  await hears("playground 2");
  stop.abort();
  await following;
});

test("a server can answer an actor's questions", async (context) => {
  const [server, navigator] = [await serve(context), await loadNavigator()];
  const start = { position: ROUTE.start, surroundings: { scene: "playground" } };
  const [actor, events] = [new Actor(navigator, start, clientOf(NavigationService, server)), []];
  const hears = (kind) => eventually(() => assert.equal(events[events.push(...actor.update(9)) - 1]?.kind, kind));
  actor.walk({ goal: ROUTE.goal, tag: "chest" });
  await hears(ActorEventKind.ARRIVED);
  assert.deepEqual([events[0].tag, actor.position.x], ["chest", 600]);
  actor.setSurroundings({ scene: "nowhere" });
  actor.letFall();
  await hears(ActorEventKind.FAILED);
  actor.talk();
  assert.throws(() => actor.walk({ goal: {} }), { reason: "ACTOR_BUSY" });
});

test("the game predicts a server that is 150 ms late, and is never corrected", async (context) => {
  const [origin, page, faults] = [await host(context), await newPage(context), []];
  const server = await serve(context, { flags: ["examples/web/lido.toml", "--allow-origin", origin] });
  page.on("pageerror", (error) => faults.push(error.stack));
  await page.goto(`${origin}/?delay=150&server=${server.url}`);
  const says = (pattern) => eventually(async () => assert.match(await page.locator("output").innerText(), pattern));
  await says(/At 120, 320, idle/);
  const { x: left, y: top } = await page.locator("canvas").boundingBox();

  await page.mouse.click(left + 680, top + 320);
  await says(/At [3-4]\d\d, (1\d\d|20\d|4[3-9]\d), walking/);
  await says(/At 680, 320, idle/);

  await page.mouse.move(left + 680, top + 290);
  await page.mouse.down();
  await page.mouse.move(left + 400, top + 250, { steps: 5 });
  await says(/At 400, 280, dragged/);
  await page.mouse.up();
  await says(/At 400, 435, idle/);

  // It slides along the pool's edge and round its corner, into the corner of the terrace.
  await Promise.all(["ArrowUp", "ArrowLeft"].map((key) => page.keyboard.down(key)));
  await says(/At 42, 122, idle/);
  await Promise.all(["ArrowUp", "ArrowLeft"].map((key) => page.keyboard.up(key)));
  await says(/: (\d{2,}) predicted, \1 confirmed, 0 corrected, 0 unanswered/);
  await page.screenshot({ path: "target/screenshots/game.png" });

  await server.stop();
  await page.mouse.click(left + 120, top + 500);
  await says(/At 120, 500, idle.* 0 corrected, 1 unanswered/);
  assert.deepEqual(faults, []);
});

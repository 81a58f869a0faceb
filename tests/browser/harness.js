// A real server and a real browser. That is Chromium, unless FOOTPATH_BROWSER is "firefox". FOOTPATH_BINARY, CHROMIUM and FIREFOX
// name other programs than the usual ones.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

export const BINARY = process.env.FOOTPATH_BINARY ?? "target/debug/footpath";
export const TEST_DATA = process.env.FOOTPATH_TEST_DATA;
const IS_FIREFOX = process.env.FOOTPATH_BROWSER === "firefox";

/** Playwright adds a style with this hash to take a screenshot in Firefox, and the page's policy refuses it. */
const SCREENSHOT_STYLE = "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA=";

const which = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();
const downloadsPath = newFolder();
const browser = IS_FIREFOX
  ? await firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? which("firefox-esr"),
      downloadsPath,
    })
  : await chromium.launch({
      executablePath: process.env.CHROMIUM ?? which("chromium"),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP *.test 127.0.0.1",
      ],
    });
after(() => browser.close());

/** It is removed when the file's tests end. */
export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "footpath-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** It stops when the test ends. */
export async function serve(test, { flags = ["scenes"], env = {}, listen = "127.0.0.1:0", store = "memory" } = {}) {
  const child = spawn(BINARY, ["serve", "--store", store, "--listen", listen, ...flags], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  const stop = () => child.kill("SIGKILL") && ended;
  test.after(stop);
  let url;
  for await (const line of createInterface(child.stdout)) {
    url ??= line.match(/^Inspector at (.*)/)?.[1];
    if (line.startsWith("Listening on")) break;
  }
  child.stdout.resume();
  assert.ok(url, "the server did not start");
  const call = async (method, request) => {
    const headers = { "content-type": "application/json", authorization: `Bearer ${env.FOOTPATH_WRITE_TOKEN}` };
    const response = await fetch(`${url}footpath.v1.${method}`, {
      method: "POST",
      headers,
      body: JSON.stringify(request),
    });
    const answer = await response.json();
    assert.equal(response.status, 200, answer.message);
    return answer;
  };
  const isWalkable = async (scene, x, y) =>
    !(await call("NavigationService/NearestLegal", { scene, point: { x, y } })).snapped;
  const block = (scene, x, y, radius) =>
    call("SceneService/RebuildGrid", { scene, patch: { add: { blocked: [{ circle: { x, y, radius } }] } } });
  return { url, call, isWalkable, block, stop, child };
}

/** Tries until the assertions hold. The limit only keeps a broken test from hanging. */
export async function eventually(check) {
  for (const started = Date.now(); ; await pause(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() - started > 30_000) throw error;
    }
  }
}

export async function newPage(test, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    reducedMotion: "reduce",
    ...options,
  });
  test.after(() => context.close());
  return context.newPage();
}

/** The test fails if the page throws, breaks its own policy or asks another server for anything. */
export async function inspect(test, server, { hash = "", ...options } = {}) {
  const [page, faults] = [await newPage(test, options), []];
  page.on("pageerror", (error) => error.stack.includes(SCREENSHOT_STYLE) || faults.push(error.stack));
  page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
  page.on(
    "request",
    (request) =>
      request
        .url()
        .replace(/^blob:/, "")
        .startsWith(server.url) || faults.push(request.url()),
  );
  test.after(() => assert.deepEqual(faults, []));
  // Chromium starts to intercept a moment after a page's first route is set, so a test's own route could miss a call.
  if (!IS_FIREFOX) await page.route("**/never-asked-for", (route) => route.abort());
  await page.goto(server.url + hash);

  const state = () => page.evaluate(async () => JSON.parse(JSON.stringify((await import("/state.js")).state)));
  const pixel = (x, y) =>
    page.evaluate(
      async (point) => {
        const [{ x, y }, { left, top }] = [
          (await import("/camera.js")).toScreen(point),
          document.querySelector("canvas").getBoundingClientRect(),
        ];
        return { x: x + left, y: y + top, inMap: [x * devicePixelRatio, y * devicePixelRatio] };
      },
      { x, y },
    );
  const moveTo = async (at) => {
    const { x, y } = await pixel(...at);
    await page.mouse.move(x, y, { steps: 2 });
  };
  const drag = async (from, ...rest) => {
    await moveTo(from);
    await page.mouse.down();
    for (const at of rest) await moveTo(at);
    await page.mouse.up();
  };
  const colour = async (x, y) =>
    page.evaluate(
      ([x, y]) => [...document.querySelector("canvas").getContext("2d").getImageData(x, y, 1, 1).data].slice(0, 3),
      (await pixel(x, y)).inMap,
    );
  return {
    page,
    state,
    pixel,
    drag,
    colour,
    click: (x, y) => drag([x, y]),
    tool: (name) => page.getByRole("radio", { name }).check(),
    button: (name) => page.getByRole("button", { name, exact: true }).click(),
    /** It gives the path of the file that a button downloads. */
    async download(name) {
      if (IS_FIREFOX) {
        // Playwright does not hear of Firefox's downloads from blobs.
        await page.getByRole("button", { name }).click();
        const newest = () => join(downloadsPath, readdirSync(downloadsPath)[0]);
        return eventually(() => JSON.parse(readFileSync(newest())) && newest());
      }
      const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
      const file = join(newFolder(), download.suggestedFilename());
      await download.saveAs(file);
      return file;
    },
    async save(outcome = /^Saved as revision \d+\.$/) {
      await page.keyboard.press("Control+s");
      await this.says("notice-text", outcome);
      await page.locator("#dismiss").click();
    },
    async enter(label, text) {
      // Unlike a key press, a click waits until the field is enabled, which takes the page a frame.
      await page.getByLabel(label).click();
      await page.keyboard.press("Control+a");
      for (const key of text || ["Backspace"]) await page.keyboard.press(key);
      await page.keyboard.press("Enter");
    },
    hasNoNotice: () => eventually(async () => assert.ok(await page.locator("#notice").isHidden())),
    isReady: () => eventually(async () => assert.ok((await state()).character)),
    says: (id, pattern) =>
      eventually(async () => assert.match(await page.locator(`#${id}:visible`).innerText({ timeout: 1000 }), pattern)),
    shows: (x, y, expected) => eventually(async () => assert.deepEqual(await colour(x, y), expected)),
    standsAt: (...expected) =>
      eventually(async () => {
        const { x, y, z } = (await state()).character;
        const tolerance = 0.002 * (await state()).grid.bounds.width;
        assert.ok(
          expected.every((part, axis) => Math.abs(part - [x, y, z][axis]) <= tolerance),
          `it is at ${[x, y, z]}`,
        );
      }),
    photograph: (name) => page.screenshot({ path: `target/screenshots/${name}${IS_FIREFOX ? "-firefox" : ""}.png` }),
  };
}

/** It opens the inspector, and waits until that shows a scene and follows the server. */
export async function ready(test, server, hash = "", options = {}) {
  const ui = await inspect(test, server, { hash, ...options });
  await ui.isReady();
  await ui.says("live", /Live/);
  return ui;
}

export const GROUND = [79, 157, 120];
export const BLOCKED = [32, 39, 49];

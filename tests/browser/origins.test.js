import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";
import { newPage, serve } from "./harness.js";

/** Serves an empty page on another port, and gives its origin. */
async function elsewhere(t) {
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<body>"));
  t.after(() => site.close());
  await once(site.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${site.address().port}`;
}

const DELETE = "footpath.v1.SceneService/DeleteScene";

const post = (page, url, type, mode) =>
  page.evaluate(
    ([url, type, mode]) =>
      fetch(url, { method: "POST", mode, headers: { "content-type": type }, body: '{"scene": "pool"}' }).then(
        ({ status }) => status,
        () => "blocked",
      ),
    [url, type, mode],
  );

test("a page from elsewhere cannot write, by script, by form or under a forged name", async (t) => {
  const [server, page] = [await serve(t), await newPage(t)];
  await page.goto(await elsewhere(t));
  assert.equal(await post(page, server.url + DELETE, "application/json", "cors"), "blocked");
  await post(page, server.url + DELETE, "text/plain", "no-cors");
  await page.setContent(
    `<form method=post enctype=text/plain action="${server.url}${DELETE}"><input name='{"scene": "pool", "x' value='": null}'><button>`,
  );
  const [response] = await Promise.all([page.waitForResponse(server.url + DELETE), page.locator("button").click()]);
  assert.equal(response.status(), 415);

  const forged = server.url.replace("127.0.0.1", "forged.test");
  await page.goto(forged);
  await page.getByText("--allow-origin http://forged.test").waitFor();
  assert.equal(await post(page, forged + DELETE, "application/json", "cors"), 403);
  assert.equal(await post(page, forged + DELETE, "application/grpc", "cors"), 415);
  assert.equal((await server.call("SceneService/GetScene", { scene: "pool" })).revision, 1);
});

test("a page of a listed origin can write, and read errors", async (t) => {
  const [origin, page] = [await elsewhere(t), await newPage(t)];
  const server = await serve(t, { flags: ["scenes", "--allow-origin", origin] });
  await page.goto(origin);
  assert.equal(await post(page, server.url + DELETE, "application/json", "cors"), 200);
  assert.equal(await post(page, server.url + DELETE, "application/json", "cors"), 404);
});

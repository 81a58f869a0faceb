// The inspector on two replicas that share a PostgreSQL, with TLS on every connection.

import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chownSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import test from "node:test";
import { BLOCKED, GROUND, newFolder, ready, serve } from "./harness.js";

/** PostgreSQL refuses to run as root. */
const USER = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

/** It gives the database's URL, and a folder with `cert.pem` and `key.pem`. The database takes only TLS. */
async function startPostgres(t) {
  const [folder, port] = [newFolder(), await freePort()];
  if (USER.uid) chownSync(folder, USER.uid, USER.gid);
  const debians = readdirSync("/usr/lib/postgresql").map((version) => `/usr/lib/postgresql/${version}/bin`);
  const env = { PATH: [process.env.PATH, ...debians].join(":") };
  const run = (command) => execSync(command, { cwd: folder, env, stdio: "pipe", ...USER });
  run(
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=footpath " +
      "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
  );
  run("initdb -D data -U footpath --no-sync && echo 'hostssl all all 127.0.0.1/32 trust' > data/pg_hba.conf");
  const settings = [`port = ${port}`, "listen_addresses = '127.0.0.1'", "unix_socket_directories = ''", "ssl = on"];
  settings.push("ssl_cert_file = '../cert.pem'", "ssl_key_file = '../key.pem'");
  appendFileSync(`${folder}/data/postgresql.conf`, settings.join("\n"));
  run("pg_ctl -D data -l log -w start");
  t.after(() => run("pg_ctl -D data -m immediate stop"));
  return {
    folder,
    store: `postgres://footpath@127.0.0.1:${port}/postgres?sslmode=verify-full&sslrootcert=${folder}/cert.pem`,
  };
}

test("a save on one replica shows on the other, where the copied grpcurl command finds it", async (t) => {
  const { folder, store } = await startPostgres(t);
  const flags = ["scenes/playground.toml", "--tls-cert", `${folder}/cert.pem`, "--tls-key", `${folder}/key.pem`];
  const open = async () => {
    const server = await serve(t, { store, flags });
    assert.match(server.url, /^https:/);
    return ready(t, server, "", { ignoreHTTPSErrors: true });
  };
  const [one, other] = [await open(), await open()];
  await other.shows(605, 545, GROUND);
  for (const ui of [one, other]) await ui.tool("Brush");
  await other.click(305, 505);
  await one.click(605, 545);
  await one.save();
  await other.shows(605, 545, BLOCKED);
  await other.save(/someone else/);
  await other.save(/^Saved as revision 3\.$/);
  await one.shows(305, 505, BLOCKED);

  await other.tool("Walk");
  await other.click(605, 545);
  await other.says("answer", /goal, by/);
  await other.button("Copy grpcurl");
  const env = { PATH: process.env.PATH, SSL_CERT_FILE: `${folder}/cert.pem` };
  const route = JSON.parse(execFileSync("sh", ["-c", await other.page.locator("#command").inputValue()], { env }));
  assert.deepEqual([route.goalSnapped, route.revision], [true, 3]);
});

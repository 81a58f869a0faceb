// What leaves the inspector: queries as commands, and the scene as a file.

import { call, urlOf } from "./api.js";
import { element, find } from "./dom.js";
import { attempt, notify } from "./notices.js";
import { token } from "./token.js";

/** For a POSIX shell. @type {(text: string) => string} */
const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The token itself stays out of the clipboard. @type {() => string} */
const authorization = () => (token() ? ' -H "authorization: Bearer $FOOTPATH_TOKEN"' : "");

/** @type {(query: Query) => string} */
export function asCurl({ method, request }) {
  return `curl -H 'content-type: application/json'${authorization()} -d ${quoted(JSON.stringify(request))} ${quoted(urlOf(method))}`;
}

/** @type {(query: Query) => string} */
export function asGrpcurl({ method, request }) {
  const isPlain = location.protocol === "http:";
  const server = quoted(`${location.hostname}:${location.port || (isPlain ? 80 : 443)}`);
  return `grpcurl${isPlain ? " -plaintext" : ""}${authorization()} -d ${quoted(JSON.stringify(request))} ${server} footpath.v1.${method}`;
}

/** It shows the command too: a page that is not secure has no clipboard. @type {(command: string) => Promise<void>} */
export async function copy(command) {
  const box = find("command", HTMLTextAreaElement);
  [box.value, element("command").hidden] = [command, false];
  try {
    await navigator.clipboard.writeText(command);
    notify(token() ? "Copied. Set FOOTPATH_TOKEN before you run it." : "Copied.");
  } catch {
    box.focus();
    box.select();
    notify("The command is selected. Copy it from there.");
  }
}

/** Leaves out the fields that say nothing. Numbers stay, since an optional one may be set to 0. @type {(this: unknown, key: string, value: unknown) => unknown} */
function withoutBlanks(_, value) {
  const isBlank = value === "" || value === false || (Array.isArray(value) && value.length === 0);
  return isBlank && !Array.isArray(this) ? undefined : value;
}

/** @type {(name: string) => Promise<void>} */
export function download(name) {
  return attempt("download the scene", async () => {
    const { scene } = await call("SceneService/GetScene", { scene: name });
    const file = new Blob([JSON.stringify(scene, withoutBlanks, 2), "\n"], { type: "application/json" });
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file) });
    link.download = `${name.replace(/[^\p{L}\p{N}-]+/gu, "_")}.json`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}

// What leaves the inspector: queries as commands, and the scene or a case as a file.

import { call, urlOf } from "./api.js";
import { element, find } from "./dom.js";
import { attempt, notify, warn } from "./notices.js";
import { state } from "./state.js";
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
export function withoutBlanks(_, value) {
  const isBlank = value === "" || value === false || (Array.isArray(value) && value.length === 0);
  return isBlank && !Array.isArray(this) ? undefined : value;
}

/** It gives the file's name. @type {(scene: string, extension: string, json: string) => string} */
function saveFile(scene, extension, json) {
  const file = new Blob([json, "\n"], { type: "application/json" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file) });
  link.download = `${scene.replace(/[^\p{L}\p{N}-]+/gu, "_")}${extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return link.download;
}

/** @type {(name: string) => Promise<void>} */
export function download(name) {
  return attempt("download the scene", async () => {
    const { scene } = await call("SceneService/GetScene", { scene: name });
    const [saved, original] = [saveFile(name, ".json", JSON.stringify(scene, withoutBlanks, 2)), state.files.get(name)];
    if (!original) return;
    const advice = original.isLevel
      ? `${original.name} is a level editor\u2019s file, so keep it, and keep ${saved} out of its folder.`
      : `Replace ${original.name} with ${saved}, and do not keep both.`;
    warn(`${advice} A server does not start if two of its files hold the same scene.`, "choice", "files");
  });
}

/** @type {(query: Query) => Promise<void>} */
export function downloadCase({ method, request }) {
  return attempt("export the case", async () => {
    const { scene } = await call("SceneService/GetScene", { scene: state.scene }, "");
    const contents = { scene: JSON.parse(JSON.stringify(scene, withoutBlanks)), method: method.split("/")[1], request };
    const saved = saveFile(scene.name, ".case.json", JSON.stringify(contents, null, 2));
    notify(`Anyone can open ${saved} here, or run: footpath replay ${saved}`);
  });
}

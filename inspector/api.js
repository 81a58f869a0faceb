// Calls to the server, as JSON.

import { askForToken, token } from "./token.js";

/** An envelope of a stream has a byte of flags and four of length before its message. */
const ENVELOPE_BYTES = 5;
const END_OF_STREAM = 2;
export const RETRY_MILLISECONDS = 1500;
/** A call may have to compile a large scene. Listing the scenes takes no work, so it shows that a server has hung. */
const PATIENCE_SECONDS = { list: 8, other: 120 };

/** When the server hangs, this ends every call that is under way. */
let outage = new AbortController();

export class CallError extends Error {
  /** @param {{code?: string, message?: string, details?: {debug?: {reason?: string}}[]}} failure */
  constructor({ code, message, details }) {
    super(code === "unauthenticated" ? "the server needs a valid token; choose Token to enter one" : message);
    this.code = code ?? "unknown";
    this.reason = details?.[0]?.debug?.reason ?? "";
  }
}

/** Whether the same call may succeed later. @type {(error: unknown) => boolean} */
export const mayPass = (error) =>
  error instanceof CallError && ["unavailable", "resource_exhausted", "deadline_exceeded"].includes(error.code);

/** The last query under each label, newest last. @type {Map<string, Query>} */
export const asked = new Map();

/** @type {(method: string) => string} */
export const urlOf = (method) => new URL(`./footpath.v1.${method}`, document.baseURI).href;

/** @type {(method: string, type: string, body: BodyInit, signal?: AbortSignal) => Promise<Response>} */
async function post(method, type, body, signal) {
  const headers = { "content-type": type, ...(token() && { authorization: `Bearer ${token()}` }) };
  return fetch(urlOf(method), { method: "POST", headers, body, signal });
}

/** The body is null if it is not JSON. @type {(method: string, request: object, cancel?: AbortSignal) => Promise<{response: Response, body: any}>} */
async function exchange(method, request, cancel) {
  const isList = method === "SceneService/ListScenes";
  const [seconds, limit] = [PATIENCE_SECONDS[isList ? "list" : "other"], new AbortController()];
  const timer = setTimeout(() => {
    const error = new CallError({
      code: "deadline_exceeded",
      message: `the server gave no answer in ${seconds} seconds`,
    });
    (isList ? outage : limit).abort(error);
    if (isList) outage = new AbortController();
  }, 1000 * seconds);
  const signal = AbortSignal.any([outage.signal, limit.signal, ...(cancel ? [cancel] : [])]);
  try {
    const response = await post(method, "application/json", JSON.stringify(request), signal);
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    return { response, body: isJson ? await response.json() : null };
  } catch {
    throw signal.reason ?? new CallError({ code: "unavailable", message: "the server cannot be reached" });
  } finally {
    clearTimeout(timer);
  }
}

/** @type {(error: CallError, sent: string) => string | undefined} */
function whyTokenIsWanted(error, sent) {
  if (error.reason === "READ_ONLY_TOKEN") return "This token may only read. Saving needs one that may write.";
  if (error.code !== "unauthenticated") return undefined;
  return sent ? "The server did not take that token. Try another." : "The server needs a token for this.";
}

/**
 * If the call needs a token, it asks for one and calls again.
 * @template {keyof Answers} M
 * @param {M} method
 * @param {object} request
 * @param {string} [label] Under which the user may copy it; none if empty.
 * @param {AbortSignal} [cancel]
 * @returns {Promise<Answers[M] & {timing: Timing}>}
 */
export async function call(method, request, label = method.split("/")[1], cancel = undefined) {
  if (label) {
    asked.delete(label);
    asked.set(label, { method, request: structuredClone(request) });
  }
  for (;;) {
    const [sent, started] = [token(), performance.now()];
    const { response, body } = await exchange(method, request, cancel);
    if (response.ok && body) {
      const server = Number(response.headers.get("server-timing")?.match(/call;dur=([\d.]+)/)?.[1]);
      return { ...body, timing: { server, roundTrip: performance.now() - started } };
    }
    const error = new CallError({ message: `the answer was HTTP ${response.status}, and not footpath's`, ...body });
    const reason = whyTokenIsWanted(error, sent);
    if (!reason || (sent === token() && !(await askForToken(reason)))) throw error;
  }
}

/**
 * Yields once when the stream is open, and then each change. It ends, or throws, with the stream.
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<{scene: string, revision: number, deleted: boolean} | null>}
 */
export async function* watchScenes(signal) {
  const request = new Uint8Array([0, 0, 0, 0, 2, ...new TextEncoder().encode("{}")]);
  const response = await post("SceneService/WatchScenes", "application/connect+json", request, signal);
  // A stream that is refused is complete at once, and so has a length.
  if (!response.ok || !response.body || response.headers.has("content-length")) return;
  yield null;
  const reader = response.body.getReader();
  let pending = new Uint8Array();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    pending = new Uint8Array([...pending, ...chunk.value]);
    while (pending.length >= ENVELOPE_BYTES) {
      const end = ENVELOPE_BYTES + new DataView(pending.buffer, pending.byteOffset).getUint32(1);
      if (pending.length < end) break;
      if (pending[0] === END_OF_STREAM) return;
      yield JSON.parse(new TextDecoder().decode(pending.subarray(ENVELOPE_BYTES, end)));
      pending = pending.subarray(end);
    }
  }
}

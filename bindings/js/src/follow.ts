// Keeps a navigator's scenes the same as a server's.

import { FootpathError } from "./engine.js";
import type { GetSceneResponse, ListScenesResponse, WatchScenesResponse } from "./gen/footpath/v1/scene_service_pb.js";
import type { Navigator } from "./navigator.js";

const NOT_FOUND = 5;
/**
 * These gRPC codes may pass. Connect's transports report a broken connection as CANCELLED, UNKNOWN or ABORTED. The others are
 * DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, INTERNAL and UNAVAILABLE.
 */
const PASSING_CODES: unknown[] = [1, 2, 10, 4, 8, 13, 14];
const RETRY_MILLISECONDS = 1000;
/** A scene may be tens of megabytes. */
const FETCH_MILLISECONDS = 120_000;

interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** A Connect client of SceneService is one. */
export interface SceneClient {
  watchScenes(request: { scenes: string[] }, options: CallOptions): AsyncIterable<WatchScenesResponse>;
  getScene(request: { scene: string }, options: CallOptions): Promise<GetSceneResponse>;
  listScenes(request: { pageSize: number; pageToken?: string }, options: CallOptions): Promise<ListScenesResponse>;
}

/** What a navigator now has of a scene. */
export interface SceneChange {
  scene: string;
  revision: number;
  deleted: boolean;
}

export interface FollowOptions {
  /** The scenes to follow; all of them by default. */
  scenes?: string[];
  /** Ends the following. */
  signal?: AbortSignal;
  /** Hears each time that the server cannot be reached. It is tried again after a second. */
  onOffline?: (error: unknown) => void;
  /** Hears of a scene that the navigator cannot take, as when it is past a limit. Without this, that ends the following. */
  onRefused?: (scene: string, error: FootpathError) => void;
  /** A dead connection makes no sound, so the server is called this often, and gets as long to answer. The default is 15. */
  heartbeatSeconds?: number;
}

const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

async function namesOn(
  list: (request: { pageSize: number; pageToken: string }) => Promise<ListScenesResponse>,
): Promise<Set<string>> {
  const names = new Set<string>();
  let pageToken = "";
  do {
    const page = await list({ pageSize: 1000, pageToken });
    for (const { name } of page.scenes) names.add(name);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return names;
}

/**
 * Mirrors a server's scenes, and yields each change once the navigator has it. While the server is away, the navigator keeps what
 * it has. An error that will not pass, such as a wrong token, is thrown.
 */
export async function* follow(
  navigator: Navigator,
  server: SceneClient,
  { scenes = [], signal, onOffline, onRefused, heartbeatSeconds = 15 }: FollowOptions = {},
): AsyncGenerator<SceneChange> {
  const own = await namesOn(async (request) => navigator.listScenes(request));
  // A named scene may have been loaded offline. Any other that the navigator has is the game's own.
  const known = new Set(scenes.filter((scene) => own.has(scene)));
  const timeoutMs = 1000 * heartbeatSeconds;

  function* forget(scene: string): Generator<SceneChange> {
    if (!known.delete(scene)) return;
    navigator.deleteScene({ scene });
    yield { scene, revision: 0, deleted: true };
  }

  /** Fetches what the server has now, which may be later than what was reported. */
  async function* refresh(scene: string, signal: AbortSignal): AsyncGenerator<SceneChange> {
    const fetched = await server
      .getScene({ scene }, { signal, timeoutMs: FETCH_MILLISECONDS })
      .catch((error: unknown) => {
        if (codeOf(error) !== NOT_FOUND) throw error;
      });
    if (!fetched) return yield* forget(scene);
    try {
      navigator.mirrorScene(fetched);
    } catch (cause) {
      if (!(cause instanceof FootpathError)) throw cause;
      const error = new FootpathError(cause.code, cause.reason, `scene "${scene}": ${cause.message}`, { cause });
      if (!onRefused) throw error;
      return onRefused(scene, error);
    }
    known.add(scene);
    yield { scene, revision: fetched.revision, deleted: false };
  }

  while (!signal?.aborted) {
    // The stream is also ended when the caller leaves its loop.
    const stream = new AbortController();
    const end = (): void => stream.abort();
    signal?.addEventListener("abort", end);
    const options = { signal: stream.signal, timeoutMs };
    const beat = (): unknown =>
      server.listScenes({ pageSize: 1 }, options).catch((error: unknown) => stream.abort(error));
    const heartbeat = setInterval(beat, timeoutMs);
    try {
      // A new stream does not report a scene that was deleted while there was none.
      const present = known.size > 0 ? await namesOn((request) => server.listScenes(request, options)) : known;
      for (const scene of [...known].filter((scene) => !present.has(scene))) yield* forget(scene);
      for await (const { scene } of server.watchScenes({ scenes }, { signal: stream.signal }))
        yield* refresh(scene, stream.signal);
    } catch (error) {
      if (signal?.aborted) return;
      if (error instanceof FootpathError || !PASSING_CODES.includes(codeOf(error))) throw error;
      onOffline?.(error);
    } finally {
      clearInterval(heartbeat);
      signal?.removeEventListener("abort", end);
      end();
    }
    await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
  }
}

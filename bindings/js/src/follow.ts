// Keeps a navigator's scenes the same as a server's.

import { FootpathError } from "./engine.js";
import type { GetSceneResponse, WatchScenesResponse } from "./gen/footpath/v1/scene_service_pb.js";
import type { Navigator } from "./navigator.js";

const NOT_FOUND = 5;
/** These gRPC codes may pass: UNKNOWN, which is a failed fetch, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, INTERNAL and UNAVAILABLE. */
const PASSING_CODES: unknown[] = [2, 4, 8, 13, 14];
const RETRY_MILLISECONDS = 1000;

/** A Connect client of SceneService is one. */
export interface SceneClient {
  watchScenes(request: { scenes: string[] }, options: { signal?: AbortSignal }): AsyncIterable<WatchScenesResponse>;
  getScene(request: { scene: string }, options: { signal?: AbortSignal }): Promise<GetSceneResponse>;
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
}

const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

/**
 * Mirrors a server's scenes, and yields each change once the navigator has it. While the server is away, the navigator keeps what
 * it has. An error that will not pass, such as a wrong token, is thrown.
 */
export async function* follow(
  navigator: Navigator,
  server: SceneClient,
  { scenes = [], signal, onOffline }: FollowOptions = {},
): AsyncGenerator<SceneChange> {
  const known = new Set<string>();

  /** Fetches what the server has now, which may be later than what was reported. */
  async function* refresh(scene: string): AsyncGenerator<SceneChange> {
    const fetched = await server.getScene({ scene }, { signal }).catch((error: unknown) => {
      if (codeOf(error) !== NOT_FOUND) throw error;
    });
    if (fetched) {
      known.add(scene);
      yield { scene, revision: navigator.mirrorScene(fetched).revision, deleted: false };
    } else if (known.delete(scene)) {
      navigator.deleteScene({ scene });
      yield { scene, revision: 0, deleted: true };
    }
  }

  while (!signal?.aborted) {
    // The stream is also ended when the caller leaves its loop.
    const stream = new AbortController();
    const end = (): void => stream.abort();
    signal?.addEventListener("abort", end);
    try {
      // A new stream does not report a scene that was deleted while there was none.
      for (const scene of [...known]) yield* refresh(scene);
      for await (const { scene } of server.watchScenes({ scenes }, { signal: stream.signal })) yield* refresh(scene);
    } catch (error) {
      if (signal?.aborted) return;
      if (error instanceof FootpathError || !PASSING_CODES.includes(codeOf(error))) throw error;
      onOffline?.(error);
    } finally {
      signal?.removeEventListener("abort", end);
      end();
    }
    await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
  }
}

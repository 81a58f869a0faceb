// The WebAssembly module, which has the functions of the C library.

import { fromBinary } from "@bufbuild/protobuf";
import { FailureSchema } from "./gen/footpath/v1/navigation_service_pb.js";
import { SceneKind } from "./gen/footpath/v1/scene_pb.js";

const INTERNAL = 13;

interface Exports {
  memory: WebAssembly.Memory;
  footpath_navigator_new(): number;
  footpath_call(navigator: number, method: number, request: number, length: number, answer: number): number;
  footpath_actor_new(): number;
  footpath_actor_free(actor: number): void;
  footpath_actor_call(actor: number, navigator: number, command: number, length: number, answer: number): number;
  footpath_answer_new(): number;
  footpath_bytes_new(length: number): number;
  footpath_bytes_drop(data: number, length: number): void;
}

/** A call's failure. Its message names the field at fault. */
export class FootpathError extends Error {
  override name = "FootpathError";

  /**
   * @param code The gRPC status code.
   * @param reason The stable name of the cause, such as SCENE_NOT_FOUND.
   */
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A module is given by the one kind of scene that it serves, by its address, by its bytes, or as itself. */
export type ModuleSource = SceneKind | URL | string | BufferSource | WebAssembly.Module;

/** Each address is written out, so that a bundler finds the file. */
function addressOf(kind: SceneKind): URL {
  switch (kind) {
    case SceneKind.UNSPECIFIED:
    case SceneKind.GRID:
      return new URL("./footpath-grid.wasm", import.meta.url);
    case SceneKind.WALK_BOXES:
      return new URL("./footpath-walk_boxes.wasm", import.meta.url);
    case SceneKind.SURFACES:
      return new URL("./footpath-surfaces.wasm", import.meta.url);
    default:
      throw new TypeError(`${kind} is no SceneKind that this version knows`);
  }
}

async function compiled(source: ModuleSource): Promise<WebAssembly.Module> {
  if (typeof source === "number") return compiled(addressOf(source));
  if (source instanceof WebAssembly.Module) return source;
  if (!(source instanceof URL || typeof source === "string")) return WebAssembly.compile(source);
  try {
    return await WebAssembly.compile(await contentsOf(source));
  } catch (cause) {
    const advice = "give loadNavigator a SceneKind, or the address at which one of the package's .wasm files is served";
    throw new Error(`no module could be loaded from ${source} (${cause}); ${advice}`, { cause });
  }
}

async function contentsOf(address: URL | string): Promise<BufferSource> {
  if (String(address).startsWith("file:")) {
    // Node cannot fetch a file. The name is not a literal, so that a bundler for browsers leaves it alone.
    const name = "node:fs/promises";
    const files: typeof import("node:fs/promises") = await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
    return files.readFile(new URL(address));
  }
  const response = await fetch(address);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.arrayBuffer();
}

/** One instance of the module, with a memory of its own. */
export class Engine {
  readonly #exports: Exports;
  /** The address of the `FootpathBytes` that gets each answer. */
  readonly #answer: number;
  #trap: FootpathError | undefined;

  private constructor(instance: WebAssembly.Instance) {
    this.#exports = instance.exports as unknown as Exports;
    this.#answer = this.#exports.footpath_answer_new();
  }

  static async load(source: ModuleSource = new URL("./footpath.wasm", import.meta.url)): Promise<Engine> {
    return new Engine(await WebAssembly.instantiate(await compiled(source)));
  }

  get isSound(): boolean {
    return !this.#trap;
  }

  /** Runs some of the module. A trap may leave its memory in any state, so every later use fails too. */
  use<T>(work: (exports: Exports) => T): T {
    if (this.#trap) throw this.#trap;
    try {
      return work(this.#exports);
    } catch (cause) {
      if (!(cause instanceof WebAssembly.RuntimeError || cause instanceof RangeError)) throw cause;
      const message = "the engine ran out of memory or has a bug; load a new navigator";
      this.#trap = new FootpathError(INTERNAL, "INTERNAL", message, { cause });
      throw this.#trap;
    }
  }

  /** Copies some inputs into the module, each with a final zero. Returns the answer of `call`, or throws its failure. */
  call(inputs: Uint8Array[], call: (exports: Exports, addresses: number[], answer: number) => number): Uint8Array {
    if (!inputs.every(ArrayBuffer.isView)) throw new TypeError("an encoded message must be a Uint8Array");
    const [code, answer] = this.use((exports) => {
      // An address over 2 GiB comes back as a negative number. A view must be made anew, since the memory may have grown.
      const addresses = inputs.map((input) => exports.footpath_bytes_new(input.length) >>> 0);
      for (const [index, input] of inputs.entries()) new Uint8Array(exports.memory.buffer, addresses[index]).set(input);
      const code = call(exports, addresses, this.#answer);
      const [data, length] = new Uint32Array(exports.memory.buffer, this.#answer, 2);
      const answer = new Uint8Array(exports.memory.buffer, data, length).slice();
      exports.footpath_bytes_drop(data, length);
      for (const [index, input] of inputs.entries()) exports.footpath_bytes_drop(addresses[index], input.length);
      return [code, answer] as const;
    });
    if (code === 0) return answer;
    const { reason, message } = fromBinary(FailureSchema, answer);
    throw new FootpathError(code, reason, message);
  }
}

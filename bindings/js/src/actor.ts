// The Rust actor, with a method for each of its commands.

import { fromBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { encode } from "./encoding.js";
import type { Engine } from "./engine.js";
import {
  ActorCommandSchema,
  type ActorEvent,
  ActorOrder,
  type ActorResponse,
  ActorResponseSchema,
  type ActorSettingsSchema,
  type ActorStartSchema,
  type ActorState,
  type ActorSurroundingsSchema,
  type ActorWalkSchema,
} from "./gen/footpath/v1/actor_pb.js";
import type { BatchRequest, BatchResponse } from "./gen/footpath/v1/navigation_service_pb.js";
import type { Point, PointSchema } from "./gen/footpath/v1/scene_pb.js";
import { insides, type Navigator } from "./navigator.js";

type Command = MessageInitShape<typeof ActorCommandSchema>["command"];

/** A server that answers an actor's questions. A Connect client of NavigationService is one. */
export interface BatchClient {
  batch(request: BatchRequest): Promise<BatchResponse>;
}

const collected = new FinalizationRegistry((free: () => void) => free());

function freeing(engine: Engine, address: number): () => void {
  return () => engine.isSound && engine.use((exports) => exports.footpath_actor_free(address));
}

/** A character that walks, is dragged and falls. A command that it refuses throws a `FootpathError`. */
export class Actor {
  readonly #engine: Engine;
  readonly #address: number;
  readonly #navigator: number;
  readonly #server: BatchClient | undefined;
  #latest: ActorResponse;

  /** The navigator answers its questions at once, unless a server is given. */
  constructor(navigator: Navigator, start: MessageInitShape<typeof ActorStartSchema>, server?: BatchClient) {
    const inside = insides.get(navigator);
    if (!inside) throw new TypeError("an actor needs a navigator from loadNavigator()");
    this.#engine = inside.engine;
    this.#navigator = server ? 0 : inside.address;
    this.#server = server;
    this.#address = this.#engine.use((exports) => exports.footpath_actor_new());
    collected.register(this, freeing(this.#engine, this.#address));
    this.#latest = this.#send({ case: "start", value: start });
  }

  /** Where its feet are. */
  get position(): Point {
    return this.#latest.position as Point;
  }

  /** The level unit vector along its latest step. */
  get heading(): Point {
    return this.#latest.heading as Point;
  }

  get state(): ActorState {
    return this.#latest.state;
  }

  /** Advances it, and returns the events since the last update. */
  update(seconds: number): ActorEvent[] {
    return this.#send({ case: "update", value: seconds }).events;
  }

  /** Starts a walk, and cancels any other. It is refused while the actor talks, is dragged or falls. */
  walk(walk: MessageInitShape<typeof ActorWalkSchema>): void {
    this.#send({ case: "walk", value: walk });
  }

  /** Tells it what the pointer did, and returns whether it took the event. */
  pointer(action: "press" | "drag" | "hover" | "release", at: MessageInitShape<typeof PointSchema>): boolean {
    return this.#send({ case: "pointer", value: { action: { case: action, value: at } } }).tookPointer;
  }

  /** Starts talking, and cancels any walk. It is refused while the actor is dragged or falls. */
  talk(): void {
    this.#send({ case: "order", value: ActorOrder.TALK });
  }

  /** Ends its talk, or cancels its walk. */
  stop(): void {
    this.#send({ case: "order", value: ActorOrder.STOP });
  }

  /** Drops it from where it is, as when the ground has gone from under it. */
  letFall(): void {
    this.#send({ case: "order", value: ActorOrder.LET_FALL });
  }

  /** Finds a new route for its walk, or a new target for its fall. */
  askAgain(): void {
    this.#send({ case: "order", value: ActorOrder.ASK_AGAIN });
  }

  /** Teleports it and leaves it idle. */
  place(position: MessageInitShape<typeof PointSchema>): void {
    this.#send({ case: "place", value: position });
  }

  setSettings(settings: MessageInitShape<typeof ActorSettingsSchema>): void {
    this.#send({ case: "settings", value: settings });
  }

  setSurroundings(surroundings: MessageInitShape<typeof ActorSurroundingsSchema>): void {
    this.#send({ case: "surroundings", value: surroundings });
  }

  /** Gives it an encoded ActorCommand, and returns the encoded ActorResponse. */
  call(command: Uint8Array): Uint8Array {
    const response = this.#engine.call([command], (exports, [bytes], answer) =>
      exports.footpath_actor_call(this.#address, this.#navigator, bytes, command.length, answer),
    );
    this.#latest = fromBinary(ActorResponseSchema, response);
    for (const { ticket, request } of this.#latest.questions) this.#ask(ticket, request as BatchRequest);
    return response;
  }

  #send(command: Command): ActorResponse {
    this.call(encode(ActorCommandSchema, { command }));
    return this.#latest;
  }

  async #ask(ticket: bigint, request: BatchRequest): Promise<void> {
    const result = await Promise.resolve()
      .then(async () => (await this.#server?.batch(request)) ?? Promise.reject(new Error("the batch gave no answer")))
      .then(
        (value) => ({ case: "response", value: value as BatchResponse }) as const,
        (error: unknown) =>
          ({ case: "failure", value: error instanceof Error ? error.message : String(error) }) as const,
      );
    this.#send({ case: "answer", value: { ticket, result } });
  }
}

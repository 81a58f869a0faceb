// The navigator, with a typed method for each unary call of the two services.

import { type DescMessage, fromBinary, type MessageInitShape, type MessageShape } from "@bufbuild/protobuf";
import { encode } from "./encoding.js";
import { Engine, type ModuleSource } from "./engine.js";
import { NavigationService } from "./gen/footpath/v1/navigation_service_pb.js";
import { GetSceneResponseSchema, PutSceneResponseSchema, SceneService } from "./gen/footpath/v1/scene_service_pb.js";

type Described = typeof NavigationService.method & typeof SceneService.method;
type Call<In extends DescMessage, Out extends DescMessage> = (request: MessageInitShape<In>) => MessageShape<Out>;

/** The calls, named and typed as in a Connect client. They return at once, and throw a `FootpathError`. */
export type Calls = {
  [Name in keyof Described as Described[Name]["methodKind"] extends "unary" ? Name : never]: Call<
    Described[Name]["input"],
    Described[Name]["output"]
  >;
};

/** Holds scenes and answers calls, exactly as a server does. Its memory goes when it is collected. */
export interface Navigator extends Calls {
  /** Serves what a server's `getScene` returned, at that server's revision. */
  mirrorScene: Call<typeof GetSceneResponseSchema, typeof PutSceneResponseSchema>;
  /** Makes a call by its name, such as "Route", with its encoded request. */
  call(method: string, request: Uint8Array): Uint8Array;
}

/** Each navigator has its engine here, with its own address in that. */
export const insides = new WeakMap<Navigator, { engine: Engine; address: number }>();

const encoder = new TextEncoder();

/**
 * Returns a navigator with no scenes. Given a `SceneKind`, it loads a module of half the size that serves only that kind. By default
 * it loads `footpath.wasm`, which serves every kind. The modules are beside this file.
 */
export async function loadNavigator(source?: ModuleSource): Promise<Navigator> {
  const engine = await Engine.load(source);
  const address = engine.use((exports) => exports.footpath_navigator_new());
  const names = new Map<string, Uint8Array>();
  const call = (method: string, request: Uint8Array): Uint8Array =>
    engine.call([names.get(method) ?? encoder.encode(method), request], (exports, [name, bytes], answer) =>
      exports.footpath_call(address, name, bytes, request.length, answer),
    );
  const typed = <In extends DescMessage, Out extends DescMessage>(
    name: string,
    input: In,
    output: Out,
  ): Call<In, Out> => {
    names.set(name, encoder.encode(name));
    return (request) => fromBinary(output, call(name, encode(input, request)));
  };
  const unary = [...NavigationService.methods, ...SceneService.methods].filter(
    (method) => method.methodKind === "unary",
  );
  const calls = Object.fromEntries(
    unary.map(({ localName, name, input, output }) => [localName, typed(name, input, output)]),
  );
  const mirrorScene = typed("MirrorScene", GetSceneResponseSchema, PutSceneResponseSchema);
  const navigator = { ...(calls as unknown as Calls), mirrorScene, call };
  insides.set(navigator, { engine, address });
  return navigator;
}

// Makes the calls of a record, in Node or in a browser. tests/suite/server/bindings.rs gives the format.

import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Actor, FailureSchema, FootpathError, PutSceneRequestSchema } from "footpath-engine";

export { loadNavigator } from "footpath-engine";

export function* callsOf(record) {
  const view = new DataView(record.buffer, record.byteOffset);
  let offset = 0;
  const number = () => {
    offset += 4;
    return view.getUint32(offset - 4, true);
  };
  const sized = () => {
    const length = number();
    offset += length;
    return record.subarray(offset - length, offset);
  };
  while (offset < record.length) {
    yield { method: new TextDecoder().decode(sized()), request: sized(), code: number(), expected: sized() };
  }
}

function attempt(call) {
  try {
    return call();
  } catch (error) {
    if (!(error instanceof FootpathError)) throw error;
    return toBinary(
      FailureSchema,
      create(FailureSchema, { code: error.code, reason: error.reason, message: error.message }),
    );
  }
}

/**
 * Returns the calls that are about the scenes of one kind, each of which has its kind's name. It leaves out those whose answers name the
 * other scenes: a list, and a query of a deleted scene.
 */
export function callsAbout(record, name) {
  let current;
  return [...callsOf(record)].filter(({ method, request }) => {
    if (method === "PutScene") current = fromBinary(PutSceneRequestSchema, request).scene.name;
    const isAbout = current === name && method !== "ListScenes";
    if (method === "DeleteScene") current = undefined;
    return isAbout;
  });
}

/** Returns the number of calls, and those whose answers differ. `after` is given each call once it has been made. */
export function replay(navigator, recorded, after = () => {}) {
  const [actor, wrong] = [new Actor(navigator, { position: {} }), []];
  let calls = 0;
  for (const call of recorded) {
    const { method, request, expected } = call;
    const answer = attempt(() => (method === "Actor" ? actor.call(request) : navigator.call(method, request)));
    if (answer.length !== expected.length || answer.some((byte, index) => byte !== expected[index])) {
      wrong.push(`${calls}: ${method}`);
    }
    after(navigator, call);
    calls++;
  }
  return { calls, wrong };
}

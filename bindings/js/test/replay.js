// Makes the calls of a record, in Node or in a browser. tests/suite/server/bindings.rs gives the format.

import { create, toBinary } from "@bufbuild/protobuf";
import { Actor, FailureSchema, FootpathError, loadNavigator } from "footpath-engine";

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

/** Returns the number of calls, and those whose answers differ. `after` is given each call once it has been made. */
export async function replay(record, after = () => {}) {
  const navigator = await loadNavigator();
  const [actor, wrong] = [new Actor(navigator, { position: {} }), []];
  let calls = 0;
  for (const call of callsOf(record)) {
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

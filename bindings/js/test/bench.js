// Prints the microseconds that some calls of a record take, as bytes and as objects. Usage: bench.js RECORD REPEATS

import { readFile } from "node:fs/promises";
import { fromBinary } from "@bufbuild/protobuf";
import { loadNavigator, NavigationService } from "footpath-engine";
import { callsOf, replay } from "./replay.js";

const repeats = Number(process.argv[3]);
const times = new Map(["MoveAlong", "Route", "Steer"].map((name) => [name, []]));

function microseconds(call) {
  const started = performance.now();
  for (let repeat = 0; repeat < repeats; repeat++) call();
  return ((performance.now() - started) * 1000) / repeats;
}

replay(await loadNavigator(), callsOf(await readFile(process.argv[2])), (navigator, { method, request, code }) => {
  if (code !== 0 || !times.has(method)) return;
  const { input, localName } = NavigationService.methods.find(({ name }) => name === method);
  const message = fromBinary(input, request);
  times
    .get(method)
    .push([() => navigator.call(method, request), () => navigator[localName](message)].map(microseconds));
});
for (const [index, form] of ["bytes", "objects"].entries()) {
  const means = [...times.values()].map((all) => all.reduce((sum, pair) => sum + pair[index], 0) / all.length);
  console.log(`| JavaScript in Node, with ${form} | ${means.map((mean) => mean.toFixed(1)).join(" | ")} |`);
}

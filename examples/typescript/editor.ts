// An editor asks where dropped props land, and follows the scene's revision. Usage: npm start -- [URL]
// Both transports work in a browser too, once the server allows the page's origin.

import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-web";
import { NavigationService } from "./gen/footpath/v1/navigation_service_pb.js";
import { SceneService } from "./gen/footpath/v1/scene_service_pb.js";

const baseUrl: string = process.argv[2] ?? "http://127.0.0.1:50051";
const navigation = createClient(NavigationService, createConnectTransport({ baseUrl, defaultTimeoutMs: 5000 }));
const scenes = createClient(SceneService, createGrpcWebTransport({ baseUrl }));

async function drop(variant: string, x: number, y: number): Promise<string> {
  try {
    const { point, inColumn } = await navigation.dropTarget({ scene: "pool", variant, point: { x, y } });
    return `${inColumn ? "falls" : "is moved"} to ${point?.x}, ${point?.y}`;
  } catch (error) {
    if (error instanceof ConnectError && error.code === Code.NotFound) return `is refused: ${error.rawMessage}`;
    throw error;
  }
}

// The stream gives the present revision and then each change. A real editor would keep reading it.
const watching = new AbortController();
for await (const { revision } of scenes.watchScenes({ scenes: ["pool"] }, { signal: watching.signal })) {
  console.log(`pool, revision ${revision}`);
  for (const variant of ["poolside", "shade", "winter"]) {
    console.log(`${variant}: the ball ${await drop(variant, 600, 100)}`);
  }
  break;
}
watching.abort();

// A client that never waits for its server. It answers each question itself, and the server's answer only confirms that.
// `?server=URL` names the server, and `?delay=150` holds each of its answers back for so many milliseconds.

import { equals } from "@bufbuild/protobuf";
import { createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import {
  Actor,
  ActorState,
  type BatchRequest,
  type BatchResponse,
  BatchResponseSchema,
  follow,
  type GetGridResponse,
  loadNavigator,
  NavigationService,
  SceneKind,
  SceneService,
} from "footpath-engine";

const SCENE = "lido";
/** This is in world units a second. */
const SPEED = 240;
const KEYS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const options = new URLSearchParams(location.search);
const late: Interceptor = (next) => async (request) => {
  const response = await next(request);
  await new Promise((resume) => setTimeout(resume, Number(options.get("delay"))));
  return response;
};
const baseUrl = options.get("server") ?? "http://127.0.0.1:50051";
const transport = createGrpcWebTransport({ baseUrl, interceptors: [late] });
const server = createClient(NavigationService, transport);
const engine = await loadNavigator(SceneKind.GRID);
const canvas = document.querySelector("canvas") as HTMLCanvasElement;
const output = document.querySelector("output") as HTMLOutputElement;
const held = new Set<string>();
const counts = { predicted: 0, confirmed: 0, corrected: 0, unanswered: 0 };
let grid: GetGridResponse | undefined;

/** Answers at once, and asks the server too. The two differ only while the scene's revisions do. */
function predict(request: Parameters<typeof engine.batch>[0]): BatchResponse {
  const guess = engine.batch(request);
  counts.predicted++;
  server.batch(request).then(
    (truth) => (equals(BatchResponseSchema, truth, guess) ? counts.confirmed++ : correct(truth)),
    () => counts.unanswered++,
  );
  return guess;
}

function correct({ answers: [{ answer }] }: BatchResponse): void {
  counts.corrected++;
  if (answer.case === "moveAlong" && answer.value.point) hero.place(answer.value.point);
  else hero.askAgain();
}

const start = { position: { x: 120, y: 320 }, surroundings: { scene: SCENE }, settings: { speed: SPEED } };
const hero = new Actor(engine, start, { batch: async (request: BatchRequest) => predict(request) });
const canMove = (): boolean => hero.state === ActorState.IDLE || hero.state === ActorState.WALKING;

function moveByKeys(seconds: number): void {
  const [right, down] = [0, 1].map((axis) => [...held].reduce((sum, key) => sum + KEYS[key][axis], 0));
  if ((right === 0 && down === 0) || !canMove()) return;
  const [{ x, y }, stride] = [hero.position, (SPEED * seconds) / Math.hypot(right, down)];
  const value = { start: { x, y }, target: { x: x + right * stride, y: y + down * stride } };
  const [{ answer }] = predict({ scene: SCENE, queries: [{ query: { case: "moveAlong", value } }] }).answers;
  if (answer.case === "moveAlong" && answer.value.point) hero.place(answer.value.point);
}

function draw({ summary, walkable, cellSize, revision }: GetGridResponse): void {
  const [pen, columns] = [canvas.getContext("2d") as CanvasRenderingContext2D, summary?.columns ?? 0];
  pen.fillStyle = "#7cc4e8";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = "#efe3c8";
  for (let cell = 0; cell < 8 * walkable.length; cell++) {
    const [column, row] = [cell % columns, Math.floor(cell / columns)];
    if ((walkable[cell >> 3] >> (cell & 7)) & 1) pen.fillRect(column * cellSize, row * cellSize, cellSize, cellSize);
  }
  const { x, y } = hero.position;
  pen.fillStyle = "#c8442d";
  pen.fillRect(x - 11, y - 46, 22, 46);
  pen.beginPath();
  pen.arc(x, y - 59, 12, 0, 2 * Math.PI);
  pen.fill();
  const tally = Object.entries(counts).map(([name, count]) => `${count} ${name}`);
  const doing = ActorState[hero.state].toLowerCase();
  output.value = `At ${Math.round(x)}, ${Math.round(y)}, ${doing}. Revision ${revision}: ${tally.join(", ")}.`;
}

let last = performance.now();
function frame(now: number): void {
  const seconds = Math.min(Math.max(now - last, 0) / 1000, 0.1);
  last = now;
  if (grid) {
    moveByKeys(seconds);
    hero.update(seconds);
    draw(grid);
  }
  requestAnimationFrame(frame);
}

const at = (event: PointerEvent): { x: number; y: number } => ({ x: event.offsetX, y: event.offsetY });
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  hero.pointer("press", at(event));
};
canvas.onpointermove = (event) => hero.pointer(event.buttons ? "drag" : "hover", at(event));
canvas.onpointerup = (event) => {
  if (!hero.pointer("release", at(event)) && grid && canMove()) hero.walk({ goal: at(event) });
};
window.onkeydown = (event: KeyboardEvent) => {
  if (!(event.key in KEYS)) return;
  held.add(event.key);
  event.preventDefault();
};
window.onkeyup = (event: KeyboardEvent) => held.delete(event.key);
window.onblur = () => held.clear();
requestAnimationFrame(frame);

for await (const { deleted } of follow(engine, createClient(SceneService, transport), { scenes: [SCENE] })) {
  grid = deleted ? undefined : engine.getGrid({ scene: SCENE });
  if (grid) hero.askAgain();
}

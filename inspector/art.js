// Background pictures, which stay in the browser, and new scenes that are traced from one.

import { call } from "./api.js";
import { button, element, find, input, select, write } from "./dom.js";
import { explain, settle, warn } from "./notices.js";
import { choose, refresh } from "./scenes.js";
import { changed, state } from "./state.js";
import { chooseTool } from "./tools.js";

const dialog = find("scene-dialog", HTMLDialogElement);

/** Unlike createImageBitmap, an image element also reads SVG. @type {(file: File) => Promise<HTMLImageElement | null>} */
async function read(file) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  try {
    await image.decode();
    settle("image");
    return image;
  } catch {
    warn(
      `Cannot show ${file.name}: the background must be an image, such as a PNG, a JPEG or an SVG.`,
      "image",
      "choice",
    );
    return null;
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

/** @type {(file: File) => Promise<void>} */
export async function showArt(file) {
  const { scene } = state;
  const image = await read(file);
  if (image) state.art.set(scene, { image, doesFillBounds: state.art.get(scene)?.doesFillBounds ?? true });
  changed();
}

/** The scene has a unit to each of the picture's pixels, and no ground yet. @type {(file: File) => Promise<void>} */
export async function startSceneFrom(file) {
  const image = await read(file);
  if (!image) return;
  input("scene-name").value = file.name.replace(/\.[^.]*$/, "");
  write("scene-size", `The scene will be ${image.width} \u00d7 ${image.height}, a unit to each pixel.`);
  write("scene-fault", "");
  element("scene-form").onsubmit = async (event) => {
    event.preventDefault();
    try {
      await create(input("scene-name").value.trim(), select("scene-kind").value, image);
    } catch (error) {
      write("scene-fault", explain("create the scene", error));
    }
  };
  dialog.showModal();
}

/** @type {(name: string, kind: string, image: HTMLImageElement) => Promise<void>} */
async function create(name, kind, image) {
  if (state.scenes.some((scene) => scene.name === name)) throw new Error("there is one of that name already");
  const cellSize = kind === "SCENE_KIND_GRID" ? input("scene-cell-size").valueAsNumber : undefined;
  const bounds = { x: 0, y: 0, width: image.width, height: image.height };
  const scene = { name, kind, bounds, cellSize, variants: { default: {} } };
  await call("SceneService/PutScene", { scene, expectedRevision: 0 }, "");
  dialog.close();
  state.art.set(name, { image, doesFillBounds: false });
  await refresh(false);
  await choose({ scene: name, flags: [] });
  state.material = "ground";
  chooseTool("polygon");
}

button("scene-cancel").onclick = () => dialog.close();
select("scene-kind").oninput = () => {
  input("scene-cell-size").disabled = select("scene-kind").value !== "SCENE_KIND_GRID";
};

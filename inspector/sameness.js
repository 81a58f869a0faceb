// Tells whether a save left the ground as it was, as when a walkable shape lies under a blocked one.

import { call } from "./api.js";
import { tiles } from "./ground.js";
import { areaOf, extentOf, outlineOf } from "./outlines.js";
import { overlap } from "./plan.js";
import { address } from "./state.js";
import { decode } from "./tile.js";

/** Walk boxes may be cut up afresh, which changes their area by up to this share. */
const ROUNDING = 1e-9;

/**
 * Call this before the save, and its result after it. That gives false wherever it cannot be sure.
 * @type {(grid: Grid, edits: Edit[]) => (revision: number) => Promise<boolean>}
 */
export function rememberGround(grid, edits) {
  const drawn = edits.flatMap((edit) => {
    if (edit.kind === "add" && edit.list !== "links") return [extentOf(outlineOf(edit.thing).points)];
    return edit.kind === "paint" ? edit.rects : [];
  });
  const before = [...tiles.values()].filter((tile) => drawn.some((rect) => overlap(rect, tile.rect)));
  const isOnlyGround = edits.every((edit) => edit.kind === "paint" || (edit.kind === "add" && edit.list !== "links"));
  const isKnown = !grid.window || (before.length > 0 && before.every((tile) => tile.revision === grid.revision));
  const request = { ...structuredClone(address()), withTerrain: true };

  /** @type {(revision: number) => Promise<boolean>} */
  async function compare(revision) {
    for (const tile of grid.window ? before : [undefined]) {
      const after = await call("SceneService/GetGrid", { ...request, window: tile?.rect }, "");
      const isAlike = tile
        ? decode(after.terrain).every(
            (number, cell) => after.terrainNames[number] === tile.terrainNames[tile.terrain[cell]],
          )
        : haveSameAreas(grid, after);
      if (
        !isAlike ||
        after.revision !== revision ||
        String(Object.values(after.bounds)) !== String(Object.values(grid.bounds))
      )
        return false;
    }
    return true;
  }
  return async (revision) => isOnlyGround && isKnown && compare(revision).catch(() => false);
}

/** @type {(before: Grid, after: Grid) => boolean} */
function haveSameAreas(before, after) {
  /** @type {(grid: Grid, name: string) => number} */
  const area = ({ polygons }, name) =>
    polygons.reduce((sum, { points, terrain }) => sum + (terrain === name ? areaOf(points) : 0), 0);
  return [...before.terrainNames, ...after.terrainNames].every(
    (name) => Math.abs(area(before, name) - area(after, name)) <= ROUNDING * area(before, name),
  );
}

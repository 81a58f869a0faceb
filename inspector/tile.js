// One window of a grid: what is in each of its cells, and its picture at a pixel a cell.

import { BLOCKED, dimmed, mix, ofHeight, ofIsland, ofTerrain } from "./palette.js";

/**
 * @typedef {object} Look How to colour cells.
 * @property {boolean} blocked
 * @property {boolean} terrain
 * @property {boolean} islands
 * @property {number} mainland The number of the largest island.
 * @property {number} floor The highest of a cell that shows, counted from 1; 0 for all.
 * @property {number} low The height of the level's lowest floor.
 * @property {number} high
 */

/** @type {(base64: string) => Uint8Array} */
export function decode(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
}

/** A spot is a walkable cell or a floor. They are numbered as in the answer's `islands`. */
export class Tile {
  #canvas = document.createElement("canvas");
  #drawnAs = "";

  /**
   * @param {Grid} grid
   * @param {number} load Greater for a tile that came after a later change of any kind.
   */
  constructor({ window, bounds, cellSize, floors, walkable, terrain, terrainNames, islands, revision }, load) {
    this.revision = revision;
    this.load = load;
    const { column, row, columns, rows } = window ?? { column: 0, row: 0, columns: 0, rows: 0 };
    const [x, y] = [bounds.x + column * cellSize, bounds.y + row * cellSize];
    this.rect = { x, y, width: columns * cellSize, height: rows * cellSize };
    this.cellSize = cellSize;
    this.columns = this.#canvas.width = columns;
    this.rows = this.#canvas.height = rows;
    this.terrain = decode(terrain);
    this.terrainNames = terrainNames;
    this.islands = Uint32Array.from(islands);
    /** This has the count of spots on each island. @type {Map<number, number>} */
    this.islandSizes = new Map();
    for (const island of islands) this.islandSizes.set(island, (this.islandSizes.get(island) ?? 0) + 1);
    this.heights = floors && Float32Array.from(floors.heights);
    /** The first spot of each cell, and then their count. */
    this.firsts = new Uint32Array(columns * rows + 1);
    const bits = decode(walkable);
    for (let cell = 0; cell < columns * rows; cell++) {
      this.firsts[cell + 1] = this.firsts[cell] + (floors ? floors.counts[cell] : (bits[cell >> 3] >> (cell & 7)) & 1);
    }
  }

  /** The spot that shows in a cell, or -1. @type {(cell: number, floor: number) => number} */
  #spot(cell, floor) {
    const count = this.firsts[cell + 1] - this.firsts[cell];
    return count === 0 ? -1 : this.firsts[cell] + Math.min(count, floor || count) - 1;
  }

  /**
   * @param {Xy} point
   * @param {number} floor
   * @returns {{isWalkable: boolean, terrain: string, height?: number, heights?: Float32Array, island?: number} | undefined}
   */
  at(point, floor) {
    const [column, row] = [point.x - this.rect.x, point.y - this.rect.y].map((part) =>
      Math.floor(part / this.cellSize),
    );
    if (column < 0 || row < 0 || column >= this.columns || row >= this.rows) return undefined;
    const cell = row * this.columns + column;
    const spot = this.#spot(cell, floor);
    const terrain = this.terrainNames[this.terrain[this.heights ? spot : cell]] ?? "";
    const heights = this.heights?.subarray(this.firsts[cell], this.firsts[cell + 1]);
    return { isWalkable: spot >= 0, terrain, height: this.heights?.[spot], heights, island: this.islands[spot] };
  }

  /** @type {(look: Look) => HTMLCanvasElement} */
  picture(look) {
    if (this.#drawnAs === JSON.stringify(look)) return this.#canvas;
    this.#drawnAs = JSON.stringify(look);
    const [image, colourOf] = [new ImageData(this.columns, this.rows), this.#colouring(look)];
    const { data } = image;
    for (let cell = 0; cell < this.columns * this.rows; cell++) {
      const colour = colourOf(cell, this.#spot(cell, look.floor));
      if (!colour) continue;
      data[4 * cell] = colour[0];
      data[4 * cell + 1] = colour[1];
      data[4 * cell + 2] = colour[2];
      data[4 * cell + 3] = 255;
    }
    this.#canvas.getContext("2d")?.putImageData(image, 0, 0);
    return this.#canvas;
  }

  /** @type {(look: Look) => (cell: number, spot: number) => Colour | null} */
  #colouring({ blocked, terrain, islands, mainland, floor, low, high }) {
    const open = this.terrainNames.map((name) => ofTerrain(terrain ? name : "ground", this.terrainNames));
    const shut = this.terrainNames.map((name) =>
      terrain && name ? dimmed(ofTerrain(name, this.terrainNames)) : blocked ? BLOCKED : null,
    );
    const [heights, byIsland] = [this.heights, islands && this.islands.length > 0];
    if (!heights) {
      return (cell, spot) =>
        spot < 0
          ? shut[this.terrain[cell]]
          : byIsland
            ? ofIsland(this.islands[spot], mainland)
            : open[this.terrain[cell]];
    }
    return (cell, spot) => {
      if (spot < 0) return shut[0];
      let colour = byIsland
        ? ofIsland(this.islands[spot], mainland)
        : ofHeight(high > low ? (heights[spot] - low) / (high - low) : 0.5);
      const material = this.terrain[spot];
      if (terrain && !byIsland && this.terrainNames[material] !== "ground") colour = mix(colour, open[material], 0.5);
      return spot - this.firsts[cell] + 1 < floor ? dimmed(colour) : colour;
    };
  }
}

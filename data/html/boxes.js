// Lays frames out as rows of boxes. Frames that are too thin to see get no box of their own.
import { scopeLength } from "./dom.js";
import { lineageOf } from "./tree.js";

/**
 * @typedef {import("./tree.js").Frame} Frame
 *
 * @typedef {object} Box A frame's place, in pixels.
 * @property {Frame} frame
 * @property {number} left
 * @property {number} width
 * @property {number} [thin] If set, the box stands for this many frames, and `frame` is the widest.
 */

const THINNEST_PIXELS = 1.5;

/**
 * Adds to `row` the boxes under `parent`. Frames too thin to see share one, since a gap would read
 * as the parent's self cost.
 * @param {Box[]} row
 * @param {Box} parent
 * @param {number} scale Pixels for a unit of cost.
 */
function placeChildren(row, parent, scale) {
  /** @type {Box & {thin: number} | undefined} */
  let rest;
  let { left } = parent;
  for (const frame of parent.frame.children) {
    const width = frame.width * scale;
    if (width >= THINNEST_PIXELS && !rest) {
      row.push({ frame, left, width });
      left += width;
    } else if (width > 0) {
      rest ??= { frame, left, width: 0, thin: 0 };
      rest.width += width;
      rest.thin++;
    }
  }
  if (rest && rest.width >= THINNEST_PIXELS) row.push(rest);
}

/**
 * @param {Frame} zoomed It gets the whole width, as do the frames that lead to it.
 * @param {number} width
 * @returns {Box[][]} by depth
 */
export function layOutFrames(zoomed, width) {
  const rows = lineageOf(zoomed).map((frame) => /** @type {Box[]} */ ([{ frame, left: 0, width }]));
  for (;;) {
    /** @type {Box[]} */
    const row = [];
    for (const parent of rows[rows.length - 1])
      if (!parent.thin) placeChildren(row, parent, width / zoomed.width);
    if (row.length === 0) return rows;
    rows.push(row);
  }
}

/**
 * The widest box of a wanted function, and its row. Of equals, it is the first.
 * @param {Box[][]} rows
 * @param {(id: number) => boolean} isWanted
 */
export function findWidest(rows, isWanted) {
  /** @type {{box: Box, row: number} | undefined} */
  let widest;
  rows.forEach((boxes, row) => {
    for (const box of boxes) {
      if (!box.thin && box.width > (widest?.box.width ?? 0) && isWanted(box.frame.id))
        widest = { box, row };
    }
  });
  return widest;
}

/**
 * The first box of `row` that is right over or under `box`.
 * @param {Box[] | undefined} row
 * @param {Box} box
 */
export function findTouching(row, { left, width }) {
  const rounding = 0.01;
  return row?.find(
    (other) => other.left + other.width > left + rounding && other.left < left + width - rounding,
  );
}

/**
 * A name that does not fit loses its class or path first: "…scan", and not "lexer<…".
 * @param {string} name
 * @param {number} columns
 */
export function fitLabel(name, columns) {
  if (name.length <= columns) return name;

  const start = scopeLength(name);
  const rest = name.slice(start);
  return start > 0 && rest.length + 1 <= columns ? `…${rest}` : rest;
}

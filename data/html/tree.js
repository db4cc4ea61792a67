// The flame graph's frames, from the top down or inverted. Nothing here recurses on their depth.
import { nameOf } from "./model.js";

/** @typedef {import("./model.js").Metric} Metric */

export class Frame {
  self = 0;
  total = 0;
  baseSelf = 0;
  baseTotal = 0;

  /** The total; but a negative cost takes room too, and so does one that is gone. */
  width = 0;

  /** @type {Frame[]} */
  #children = [];

  /**
   * In an inverted tree, the stacks that pass through this frame, until its children are needed.
   * @type {{leaf: Frame, at: Frame}[]}
   */
  stacks = [];

  /**
   * @param {number} id
   * @param {Frame | null} parent
   */
  constructor(id, parent) {
    this.id = id;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    if (parent) parent.#children.push(this);
  }

  get name() {
    return this.id >= 0 ? nameOf(this.id) : this.parent ? "(pruned)" : "all";
  }

  /** Widest first. Inverting a whole tree takes its size times its depth, so this is lazy. */
  get children() {
    if (this.stacks.length > 0) this.#findCallers();
    return this.#children;
  }

  /**
   * @param {number} cost
   * @param {number} baseCost
   * @param {number} width
   */
  add(cost, baseCost, width = Math.max(Math.abs(cost), Math.abs(baseCost))) {
    this.total += cost;
    this.baseTotal += baseCost;
    this.width += width;
  }

  #findCallers() {
    /** @type {Map<number, Frame>} */
    const callers = new Map();
    for (const { leaf, at } of this.stacks.splice(0)) {
      if (!at.parent?.parent) continue;
      const caller = callers.get(at.parent.id) ?? new Frame(at.parent.id, this);
      callers.set(caller.id, caller);
      caller.add(leaf.self, leaf.baseSelf);
      caller.stacks.push({ leaf, at: at.parent });
    }
    this.#children.sort(widestFirst);
  }
}

/**
 * @param {Frame} a
 * @param {Frame} b
 */
function widestFirst(a, b) {
  return Number(a.id < 0) - Number(b.id < 0) || b.width - a.width || a.id - b.id;
}

/**
 * @param {Metric} metric
 * @returns {Frame[]} the top, and then each frame before its callees
 */
export function buildFrames(metric) {
  /** @type {Frame[]} */
  const path = [];
  const frames = metric.frames.map(([id, depth, self, baseSelf = 0]) => {
    const frame = (path[depth] = new Frame(id, path[depth - 1] ?? null));
    frame.self = self;
    frame.baseSelf = baseSelf;
    frame.add(self, baseSelf);
    return frame;
  });
  for (let i = frames.length - 1; i > 0; i--)
    frames[i].parent?.add(frames[i].total, frames[i].baseTotal, frames[i].width);
  return frames;
}

/**
 * Functions by self cost, each over its callers. A function's cost in pruned stacks is known from
 * the table, so it has its true width even where its callers are not all known.
 * @param {Metric} metric
 * @param {Frame[]} frames
 */
export function invertFrames(metric, frames) {
  const top = new Frame(-1, null);
  /** @type {Map<number, Frame>} */
  const leaves = new Map();
  const leafOf = (/** @type {number} */ id) => {
    const leaf = leaves.get(id) ?? new Frame(id, top);
    leaves.set(id, leaf);
    return leaf;
  };

  for (const frame of frames) {
    if (!frame.parent || (frame.self === 0 && frame.baseSelf === 0)) continue;
    leafOf(frame.id).add(frame.self, frame.baseSelf);
    if (frame.id >= 0) leafOf(frame.id).stacks.push({ leaf: frame, at: frame });
  }
  if (leaves.has(-1)) restorePruned(metric, leafOf);
  top.add(frames[0].self, frames[0].baseSelf);
  for (const leaf of leaves.values()) {
    leaf.self = leaf.total;
    top.add(leaf.total, leaf.baseTotal, leaf.width);
  }
  top.children.sort(widestFirst);
  return top;
}

/**
 * @param {Metric} metric
 * @param {(id: number) => Frame} leafOf
 */
function restorePruned(metric, leafOf) {
  const pruned = leafOf(-1);
  const rounding = 1e-9 * Math.abs(metric.total);
  for (const row of metric.rows) {
    const leaf = leafOf(row.id);
    const cost = row.self - leaf.total;
    const baseCost = (row.base?.self ?? 0) - leaf.baseTotal;
    if (Math.abs(cost) + Math.abs(baseCost) <= rounding) continue;
    leaf.add(cost, baseCost);
    new Frame(-1, leaf).add(cost, baseCost);
    pruned.add(-cost, -baseCost);
  }
  pruned.width = Math.max(Math.abs(pruned.total), Math.abs(pruned.baseTotal));
}

/**
 * @param {Frame} frame
 * @returns {Frame[]} from the top down to `frame`
 */
export function lineageOf(frame) {
  const lineage = [frame];
  for (let at = frame.parent; at; at = at.parent) lineage.push(at);
  return lineage.reverse();
}

/** @param {Frame} frame */
export function pathOf(frame) {
  const [, ...below] = lineageOf(frame);
  return below.map(({ id }) => id).join(".");
}

/**
 * The frame at the end of `path`, or the last one on it that there is.
 * @param {Frame} top
 * @param {string} path
 */
export function followPath(top, path) {
  let frame = top;
  for (const step of path.split(".")) {
    const child = frame.children.find(({ id }) => String(id) === step);
    if (!child) break;
    frame = child;
  }
  return frame;
}

/**
 * The cost of the stacks that have a match on them, each counted once.
 * @param {Frame[]} frames
 * @param {boolean[]} matches
 */
export function matchedCost(frames, matches) {
  let cost = 0;
  let matchDepth = Infinity;
  for (const frame of frames) {
    if (frame.depth > matchDepth) continue;
    matchDepth = matches[frame.id] ? frame.depth : Infinity;
    if (matches[frame.id]) cost += frame.total;
  }
  return cost;
}

// The flame graph's frames, from the top down, inverted, or around one function.
// Nothing here recurses on their depth.
import { nameOf } from "./model.js";

/**
 * @typedef {import("./model.js").Metric} Metric
 * @typedef {{total: number, baseTotal: number, width?: number}} Weight
 */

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
   * Until its children are needed, the frames of the top-down tree that were merged into this one.
   * Where the children are callers, each has the weight that it carries up to them.
   * @type {{at: Frame, weight?: Weight}[]}
   */
  merged = [];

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
    if (this.merged.length > 0) this.#findChildren();
    return this.#children;
  }

  /** @param {Weight} weight */
  add({ total, baseTotal, width = Math.max(Math.abs(total), Math.abs(baseTotal)) }) {
    this.total += total;
    this.baseTotal += baseTotal;
    this.width += width;
  }

  /**
   * Takes in `at` with its callees; or with its callers, if there is a `weight`.
   * @param {Frame} at
   * @param {Weight} [weight]
   */
  merge(at, weight) {
    this.add(weight ?? at);
    this.merged.push({ at, weight });
    if (!weight) this.self += at.self;
  }

  /** A function that gives the child with some id, and makes it if there is none. */
  childFinder() {
    const found = new Map(this.#children.map((child) => [child.id, child]));
    return (/** @type {number} */ id) => {
      const child = found.get(id) ?? new Frame(id, this);
      found.set(id, child);
      return child;
    };
  }

  #findChildren() {
    const childFor = this.childFinder();
    for (const { at, weight } of this.merged.splice(0)) {
      for (const next of !weight ? at.children : at.parent?.parent ? [at.parent] : [])
        childFor(next.id).merge(next, weight);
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
    frame.add({ total: self, baseTotal: baseSelf });
    return frame;
  });
  for (let i = frames.length - 1; i > 0; i--) frames[i].parent?.add(frames[i]);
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
  const leafOf = top.childFinder();

  for (const frame of frames) {
    if (!frame.parent || (frame.self === 0 && frame.baseSelf === 0)) continue;
    const weight = { total: frame.self, baseTotal: frame.baseSelf };
    if (frame.id >= 0) leafOf(frame.id).merge(frame, weight);
    else leafOf(frame.id).add(weight);
  }
  if (top.children.some(({ id }) => id < 0)) restorePruned(metric, leafOf);
  top.add({ total: frames[0].self, baseTotal: frames[0].baseSelf });
  for (const leaf of top.children) {
    leaf.self = leaf.total;
    top.add(leaf);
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
  for (const row of metric.rows) {
    const leaf = leafOf(row.id);
    const total = row.self - leaf.total;
    const baseTotal = (row.base?.self ?? 0) - leaf.baseTotal;
    if (isRounding(metric, { total, baseTotal })) continue;
    leaf.add({ total, baseTotal });
    new Frame(-1, leaf).add({ total, baseTotal });
    pruned.add({ total: -total, baseTotal: -baseTotal });
  }
  pruned.width = Math.max(Math.abs(pruned.total), Math.abs(pruned.baseTotal));
}

/**
 * @param {Metric} metric
 * @param {Weight} weight
 */
function isRounding(metric, { total, baseTotal }) {
  return Math.abs(total) + Math.abs(baseTotal) <= 1e-9 * Math.abs(metric.total);
}

/**
 * Brings the children of `root` up to the cost that they should have together. Where stacks were
 * pruned, the arcs still tell the first step.
 * @param {Metric} metric
 * @param {Frame} root
 * @param {Weight} whole
 * @param {(Weight & {id: number})[]} arcs Each has the id of its far end.
 */
function restoreChildren(metric, root, whole, arcs) {
  const { children } = root;
  const childFor = root.childFinder();
  const known = new Map(children.map((child) => [child.id, child]));
  const missing = { ...whole };
  const keys = /** @type {const} */ (["total", "baseTotal"]);

  for (const key of keys) for (const child of children) missing[key] -= child[key];
  for (const arc of [...arcs, { id: -1, total: Infinity, baseTotal: Infinity }]) {
    const gap = { total: 0, baseTotal: 0 };
    for (const key of keys) {
      gap[key] = Math.max(Math.min(arc[key] - (known.get(arc.id)?.[key] ?? 0), missing[key]), 0);
      missing[key] -= gap[key];
    }
    if (isRounding(metric, gap)) continue;
    childFor(arc.id).add(gap);
    if (arc.id >= 0) childFor(arc.id).childFinder()(-1).add(gap);
  }
  children.sort(widestFirst);
}

/**
 * Gives the two trees of a function the cost that the table has for it.
 * @param {Metric} metric
 * @param {import("./model.js").Row} row
 * @param {Frame} callers
 * @param {Frame} callees
 */
function restoreRoot(metric, { id, self, inclusive, base }, callers, callees) {
  const whole = { total: inclusive, baseTotal: base?.inclusive ?? 0 };
  const called = { total: inclusive - self, baseTotal: whole.baseTotal - (base?.self ?? 0) };
  const missing = {
    total: inclusive - callers.total,
    baseTotal: whole.baseTotal - callers.baseTotal,
  };
  const arcsFrom = (/** @type {0 | 1} */ near, /** @type {0 | 1} */ far) =>
    metric.arcs
      .filter((arc) => arc[near] === id && arc[far] !== id)
      .map((arc) => ({ id: arc[far], total: arc[3] ?? 0, baseTotal: arc[5] ?? 0 }));

  if (isRounding(metric, missing)) return;
  restoreChildren(metric, callers, whole, arcsFrom(1, 0));
  restoreChildren(metric, callees, called, arcsFrom(0, 1));
  callers.add(missing);
  callees.add(missing);
  callees.self = self;
}

/**
 * The outermost frames of the wanted functions. No stack passes through two of them.
 * @param {Frame[]} frames
 * @param {(id: number) => boolean} isWanted
 */
function outermostFrames(frames, isWanted) {
  let wantedDepth = Infinity;
  return frames.filter(({ id, depth }) => {
    if (depth > wantedDepth) return false;
    wantedDepth = isWanted(id) ? depth : Infinity;
    return wantedDepth === depth;
  });
}

/**
 * All the stacks through one function, as two trees that have it as their root.
 * @param {Metric} metric
 * @param {Frame[]} frames
 * @param {number} id
 */
export function rootAt(metric, frames, id) {
  const callers = new Frame(id, null);
  const callees = new Frame(id, null);
  const row = metric.rowOf.get(id);

  for (const frame of outermostFrames(frames, (other) => other === id)) {
    callers.merge(frame, frame);
    callees.merge(frame);
  }

  // An inferred tree need not agree with the table, so there a difference is no sign of pruning.
  if (row && metric.prunedFrames > 0 && (!metric.inferred || callees.width === 0))
    restoreRoot(metric, row, callers, callees);
  return { callers, callees };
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
  return outermostFrames(frames, (id) => matches[id]).reduce((sum, { total }) => sum + total, 0);
}

// The data that mprofc puts in the page. Rows are arrays, which keeps a large profile small.
import { byId } from "./dom.js";

/**
 * @typedef {[low: number, high: number | null, calls: number, time: number | null]} Bucket
 * @typedef {{whole: Bucket, p50: Bucket, p90: Bucket, p99: Bucket, buckets: Bucket[]}} Latency
 * @typedef {[name: string, file: number, object: number, category: number, latency?: Latency]}
 *   Identity Its index is the function's id. Its numbers are indexes into the places.
 * @typedef {[id: number, self: number, inclusive: number, calls?: number | null,
 *   selfCalls?: number | null, cycle?: number | null, estimate?: boolean, least?: number,
 *   most?: number]} RowData
 * @typedef {[self: number, inclusive: number, calls: number | null] | null} FiguresData
 * @typedef {[id: number, base: FiguresData, now: FiguresData, noise: number, verdict: string | null,
 *   estimate?: number]} ChangeData
 * @typedef {[caller: number, callee: number, cost: number | null, calls?: number | null,
 *   baseCost?: number, baseCalls?: number | null]} Arc Its cost is null within a recursion.
 * @typedef {[id: number, depth: number, self: number, baseSelf?: number]} FrameData
 *   Each is followed by its callees. The id is -1 for the top, and for pruned callees.
 * @typedef {{tone: string, text: string}} Sentence
 *
 * @typedef {object} MetricData
 * @property {string} name
 * @property {string | null} description
 * @property {string} unit
 * @property {number} decimals
 * @property {string} kind
 * @property {string} evidence
 * @property {number} total
 * @property {number} [baseTotal] Only where two profiles are compared.
 * @property {number} [unattributed]
 * @property {number} [baseUnattributed]
 * @property {number | null} [samples]
 * @property {string[]} method
 * @property {RowData[]} [functions]
 * @property {ChangeData[]} [changes] In their place, for diff and check.
 * @property {number} omittedFunctions
 * @property {number} omittedCost Their self cost, or its change.
 * @property {number} [cycleCount]
 * @property {[members: number, inclusive: number][]} [cycles]
 * @property {FrameData[]} frames
 * @property {boolean} inferred The frames are shares of a graph, and were never seen as stacks.
 * @property {number} prunedFrames
 * @property {number} prunedCost
 * @property {Arc[]} arcs
 * @property {number} omittedArcs
 * @property {{code: string, message: string}[]} warnings
 *
 * @typedef {object} Report
 * @property {string} title
 * @property {string | null} source
 * @property {number} [runs]
 * @property {string | null} [sort]
 * @property {boolean} [inverted]
 * @property {string | null} [verdict]
 * @property {Sentence[]} [findings]
 * @property {MetricData[]} metrics
 *
 * @typedef {{self: number, inclusive: number, calls: number | null}} Figures
 *
 * @typedef {object} Row One function in one metric.
 * @property {number} id
 * @property {string} name
 * @property {number} self
 * @property {number} inclusive
 * @property {number | null} calls
 * @property {number} [selfCalls]
 * @property {number} [cycle]
 * @property {boolean} [estimate]
 * @property {number} [least]
 * @property {number} [most]
 * @property {Figures} [base]
 * @property {"new" | "gone"} [status]
 * @property {number} [noise]
 * @property {string | null} [verdict]
 *
 * @typedef {MetricData & {rows: Row[], rowOf: Map<number, Row>, compared: boolean}} Metric
 */

/** @param {string} name */
function readData(name) {
  return JSON.parse(byId(`data-${name}`).textContent ?? "");
}

/** @type {Report} */
export const report = readData("report");

/** @type {Identity[]} */
export const identities = readData("identities");

/** @type {(string | null)[]} */
const places = readData("places");

/** @param {number} id */
export function nameOf(id) {
  return identities[id][0];
}

/** @param {number} id */
export function placesOf(id) {
  const [, file, object, category] = identities[id];
  return { file: places[file], object: places[object], category: places[category] };
}

/**
 * What a function is part of, in a word: its category, or else its binary or source file.
 * @param {number} id
 */
export function groupOf(id) {
  const { file, object, category } = placesOf(id);
  const path = object ?? file ?? "";
  return category ?? path.slice(path.lastIndexOf("/") + 1);
}

/**
 * @param {RowData} values
 * @returns {Row}
 */
function parseRow([id, self, inclusive, calls = null, selfCalls, cycle, estimate, least, most]) {
  return {
    id,
    name: nameOf(id),
    self,
    inclusive,
    calls,
    selfCalls: selfCalls ?? 0,
    cycle: cycle ?? 0,
    estimate,
    least,
    most,
  };
}

/**
 * @param {FiguresData} side
 * @returns {Figures}
 */
function parseFigures(side) {
  const [self, inclusive, calls] = side ?? [0, 0, null];
  return { self, inclusive, calls };
}

/**
 * @param {ChangeData} values
 * @param {boolean} compared
 * @returns {Row}
 */
function parseChange([id, base, now, noise, verdict, estimate], compared) {
  const row = { id, name: nameOf(id), ...parseFigures(now), noise, verdict, estimate: !!estimate };
  if (!compared) return row;
  return { ...row, base: parseFigures(base), status: !base ? "new" : !now ? "gone" : undefined };
}

/** @type {Metric[]} */
const loadedMetrics = [];

/** @param {number} index */
export function metricAt(index) {
  if (!loadedMetrics[index]) {
    const data = report.metrics[index];
    const compared = data.baseTotal !== undefined;
    const rows =
      data.changes?.map((values) => parseChange(values, compared)) ??
      data.functions?.map(parseRow) ??
      [];
    const rowOf = new Map(rows.map((row) => [row.id, row]));
    loadedMetrics[index] = { ...data, rows, rowOf, compared };
  }
  return loadedMetrics[index];
}

/**
 * The id of the function called `name`, or -1.
 * @param {Metric} metric
 * @param {string} name
 */
export function findFunction(metric, name) {
  if (name === "") return -1;
  const listed = metric.rows.find((row) => row.name === name);
  return listed?.id ?? identities.findIndex(([other]) => other === name);
}

/**
 * For each id, whether the name holds `query`, as plain text or as a pattern, in any case.
 * @param {string} query
 */
export function findMatches(query) {
  const text = query.toLowerCase();
  /** @type {RegExp | undefined} */
  let pattern;
  try {
    pattern = new RegExp(query, "i");
  } catch {
    // Names such as "operator[" are not patterns, and are found as text.
  }
  return identities.map(([name]) => name.toLowerCase().includes(text) || !!pattern?.test(name));
}

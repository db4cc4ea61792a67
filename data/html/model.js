// The data that mprofc puts in the page. Rows are arrays, which keeps a large profile small.
import { readData } from "./dom.js";

/**
 * @typedef {[low: number, high: number | null, calls: number, time: number | null]} Bucket
 * @typedef {{whole: Bucket, p50: Bucket, p90: Bucket, p99: Bucket, buckets: Bucket[]}} Latency
 * @typedef {{fullName?: string, inlined?: boolean, latency?: Latency}} Extras
 * @typedef {[name: string, file: number, object: number, category: number, extras?: Extras]}
 *   Identity Its index is the function's id. Its numbers are indexes into the places.
 * @typedef {[id: number, self: number, inclusive: number, error?: number | null,
 *   calls?: number | null, selfCalls?: number | null, cycle?: number | null, estimate?: boolean,
 *   least?: number, most?: number]} RowData
 * @typedef {[self: number, inclusive: number, calls: number | null] | null} FiguresData
 * @typedef {[id: number, base: FiguresData, now: FiguresData, noise: number, verdict: string | null,
 *   estimate?: number]} ChangeData
 * @typedef {[caller: number, callee: number, overcounted: number, cost: number | null,
 *   calls?: number | null, baseCost?: number | null, baseCalls?: number | null]} Arc
 *   Within a recursion, its cost is null unless it was measured, and may count work twice.
 * @typedef {[id: number, file: number, line: number, self: number, called: number,
 *   text: string | null]} LineData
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
 * @property {[members: number, inclusive: number, estimate: boolean][]} [cycles]
 * @property {LineData[]} [lines]
 * @property {number} [omittedLines]
 * @property {number} [omittedSources] How many more functions --annotate matched.
 * @property {FrameData[]} frames
 * @property {boolean} inferred The frames are shares of a graph, and were never seen as stacks.
 * @property {number} prunedFrames
 * @property {number} prunedCost
 * @property {Arc[]} arcs
 * @property {boolean} arcsAreShares Their costs were not measured, but shared out.
 * @property {number} omittedArcs
 * @property {number[]} omittedNeighbours If there are such: each row's callers, then its callees.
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
 * @property {Sentence[]} [causes] Those of the findings that name a cause.
 * @property {number} omittedFullNames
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
 * @property {number} [error] One standard error of the self cost.
 * @property {number} [selfCalls]
 * @property {number} [cycle]
 * @property {boolean} [estimate]
 * @property {number} [least]
 * @property {number} [most]
 * @property {Figures} [base]
 * @property {"new" | "gone"} [status]
 * @property {number} [noise]
 * @property {string | null} [verdict]
 * @property {number} [omittedCallers]
 * @property {number} [omittedCallees]
 *
 * @typedef {MetricData & {rows: Row[], rowOf: Map<number, Row>, linesOf: Map<number, LineData[]>,
 *   compared: boolean}} Metric
 */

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
export function extrasOf(id) {
  return identities[id][4] ?? {};
}

/** @param {number} id */
export function fullNameOf(id) {
  return extrasOf(id).fullName ?? nameOf(id);
}

/** @param {number} index */
export function placeAt(index) {
  return places[index];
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
function parseRow(values) {
  const [id, self, inclusive, error, calls = null, selfCalls, cycle, estimate, least, most] =
    values;
  return {
    id,
    name: nameOf(id),
    self,
    inclusive,
    error: error ?? 0,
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
    /** @type {Map<number, LineData[]>} */
    const linesOf = new Map();

    for (let i = 0; 2 * i < data.omittedNeighbours.length; i++) {
      rows[i].omittedCallers = data.omittedNeighbours[2 * i];
      rows[i].omittedCallees = data.omittedNeighbours[2 * i + 1];
    }
    for (const line of data.lines ?? []) {
      if (!linesOf.has(line[0])) linesOf.set(line[0], []);
      linesOf.get(line[0])?.push(line);
    }
    loadedMetrics[index] = { ...data, rows, rowOf, linesOf, compared };
  }
  return loadedMetrics[index];
}

/**
 * The id that `text` gives, or -1 if there is no such function.
 * @param {string} text
 */
export function parseId(text) {
  return /^\d+$/.test(text) && Number(text) < identities.length ? Number(text) : -1;
}

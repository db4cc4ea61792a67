// All that is known of the chosen function: its figures, callers, callees and latency.
import { byId, fill, make, makeButton, withBar } from "./dom.js";
import {
  COUNT,
  TIME,
  formatChange,
  formatCost,
  formatCount,
  formatGrowth,
  formatMean,
  formatNumber,
  formatShare,
} from "./format.js";
import { identities, nameOf, placesOf } from "./model.js";
import { formatBound, formatCalls, makeTags } from "./table.js";
import { go } from "./view.js";

/**
 * @typedef {import("./model.js").Arc} Arc
 * @typedef {import("./model.js").Metric} Metric
 * @typedef {import("./model.js").Row} Row
 */

const FIRST_NEIGHBOURS = 8;
const MORE_NEIGHBOURS = 500;

/**
 * @param {string} title
 * @param {string} figure
 * @param {string} [remark]
 */
export function makeFact(title, figure, remark) {
  const value = make("dd", "", figure, !!remark && make("small", "", remark));
  return make("div", "", make("dt", "", title), value);
}

/**
 * @param {Metric} metric
 * @param {Row} row
 */
function makeCostFacts(metric, row) {
  const { self, inclusive, least, most, calls } = row;
  const cost = (/** @type {number} */ value) => formatCost(value, metric);
  const allCalls = (calls ?? 0) + (row.selfCalls ?? 0);
  const cycle = metric.cycles?.[(row.cycle ?? 0) - 1];
  const error = metric.samples && Math.sqrt(Math.abs(self * metric.total) / metric.samples);
  return [
    makeFact("Self", cost(self), formatShare(self, metric.total)),
    !!error && makeFact("Standard error", `± ${formatCost(error, metric)}`),
    metric.evidence !== "none" &&
      makeFact(
        "Inclusive",
        (row.estimate ? "~" : "") + cost(inclusive),
        formatShare(inclusive, metric.total),
      ),
    least !== undefined &&
      most !== undefined &&
      makeFact("Inclusive bounds", `${cost(least)} to ${cost(most)}`),
    calls !== null && makeFact("Calls", formatCalls(row)),
    allCalls > 0 && makeFact("Self per call", formatMean(self / allCalls, metric)),
    !!cycle &&
      makeFact(`Cycle ${row.cycle} as a whole`, cost(cycle[1]), formatCount(cycle[0], "member")),
  ];
}

/**
 * @param {Metric} metric
 * @param {Row} row
 * @param {import("./model.js").Figures} base
 */
function makeChangeFacts(metric, row, base) {
  /** @type {(title: string, a: number, b: number, unit: import("./format.js").Unit, mark?: string) => Node} */
  const change = (title, a, b, unit, mark = "") =>
    makeFact(
      title,
      `${mark}${formatMean(a, unit)} → ${mark}${formatMean(b, unit)}`,
      formatGrowth(a, b),
    );
  return [
    change("Self", base.self, row.self, metric),
    !!row.noise && makeFact("Noise in that change", `± ${formatMean(row.noise, metric)}`),
    metric.evidence !== "none" &&
      change("Inclusive", base.inclusive, row.inclusive, metric, row.estimate ? "~" : ""),
    (base.calls !== null || row.calls !== null) &&
      change("Calls", base.calls ?? 0, row.calls ?? 0, COUNT),
  ];
}

/**
 * @param {Metric} metric
 * @param {Arc} arc
 * @param {number} other The id of the function at its far end.
 */
function makeNeighbour(metric, [, , cost, calls, baseCost = 0, baseCalls], other) {
  const link = makeButton("link", nameOf(other), () => go({ fn: nameOf(other) }));
  const figures = make("td", "faint", "recursive");
  const counts = [baseCalls, calls].filter((count) => typeof count === "number");

  link.title = nameOf(other);
  if (cost !== null && metric.compared) {
    figures.className = cost === baseCost ? "faint" : cost > baseCost ? "grew" : "shrank";
    fill(figures, [
      make("span", "cost", formatChange(cost - baseCost, metric)),
      make("span", "share", formatGrowth(baseCost, cost)),
    ]);
  } else if (cost !== null) {
    figures.className = "inclusive";
    fill(figures, [
      make("span", "cost", formatCost(cost, metric)),
      withBar(make("span", "share", formatShare(cost, metric.total)), cost / metric.total),
    ]);
  }
  const times = counts.map((count) => formatNumber(count)).join(" → ");
  return make(
    "tr",
    "",
    figures,
    !!times && make("td", "calls faint", `${times}×`),
    make("td", "name", link),
  );
}

/**
 * @param {Metric} metric
 * @param {number} id
 * @param {"Callers" | "Callees"} title
 */
function makeNeighbours(metric, id, title) {
  const [near, far] =
    title === "Callers" ? /** @type {const} */ ([1, 0]) : /** @type {const} */ ([0, 1]);
  const weight = (/** @type {Arc} */ [, , cost, , baseCost = 0]) =>
    cost === null ? -1 : Math.abs(cost - baseCost);
  const arcs = metric.arcs.filter((arc) => arc[near] === id).sort((a, b) => weight(b) - weight(a));
  const body = make("tbody", "");
  const more = makeButton("link more-rows", "", () => addRows(MORE_NEIGHBOURS));

  /** @param {number} count */
  function addRows(count) {
    const start = body.rows.length;
    for (const arc of arcs.slice(start, start + count))
      body.append(makeNeighbour(metric, arc, arc[far]));
    more.textContent = `${formatNumber(arcs.length - body.rows.length)} more`;
    more.hidden = body.rows.length === arcs.length;
  }

  addRows(FIRST_NEIGHBOURS);
  const heading = make("h3", "", title, make("small", "", formatNumber(arcs.length)));
  return make("section", title.toLowerCase(), heading, make("table", "", body), more);
}

/** @param {import("./model.js").Latency} latency */
function makeLatency({ whole, p50, p90, p99, buckets }) {
  const [, , allCalls, allTime] = whole;
  const rows = buckets
    .filter(([, , calls]) => calls > 0)
    .map(([low, high, calls]) => {
      const end = high === null ? "and up" : `to ${formatCost(high, TIME)}`;
      const share = withBar(make("div", "share", formatShare(calls, allCalls)), calls / allCalls);
      return make(
        "tr",
        "",
        make("td", "", `${formatCost(low, TIME)} ${end}`),
        make("td", "faint", `${formatNumber(calls)}×`),
        make("td", "name", share),
      );
    });
  const facts = make(
    "dl",
    "facts",
    allTime !== null && makeFact("Mean", formatMean(allTime / allCalls, TIME)),
    makeFact("50% of calls", formatBound(p50)),
    makeFact("90%", formatBound(p90)),
    makeFact("99%", formatBound(p99)),
  );
  return make("section", "histogram", make("h3", "", "Latency"), facts, make("table", "", ...rows));
}

/**
 * @param {Metric} metric
 * @param {number} id The function, or -1.
 */
export function showDetail(metric, id) {
  const panel = byId("detail");
  const hadFocus = panel.contains(document.activeElement);
  if (id < 0) {
    fill(panel, [make("p", "faint", "No function to show.")]);
    return;
  }

  const row = metric.rowOf.get(id);
  const latency = identities[id][4];
  const facts =
    row && (row.base ? makeChangeFacts(metric, row, row.base) : makeCostFacts(metric, row));
  const hasArcs = metric.evidence !== "none";
  const omitted = formatCount(metric.omittedArcs, "low-cost arc");
  fill(panel, [
    make("h2", "", make("code", "", nameOf(id)), ...(row ? makeTags(row) : [])),
    make("p", "faint place", Object.values(placesOf(id)).filter(Boolean).join(" · ")),
    facts
      ? make("dl", "facts", ...facts)
      : make("p", "faint", "It is not in this metric's table: it has no cost, or was left out."),
    hasArcs && makeNeighbours(metric, id, "Callers"),
    hasArcs && makeNeighbours(metric, id, "Callees"),
    metric.omittedArcs > 0 && make("p", "faint", `Left out of the whole page: ${omitted}.`),
    !!latency && makeLatency(latency),
  ]);
  panel.scrollTop = 0;
  if (hadFocus) panel.focus();
}

// All that is known of the chosen function: its figures, callers, callees, source and latency.
import { byId, fill, make, makeButton, makeFact, withBar } from "./dom.js";
import {
  COUNT,
  TIME,
  formatBound,
  formatCalls,
  formatCost,
  formatCount,
  formatGrowth,
  formatMean,
  formatNumber,
  formatShare,
  markIf,
} from "./format.js";
import { extrasOf, fullNameOf, nameOf, placesOf } from "./model.js";
import { makeMembers, makeNeighbours } from "./neighbours.js";
import { hasSource, makeSource } from "./source.js";
import { makeTags } from "./table.js";
import { choose, go } from "./view.js";

/**
 * @typedef {import("./model.js").Metric} Metric
 * @typedef {import("./model.js").Row} Row
 */

/**
 * @param {Metric} metric
 * @param {Row} row
 */
function makeCostFacts(metric, row) {
  const { self, inclusive, least, most, calls, error } = row;
  const cost = (/** @type {number} */ value) => formatCost(value, metric);
  const allCalls = (calls ?? 0) + (row.selfCalls ?? 0);
  const cycle = metric.cycles?.[(row.cycle ?? 0) - 1];
  return [
    makeFact("Self", cost(self), formatShare(self, metric.total)),
    !!error && makeFact("Standard error", `± ${formatCost(error, metric)}`),
    metric.evidence !== "none" &&
      makeFact(
        "Inclusive",
        markIf(row.estimate) + cost(inclusive),
        formatShare(inclusive, metric.total),
      ),
    least !== undefined &&
      most !== undefined &&
      makeFact("Inclusive bounds", `${cost(least)} to ${cost(most)}`),
    calls !== null && makeFact("Calls", formatCalls(row)),
    allCalls > 0 && makeFact("Self per call", formatMean(self / allCalls, metric)),
    !!cycle &&
      makeFact(
        `Cycle ${row.cycle} as a whole`,
        markIf(cycle[2]) + cost(cycle[1]),
        formatCount(cycle[0], "member"),
      ),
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
      change("Inclusive", base.inclusive, row.inclusive, metric, markIf(row.estimate)),
    (base.calls !== null || row.calls !== null) &&
      change("Calls", base.calls ?? 0, row.calls ?? 0, COUNT),
  ];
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
 * @param {number} id
 */
function makeCalls(metric, id) {
  const cycle = metric.rowOf.get(id)?.cycle;
  const hasArcs = metric.evidence !== "none";
  const { latency } = extrasOf(id);
  return [
    hasArcs && makeNeighbours(metric, id, "Callers"),
    hasArcs && makeNeighbours(metric, id, "Callees"),
    !!cycle && makeMembers(metric, cycle),
    !!latency && makeLatency(latency),
  ];
}

/** @param {boolean} showsSource */
function makeTabs(showsSource) {
  const tabs = ["Source", "Calls"].map((title) => {
    const isSource = title === "Source";
    const tab = makeButton("", title, () => go({ tab: title.toLowerCase() }));
    tab.id = `${title.toLowerCase()}-tab`;
    tab.setAttribute("aria-pressed", String(isSource === showsSource));
    return tab;
  });
  return make("div", "either", ...tabs);
}

/**
 * One line of the full name and the places, which opens to show all of them.
 * @param {number} id
 */
function makeOrigin(id) {
  const place = make("p", "faint place", Object.values(placesOf(id)).filter(Boolean).join(" · "));
  if (fullNameOf(id) === nameOf(id)) return place;
  const name = make("summary", "", make("code", "", fullNameOf(id)));
  return make("div", "", make("details", "full-name faint", name), place);
}

/**
 * @param {Metric} metric
 * @param {number} id The function, or -1.
 * @param {string} tab
 */
export function showDetail(metric, id, tab) {
  const panel = byId("detail");
  if (id < 0) {
    fill(panel, [make("p", "faint", "No function to show.")]);
    return;
  }

  const row = metric.rowOf.get(id);
  const lines = metric.linesOf.get(id);
  const showsSource = !!lines && (tab ? tab === "source" : hasSource(metric, id));
  const facts =
    row && (row.base ? makeChangeFacts(metric, row, row.base) : makeCostFacts(metric, row));
  const asRoot = makeButton("", "Show as root", () => {
    choose(id, { flame: "root" });
    byId("flame").focus();
  });

  asRoot.id = "as-root";
  asRoot.title = "In the flame graph, with its callers above and its callees below (r)";
  fill(panel, [
    make(
      "div",
      "heading",
      make("h2", "", make("code", "", nameOf(id)), ...makeTags(metric, id)),
      make("div", "tools", !!lines && makeTabs(showsSource), asRoot),
    ),
    makeOrigin(id),
    facts
      ? make("dl", "facts", ...facts)
      : make("p", "faint", "It is not in this metric's table: it has no cost, or was left out."),
    ...(showsSource ? [makeSource(metric, lines)] : makeCalls(metric, id)),
  ]);
  panel.scrollTop = 0;
}

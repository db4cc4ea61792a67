// The lists of functions under the chosen one: its callers, its callees, and its cycle's members.
import { fill, make, makeButton, makeName, withBar } from "./dom.js";
import {
  formatChange,
  formatCost,
  formatGrowth,
  formatNumber,
  formatShare,
  markIf,
} from "./format.js";
import { fullNameOf, nameOf } from "./model.js";
import { makeTags } from "./table.js";
import { choose } from "./view.js";

/**
 * @typedef {import("./model.js").Metric} Metric
 *
 * @typedef {object} Neighbour
 * @property {number} id
 * @property {number | null} cost Null for a call within a recursion that was not measured.
 * @property {number} [baseCost]
 * @property {boolean} [estimate]
 * @property {number[]} counts Its calls; in a comparison, those before and after.
 */

const FIRST_NEIGHBOURS = 8;
const MORE_NEIGHBOURS = 500;

/**
 * @param {Metric} metric
 * @param {Neighbour} neighbour
 */
function makeNeighbour(metric, { id, cost, baseCost = 0, estimate, counts }) {
  const link = makeButton("link", makeName(nameOf(id)), () => choose(id));
  const figures = make("td", "figures faint", "recursive");
  const times = counts.map((count) => formatNumber(count)).join(" → ");

  link.title = fullNameOf(id);
  if (cost !== null && metric.compared) {
    figures.className = `figures ${cost === baseCost ? "faint" : cost > baseCost ? "grew" : "shrank"}`;
    fill(figures, [
      make("span", "cost", markIf(estimate) + formatChange(cost - baseCost, metric)),
      make("span", "share", formatGrowth(baseCost, cost)),
    ]);
  } else if (cost !== null) {
    figures.className = "figures inclusive";
    fill(figures, [
      make("span", "cost", markIf(estimate) + formatCost(cost, metric)),
      withBar(make("span", "share", formatShare(cost, metric.total)), cost / metric.total),
    ]);
  }
  return make(
    "tr",
    "",
    figures,
    !!times && make("td", "calls faint", `${times}×`),
    make("td", "name", make("div", "", link, ...makeTags(metric, id))),
  );
}

/**
 * As in the text report: by cost, then those whose cost is unknown, and among equals by calls.
 * @param {Neighbour} a
 * @param {Neighbour} b
 */
function hottestFirst(a, b) {
  const weight = (/** @type {Neighbour} */ { cost, baseCost = 0 }) =>
    cost === null ? -1 : Math.abs(cost - baseCost);
  return weight(b) - weight(a) || (b.counts.at(-1) ?? 0) - (a.counts.at(-1) ?? 0);
}

/**
 * @param {Metric} metric
 * @param {{className: string, title: string, omitted: number | undefined}} list
 *   `omitted` is how many more there are than the page holds, if that is known.
 * @param {Neighbour[]} neighbours
 */
function makeList(metric, { className, title, omitted }, neighbours) {
  const body = make("tbody", "");
  const more = makeButton("link more-rows", "", () => {
    const first = body.rows.length;
    addRows(MORE_NEIGHBOURS);
    body.rows[first].querySelector("button")?.focus();
  });

  /** @param {number} count */
  function addRows(count) {
    const start = body.rows.length;
    for (const neighbour of neighbours.slice(start, start + count))
      body.append(makeNeighbour(metric, neighbour));
    more.textContent = `${formatNumber(neighbours.length - body.rows.length)} more`;
    more.hidden = body.rows.length === neighbours.length;
  }

  neighbours.sort(hottestFirst);
  addRows(FIRST_NEIGHBOURS);

  const known = formatNumber(neighbours.length + (omitted ?? 0));
  const count =
    omitted !== undefined ? known : neighbours.length > 0 ? `${known} or more` : "not in this page";
  return make(
    "section",
    className,
    make("h3", "", title, make("small", "", count)),
    make("table", "", body),
    more,
    !!omitted && make("p", "faint", `Left out of this page: ${formatNumber(omitted)}.`),
  );
}

/**
 * @param {Metric} metric
 * @param {number} id
 * @param {"Callers" | "Callees"} title
 */
export function makeNeighbours(metric, id, title) {
  const isCallers = title === "Callers";
  const arcs = metric.arcs.filter(([caller, callee]) => (isCallers ? callee : caller) === id);
  const neighbours = arcs.map((arc) => {
    const [caller, callee, overcounted, cost, calls, baseCost = 0, baseCalls] = arc;

    // A share is an estimate, unless it is the whole of a cost that is known.
    const row = metric.rowOf.get(callee);
    const isWhole = row?.inclusive === cost && (row?.base?.inclusive ?? 0) === baseCost;
    const isShare = metric.arcsAreShares && !!(cost || baseCost) && (!isWhole || row?.estimate);
    return {
      id: isCallers ? caller : callee,
      cost: baseCost === null ? null : cost,
      baseCost: baseCost ?? 0,
      estimate: isShare || !!overcounted,
      counts: [baseCalls, calls].filter((count) => typeof count === "number"),
    };
  });
  const own = metric.rowOf.get(id);
  const omitted = metric.omittedArcs > 0 ? own?.[`omitted${title}`] : 0;
  return makeList(metric, { className: title.toLowerCase(), title, omitted }, neighbours);
}

/**
 * @param {Metric} metric
 * @param {number} cycle
 */
export function makeMembers(metric, cycle) {
  const rows = metric.rows.filter((row) => row.cycle === cycle);
  const size = metric.cycles?.[cycle - 1]?.[0];
  return makeList(
    metric,
    {
      className: "members",
      title: `Members of cycle ${cycle}`,
      omitted: size && size - rows.length,
    },
    rows.map(({ id, inclusive, estimate }) => ({ id, cost: inclusive, estimate, counts: [] })),
  );
}

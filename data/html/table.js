// The table of functions. Rows are added as the reader scrolls, so its length costs no time.
import { byId, fill, make, makeButton, makeName, withBar } from "./dom.js";
import {
  COUNT,
  describeCost,
  formatBound,
  formatCalls,
  formatChange,
  formatCost,
  formatCount,
  formatGrowth,
  formatMean,
  formatNumber,
  formatShare,
  markIf,
} from "./format.js";
import { extrasOf, fullNameOf, groupOf, report } from "./model.js";
import { describeOmittedSource, hasSource } from "./source.js";
import { choose, go } from "./view.js";

/**
 * @typedef {import("./model.js").Metric} Metric
 * @typedef {import("./model.js").Row} Row
 * @typedef {import("./search.js").Found} Found
 *
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(row: Row) => number} [rank] Higher comes first. Without it, rows go by name.
 * @property {(row: Row) => HTMLElement} cell
 */

const ROWS_AT_A_TIME = 100;

/**
 * Small marks that follow a function's name.
 * @param {Metric} metric
 * @param {number} id
 */
export function makeTags(metric, id) {
  const { cycle, status, verdict } = metric.rowOf.get(id) ?? {};
  const judged = verdict !== "pass" && verdict;
  return [
    !!extrasOf(id).inlined && make("span", "tag", "inlined"),
    !!cycle && make("span", "tag", `cycle ${cycle}`),
    !!status && make("span", "tag", status),
    !!judged && make("span", `tag ${judged}`, judged),
  ];
}

/**
 * @param {Metric} metric
 * @returns {Column}
 */
function nameColumn(metric) {
  return {
    key: "name",
    title: "Function",
    cell({ id, name }) {
      const parts = [
        makeName(name),
        ...makeTags(metric, id),
        hasSource(metric, id) && make("span", "tag", "source"),
        make("small", "", groupOf(id)),
      ];
      const cell = make("td", "name", make("div", "", ...parts));
      cell.title = fullNameOf(id);
      return cell;
    },
  };
}

/** @param {Row} row */
function changeOfCalls({ calls, base }) {
  return (calls ?? 0) - (base?.calls ?? 0);
}

/** @type {Column} */
const CALLS_CHANGE_COLUMN = {
  key: "calls-change",
  title: "Calls change",
  rank: (row) => Math.abs(changeOfCalls(row)),
  cell: (row) => make("td", "calls-change", formatChange(changeOfCalls(row), COUNT)),
};

/** @type {Column} */
const CALLS_COLUMN = {
  key: "calls",
  title: "Calls",
  rank: (row) => (row.calls ?? -1) + (row.selfCalls ?? 0),
  cell: (row) => make("td", "calls", formatCalls(row)),
};

/** @type {Column} */
const LATENCY_COLUMN = {
  key: "p99",
  title: "99% of calls",
  rank: (row) => extrasOf(row.id).latency?.p99[0] ?? -1,
  cell: (row) => make("td", "p99", formatBound(extrasOf(row.id).latency?.p99)),
};

/**
 * @param {Row} row
 * @param {"self" | "inclusive"} key
 */
function markOf(row, key) {
  return markIf(key === "inclusive" && row.estimate);
}

/**
 * @param {Metric} metric
 * @param {"self" | "inclusive"} key
 * @param {string} title
 * @returns {Column}
 */
function costColumn(metric, key, title) {
  const format = metric.changes ? formatMean : formatCost;
  return {
    key,
    title,
    rank: (row) => Math.abs(row[key]),
    cell(row) {
      const cost = make("span", "cost", markOf(row, key) + format(row[key], metric));
      const share = make("span", "share", formatShare(row[key], metric.total));
      return make("td", key, cost, withBar(share, row[key] / metric.total));
    },
  };
}

/**
 * @param {Metric} metric
 * @param {"self" | "inclusive"} key
 * @param {string} title
 * @returns {Column}
 */
function changeColumn(metric, key, title) {
  const changeOf = (/** @type {Row} */ row) => row[key] - (row.base?.[key] ?? 0);
  return {
    key: `${key}-change`,
    title,
    rank: (row) => Math.abs(changeOf(row)),
    cell(row) {
      const change = changeOf(row);
      const isNoise = Math.abs(change) <= (key === "self" ? (row.noise ?? 0) : 0);
      const cell = make(
        "td",
        `${key}-change ${isNoise ? "faint" : change > 0 ? "grew" : "shrank"}`,
        make("span", "cost", markOf(row, key) + formatChange(change, metric)),
        make("span", "share", change !== 0 && formatGrowth(row.base?.[key] ?? 0, row[key])),
      );
      if (isNoise && change !== 0) cell.title = "Within the noise";
      return cell;
    },
  };
}

/**
 * @param {Metric} metric
 * @returns {Column[]} of which the first sorts the rows at first
 */
function chooseColumns(metric) {
  const hasCallees = metric.evidence !== "none";
  const hasCalls = metric.rows.some((row) => row.calls !== null);
  /** @type {(key: string, title: string, cost: (row: Row) => number) => Column} */
  const meanColumn = (key, title, cost) => ({
    key,
    title,
    rank: (row) => Math.abs(cost(row)),
    cell: (row) => make("td", key, formatMean(cost(row), metric)),
  });
  const columns = metric.compared
    ? [
        changeColumn(metric, "self", "Self change"),
        meanColumn("base", "Base", (row) => row.base?.self ?? 0),
        meanColumn("new", "New", (row) => row.self),
        hasCallees && changeColumn(metric, "inclusive", "Inclusive change"),
        hasCalls && report.sort === "calls" && CALLS_CHANGE_COLUMN,
      ]
    : [
        costColumn(metric, "self", "Self"),
        hasCallees && costColumn(metric, "inclusive", "Inclusive"),
        hasCalls && CALLS_COLUMN,
        metric.rows.some((row) => extrasOf(row.id).latency) && LATENCY_COLUMN,
      ];
  return [...columns.filter((column) => column !== false), nameColumn(metric)];
}

/**
 * Ties keep the order in which the rows came.
 * @param {Row[]} rows
 * @param {Column} column
 * @param {number} direction
 */
function sortRows(rows, { rank }, direction) {
  if (rank) return [...rows].sort((a, b) => direction * (rank(b) - rank(a)));
  return [...rows].sort((a, b) => direction * (a.name < b.name ? -1 : Number(a.name > b.name)));
}

/** The table of one metric. */
export class Table {
  #viewport = byId("table");
  #body = /** @type {HTMLTableSectionElement} */ (byId("rows"));
  #metric;
  #columns;
  /** @type {Row[]} sorted, and narrowed by the search */
  #rows = [];
  /** @type {string | null} */
  #sort = null;
  /** @type {Found | null} */
  #found = null;
  #chosenAt = -1;

  /** @param {Metric} metric */
  constructor(metric) {
    this.#metric = metric;
    this.#columns = chooseColumns(metric);
    fill(
      byId("columns"),
      this.#columns.map((column) => {
        const button = makeButton("", column.title, () => this.#sortBy(column));
        return make("th", column.key, button);
      }),
    );
  }

  /** @param {{sort: string, chosen: number, found: Found | null}} wanted */
  show({ sort, chosen, found }) {
    if (sort !== this.#sort || found !== this.#found) {
      this.#sort = sort;
      this.#found = found;
      this.#refill();
    }

    const before = this.#chosenAt;
    this.#chosenAt = this.#rows.findIndex(({ id }) => id === chosen);
    this.#markChosen();
    if (this.#chosenAt !== before) this.#reveal(this.#body.rows[this.#chosenAt]);
  }

  /** The function that a reader who has chosen none would choose first. */
  get firstId() {
    return this.#rows[0]?.id ?? -1;
  }

  /**
   * The first function whose whole name is `name`, or else whose name without its class is; or -1.
   * @param {string} name
   */
  findNamed(name) {
    const isWhole = (/** @type {Row} */ row) => row.name === name;
    const isMember = (/** @type {Row} */ row) => row.name.endsWith(`::${name}`);
    return (this.#rows.find(isWhole) ?? this.#rows.find(isMember))?.id ?? -1;
  }

  #order() {
    const reversed = this.#sort?.startsWith("-") ?? false;
    const wanted = this.#sort?.slice(reversed ? 1 : 0);
    const column = this.#columns.find(({ key }) => key === wanted || key === `${wanted}-change`);
    return { column: column ?? this.#columns[0], reversed };
  }

  /** @param {Column} wanted */
  #sortBy(wanted) {
    const { column, reversed } = this.#order();
    go({ sort: (wanted === column && !reversed ? "-" : "") + wanted.key });
  }

  #refill() {
    const { column, reversed } = this.#order();
    const found = this.#metric.rows.filter(({ id }) => this.#found?.matches[id] ?? true);

    this.#rows = sortRows(found, column, reversed ? -1 : 1);
    [...byId("columns").children].forEach((heading, i) => {
      const direction = !!column.rank === reversed ? "ascending" : "descending";
      heading.setAttribute("aria-sort", this.#columns[i] === column ? direction : "none");
    });
    this.#body.replaceChildren();
    this.#viewport.scrollTop = 0;
    this.#addRows();
    fill(byId("table-status"), [this.#statusText()]);
  }

  #statusText() {
    const metric = this.#metric;
    const { omittedFunctions, omittedCost, unattributed = 0, baseUnattributed, total } = metric;
    const before = metric.compared ? `${describeCost(baseUnattributed ?? 0, metric)} → ` : "";
    const listed = formatCount(metric.rows.length, "function");
    const omitted = metric.compared
      ? `a change of ${describeCost(omittedCost, metric)}`
      : `a self cost of ${describeCost(omittedCost, metric)} (${formatShare(omittedCost, total)})`;
    const sentences = [
      this.#found ? `${formatNumber(this.#rows.length)} of ${listed} match.` : `${listed}.`,
      this.#found?.remark,
      omittedFunctions > 0 && `Left out: ${formatNumber(omittedFunctions)} more, with ${omitted}.`,
      (unattributed || baseUnattributed) &&
        `In no function: ${before}${describeCost(unattributed, metric)}.`,
      describeOmittedSource(metric),
      metric.rows.some((row) => row.estimate) && "~ marks an estimate.",
    ];
    return sentences.filter(Boolean).join(" ");
  }

  #addRows() {
    const start = this.#body.rows.length;
    for (const row of this.#rows.slice(start, start + ROWS_AT_A_TIME)) {
      const element = make("tr", "", ...this.#columns.map(({ cell }) => cell(row)));
      element.addEventListener("click", () => choose(row.id));
      element.addEventListener("dblclick", () => choose(row.id, { flame: "root" }));
      this.#body.append(element);
    }
  }

  #markChosen() {
    const element = this.#body.rows[this.#chosenAt];
    this.#body.querySelector(".chosen")?.classList.remove("chosen");
    element?.classList.add("chosen");
  }

  /**
   * Scrolls the table, but never the page around it.
   * @param {HTMLElement | undefined} element
   */
  #reveal(element) {
    if (!element) return;
    const viewport = this.#viewport;
    const highest = element.offsetTop - byId("columns").offsetHeight;
    const lowest = element.offsetTop + element.offsetHeight - viewport.clientHeight;
    viewport.scrollTop = Math.min(Math.max(viewport.scrollTop, lowest), highest);
  }

  scrolled() {
    const { scrollTop, clientHeight, scrollHeight } = this.#viewport;
    if (scrollTop + 2 * clientHeight < scrollHeight) return;
    this.#addRows();
    this.#markChosen();
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it meant something
   */
  press(key) {
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity };
    const step = new Map(Object.entries(steps)).get(key);
    if (key === "Enter" && this.#chosenAt >= 0) go({ flame: "root" });
    if (step === undefined || this.#rows.length === 0) return key === "Enter";

    const at = Math.min(Math.max(this.#chosenAt + step, 0), this.#rows.length - 1);
    if (at >= this.#body.rows.length) this.#addRows();
    choose(this.#rows[at].id, undefined, { replace: this.#chosenAt >= 0 });
    return true;
  }
}

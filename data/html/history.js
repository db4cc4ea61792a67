// The history page: the total and each function over time, and the comparison behind each change.
// The address holds the choice, as in #change=2&function=7, so Back undoes a step.
import { byId, fill, make, makeButton, makeName, readData } from "./dom.js";
import { formatChange, formatCount, formatGrowth, formatMean } from "./format.js";
import { drawChart, makeShape, makeSpark } from "./history-chart.js";
import { openPage } from "./shell.js";

/**
 * @typedef {{id: number, name: string, costs: number[]}} Track
 * @typedef {{name: string, subject: string | null, total: number, total_at_equal_speed: number}} Point
 * @typedef {object} Change
 * @property {string} kind
 * @property {number} from
 * @property {number} to
 * @property {number | null} to_min
 * @property {number | null} to_max
 * @property {number} base
 * @property {number} new
 * @property {number} first the first point of the level before
 * @property {number} last the last point of the level after
 * @property {string} title
 * @property {string} size
 * @property {string | null} remark
 * @property {string | null} command
 * @property {{id: number, text: string}[]} causes
 */

const COMPARED_POINTS = 10;
const LISTED_FUNCTIONS = 100;

const DATA = readData("history");
const UNIT = { unit: DATA.metric.unit, decimals: DATA.decimals };
/** @type {Point[]} */
const POINTS = DATA.points;
/** @type {Track[]} */
const TRACKS = DATA.functions;
/** @type {Change[]} */
const CHANGES = DATA.changes.map((/** @type {object} */ change, /** @type {number} */ i) => ({
  ...change,
  ...DATA.texts[i],
}));
const TOTALS = POINTS.map((point) => point.total_at_equal_speed);
const SEARCH = /** @type {HTMLInputElement} */ (byId("search"));

/** @type {{change?: Change, track?: Track}} */
let chosen = {};

function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const change = CHANGES[Number(fields.get("change") ?? NaN)];
  const id = Number(fields.get("function") ?? change?.causes[0]?.id ?? NaN);
  chosen = { change, track: TRACKS.find((track) => track.id === id) };
}

/**
 * @param {Change | undefined} change
 * @param {Track} [track]
 */
function choose(change, track) {
  const fields = new URLSearchParams();
  if (change) fields.set("change", String(CHANGES.indexOf(change)));
  if (track) fields.set("function", String(track.id));
  location.hash = String(fields) || "all";
}

/** @param {Change} change */
function toneOf(change) {
  return change.kind === "uniform" ? "uniform" : change.new > change.base ? "up" : "down";
}

/** @param {Point} point */
function describePoint(point) {
  return `${point.name} ${point.subject ?? ""}`;
}

function showCharts() {
  const { track } = chosen;
  const measured = POINTS.map((point) => point.total);
  const isAdjusted = measured.some((total, i) => total !== TOTALS[i]);
  const shown = [
    { name: "Total", costs: TOTALS, measured: isAdjusted ? measured : null, changes: CHANGES },
  ];
  if (track) {
    const changes = CHANGES.filter((change) => change.causes.some(({ id }) => id === track.id));
    shown.push({ ...track, measured: null, changes });
  }

  const parts = shown.map(({ name, measured: behind }) => {
    const svg = makeShape("svg", { role: "img", "aria-label": `${name} over time` });
    const legend = isAdjusted && `at equal speed${behind ? "; grey is as measured" : ""}`;
    const tools = make("div", "tools", make("h2", "", name), make("span", "faint", legend));
    const status = make("p", "status");
    return { svg, status, panel: make("section", "panel chart", tools, svg, status) };
  });
  fill(
    byId("charts"),
    parts.map(({ panel }) => panel),
  );

  const markers = shown.map((series, i) =>
    drawChart(parts[i].svg, {
      ...series,
      bands: series.changes.map((change) => ({
        ...change,
        className: toneOf(change) + (change === chosen.change ? " chosen" : ""),
        onClick: () => choose(change),
      })),
      names: POINTS.map((point) => point.name),
      unit: UNIT,
      onPoint,
    }),
  );
  /** @param {number} point */
  function onPoint(point) {
    shown.forEach(({ costs }, i) => {
      const cost = make("span", "strong", formatMean(costs[point], UNIT));
      markers[i](point);
      fill(parts[i].status, [cost, ` at ${describePoint(POINTS[point])}`]);
    });
  }
  onPoint(chosen.change?.to ?? POINTS.length - 1);
}

/** @param {Change} change */
function makeDetails(change) {
  const points = POINTS.slice(change.to_min ?? change.from + 1, (change.to_max ?? change.to) + 1);
  const commits = points.map((point) =>
    make("p", "", make("code", "", point.name), ` ${point.subject ?? ""}`),
  );
  return make(
    "div",
    "",
    make("p", "", change.size),
    ...change.causes.slice(1).map(({ text }) => make("p", "", text)),
    make("div", "commits", ...commits),
    !!change.command && make("p", "faint", "For callers too: ", make("code", "", change.command)),
  );
}

function showChanges() {
  const items = CHANGES.map((change) => {
    const isOpen = change === chosen.change;
    const button = makeButton("", null, () => choose(isOpen ? undefined : change));
    const lines = [change.remark, change.causes[0]?.text].map((text) => text ?? "");
    fill(button, [make("span", "strong", change.title), ...lines.map((l) => make("span", "", l))]);
    button.id = `change-${CHANGES.indexOf(change)}`;
    button.setAttribute("aria-expanded", String(isOpen));
    return make("div", `change ${toneOf(change)}`, button, isOpen && makeDetails(change));
  });
  fill(byId("changes"), items.length > 0 ? items : [make("p", "faint", "No step and no creep.")]);
}

/**
 * The first and last points of the two levels that are compared. Other changes stay out of them.
 * @param {Change | undefined} change
 */
function findSides(change) {
  const end = POINTS.length - 1;
  const { from, to } = change ?? { from: 0, to: end };
  let first = Math.max(Math.min(change?.first ?? 0, from), from - COMPARED_POINTS + 1);
  let last = Math.min(Math.max(change?.last ?? end, to), to + COMPARED_POINTS - 1);
  for (const other of CHANGES) {
    if (other.from < from) first = Math.max(first, Math.min(other.to, from));
    if (other.to > to) last = Math.min(last, Math.max(other.from, to));
  }
  return [
    [first, from],
    [to, last],
  ];
}

/** @param {{track: Track | undefined, costs: number[], before: number, after: number}} row */
function makeRow({ track, costs, before, after }) {
  const isCause = !track || chosen.change?.causes.some(({ id }) => id === track.id);
  const tone = !chosen.change || after === before ? "" : !isCause ? "faint" : "strong";
  const name = track ? makeButton("link", makeName(track.name), () => {}) : "(total)";
  if (track && name instanceof Element) name.id = `function-${track.id}`;

  const row = make(
    "tr",
    track && track === chosen.track ? "chosen" : "",
    make("td", "name", name),
    make("td", "", makeSpark(costs)),
    make("td", "before", formatMean(before, UNIT)),
    make("td", "after", formatMean(after, UNIT)),
    make("td", tone, formatChange(after - before, UNIT)),
    make("td", tone, before === 0 && after !== 0 ? "new" : formatGrowth(before, after)),
  );
  row.addEventListener("click", () => choose(chosen.change, track));
  return row;
}

function showFunctions() {
  const sides = findSides(chosen.change);
  const compare = (/** @type {Track | undefined} */ track) => {
    const costs = track?.costs ?? TOTALS;
    const [before, after] = sides.map(
      ([first, last]) => costs.slice(first, last + 1).reduce((a, b) => a + b) / (last - first + 1),
    );
    return { track, costs, before, after };
  };
  const wanted = SEARCH.value.toLowerCase();
  const rows = TRACKS.filter(({ name }) => name.toLowerCase().includes(wanted)).map(compare);
  if (chosen.change)
    rows.sort((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before));

  const titles = chosen.change ? ["before", "after"] : ["first", "last"];
  const [before, after] = sides.map(([first, last]) => formatCount(last - first + 1, "point"));
  const heads = [
    make("th", "name", "function"),
    make("th", "", "over time"),
    make("th", "before", titles[0]),
    make("th", "after", titles[1]),
    make("th", "", "change"),
    make("th", "", "%"),
  ];
  const listed = [compare(undefined), ...rows.slice(0, LISTED_FUNCTIONS)];
  byId("functions-title").textContent = chosen.change
    ? `Comparison: ${before} before the change, and ${after} after`
    : "Functions, the hottest first";
  fill(byId("functions"), [
    make("thead", "", make("tr", "", ...heads)),
    make("tbody", "", ...listed.map(makeRow)),
  ]);
  byId("functions-status").textContent =
    `${listed.length - 1} of the ${formatCount(TRACKS.length, "function")} in this page`;
}

function showChoice() {
  const focused = document.activeElement?.id;
  readAddress();
  showChanges();
  showFunctions();
  showCharts();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  if (location.hash.includes("function")) byId("charts").scrollIntoView({ block: "nearest" });
}

openPage("history");
byId("headline").textContent = DATA.headline;
byId("basis").textContent = DATA.basis;
fill(
  byId("notes"),
  DATA.notes.map((/** @type {string} */ note) => make("p", "", note)),
);
SEARCH.addEventListener("input", showFunctions);
addEventListener("hashchange", showChoice);
addEventListener("resize", showCharts);
showChoice();

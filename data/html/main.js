// Ties the parts together. Input only changes the view, and the view alone decides what is shown.
import { showDetail } from "./detail.js";
import { byId } from "./dom.js";
import { Flame } from "./flame.js";
import { findFunction, findMatches, metricAt, report } from "./model.js";
import { showHeading, showSummary } from "./summary.js";
import { Table } from "./table.js";
import { currentView, go, watchView } from "./view.js";

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const metricBox = /** @type {HTMLSelectElement} */ (byId("metric"));
const helpBox = /** @type {HTMLDialogElement} */ (byId("help"));

/** @type {{metric: import("./model.js").Metric, flame: Flame, table: Table} | undefined} */
let panels;

/** @type {{query: string, matches: boolean[] | null}} */
let search = { query: "", matches: null };

/** @param {import("./view.js").View} view */
function isInverted({ flame }) {
  return flame ? flame === "inverted" : !!report.inverted;
}

/** @param {import("./view.js").View} view */
function render(view) {
  const named = report.metrics.findIndex(({ name }) => name === view.metric);
  const metric = metricAt(Math.max(named, 0));
  const chosen = findFunction(metric, view.fn);
  const inverted = isInverted(view);

  if (panels?.metric !== metric) {
    showSummary(metric);
    panels = { metric, flame: new Flame(metric), table: new Table(metric) };
  }
  if (search.query !== view.q)
    search = { query: view.q, matches: view.q ? findMatches(view.q) : null };
  if (searchBox.value !== view.q) searchBox.value = view.q;
  metricBox.selectedIndex = Math.max(named, 0);
  byId("top-down").setAttribute("aria-pressed", String(!inverted));
  byId("inverted").setAttribute("aria-pressed", String(inverted));
  byId("main").classList.toggle("expanded", !!view.expanded);
  byId("expand").textContent = view.expanded ? "Shrink" : "Expand";

  const { matches } = search;
  panels.flame.show({ zoom: view.zoom, inverted, chosen, matches });
  panels.table.show({ sort: view.sort || (report.sort ?? ""), chosen, matches });
  showDetail(metric, chosen >= 0 ? chosen : panels.table.firstId);
}

/** @param {boolean} inverted */
function turnFlame(inverted) {
  go({ flame: inverted ? "inverted" : "top-down", zoom: "" });
}

/** @param {number} index */
function chooseMetric(index) {
  go({ metric: report.metrics[index % report.metrics.length].name });
}

function switchExpanded() {
  go({ expanded: currentView().expanded ? "" : "yes" });
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
}

function backOut() {
  const { q, zoom } = currentView();
  searchBox.blur();
  go(q ? { q: "" } : zoom ? { zoom: "" } : { fn: "" });
}

/** @type {Map<string, () => void>} */
const SHORTCUTS = new Map([
  ["/", () => searchBox.select()],
  ["Escape", backOut],
  ["i", () => turnFlame(!isInverted(currentView()))],
  ["f", switchExpanded],
  ["m", () => chooseMetric(metricBox.selectedIndex + 1)],
  ["t", switchTheme],
  ["?", () => helpBox.showModal()],
]);

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} whether the key meant something
 */
function handleKey({ key, target, altKey, ctrlKey, metaKey }) {
  if (altKey || ctrlKey || metaKey || helpBox.open || !panels) return false;
  if (target === searchBox && (key === "Enter" || key === "ArrowDown")) {
    byId("table").focus();
    return panels.table.press("Home");
  }
  if ((target === searchBox && key !== "Escape") || target === metricBox) return false;
  if (SHORTCUTS.has(key)) {
    SHORTCUTS.get(key)?.();
    return true;
  }
  if (target === byId("flame")) return panels.flame.press(key);
  return (target === byId("table") || target === document.body) && panels.table.press(key);
}

function listen() {
  const flame = byId("flame");

  flame.addEventListener("click", ({ target }) => panels?.flame.click(target));
  flame.addEventListener("pointermove", ({ target }) => panels?.flame.point(target));
  flame.addEventListener("pointerleave", () => panels?.flame.point(null));
  flame.addEventListener("scroll", () => panels?.flame.scrolled());
  new ResizeObserver(() => panels?.flame.resized()).observe(flame);
  byId("table").addEventListener("scroll", () => panels?.table.scrolled());
  byId("reset").addEventListener("click", () => go({ zoom: "" }));
  byId("top-down").addEventListener("click", () => turnFlame(false));
  byId("inverted").addEventListener("click", () => turnFlame(true));
  byId("expand").addEventListener("click", switchExpanded);
  byId("theme").addEventListener("click", switchTheme);
  byId("keys").addEventListener("click", () => helpBox.showModal());
  metricBox.addEventListener("change", () => chooseMetric(metricBox.selectedIndex));
  searchBox.addEventListener("input", () => {
    go({ q: searchBox.value }, { replace: search.query !== "" && searchBox.value !== "" });
  });
  document.addEventListener("keydown", (event) => {
    if (handleKey(event)) event.preventDefault();
  });
}

byId("fallback").remove();
byId("report").hidden = false;
showHeading();
listen();
watchView(render);

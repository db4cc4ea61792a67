// Ties the parts together. Input only changes the view, and the view alone decides what is shown.
import { showDetail } from "./detail.js";
import { byId } from "./dom.js";
import { Flame } from "./flame.js";
import { metricAt, parseId, report } from "./model.js";
import { Search } from "./search.js";
import { openPage, switchTheme } from "./shell.js";
import { showHeading, showSummary } from "./summary.js";
import { Table } from "./table.js";
import { choose, currentView, go, watchView } from "./view.js";

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const metricBox = /** @type {HTMLSelectElement} */ (byId("metric"));
const helpBox = /** @type {HTMLDialogElement} */ (byId("help"));

/** @type {{metric: import("./model.js").Metric, flame: Flame, table: Table} | undefined} */
let panels;

const MODES = ["top-down", "inverted", "root"];
const search = new Search();

/**
 * The last search that was started, and the last answer. They differ while a pattern is running.
 * @type {{query: string | null, isDone: boolean, found: import("./search.js").Found | null}}
 */
const finding = { query: null, isDone: true, found: null };

/** Set if Enter was pressed in the search box before the answer came. */
let wantsBestMatch = false;

/** The function whose details are shown: the chosen one, or else the one that Enter would choose. */
let shownId = -1;
let shownDetail = "";

/** @param {import("./view.js").View} view */
function modeOf({ flame }) {
  return MODES.includes(flame) ? flame : report.inverted ? "inverted" : "top-down";
}

/** @param {import("./view.js").View} view */
function render(view) {
  const index = Math.max(
    report.metrics.findIndex(({ name }) => name === view.metric),
    0,
  );
  const metric = metricAt(index);

  if (panels?.metric !== metric) {
    showSummary(metric);
    panels = { metric, flame: new Flame(metric), table: new Table(metric) };
    finding.query = null;
    shownDetail = "";
  }
  if (searchBox.value !== view.q) searchBox.value = view.q;
  metricBox.selectedIndex = index;
  if (finding.query !== view.q) {
    Object.assign(finding, { query: view.q, isDone: false });
    wantsBestMatch = false;
    search.start(metric, view.q, (found) => {
      Object.assign(finding, { found, isDone: true });
      renderPanels(currentView());
      if (wantsBestMatch) chooseBestMatch();
    });
    if (finding.isDone) return;
  }
  renderPanels(view);
}

/** @param {import("./view.js").View} view */
function renderPanels(view) {
  if (!panels) return;
  const { metric, flame, table } = panels;
  const { found, isDone } = finding;
  const matches = found?.matches ?? null;
  const chosen = parseId(view.fn);
  const focused = document.activeElement;
  const wasInDetail = byId("detail").contains(focused);

  byId("main").setAttribute("aria-busy", String(!isDone));
  byId("main").classList.toggle("expanded", !!view.expanded);
  byId("expand").textContent = view.expanded ? "Shrink" : "Expand";
  table.show({ sort: view.sort || (report.sort ?? ""), chosen, found });

  // A search leads to the function that it names, or else to any of its matches.
  const named = chosen >= 0 || !matches ? chosen : table.findNamed(view.q);
  const first = table.firstId >= 0 ? table.firstId : (matches?.indexOf(true) ?? -1);
  const isSought = (/** @type {number} */ id) => (named >= 0 ? id === named : !!matches?.[id]);
  const sought = matches && view.kept !== view.q ? isSought : null;

  shownId = named >= 0 ? named : first;
  flame.show({ mode: modeOf(view), zoom: view.zoom, chosen, root: shownId, matches, sought });
  for (const mode of MODES) byId(mode).setAttribute("aria-pressed", String(mode === flame.mode));
  if (shownDetail !== `${shownId} ${view.tab}`) showDetail(metric, shownId, view.tab);
  shownDetail = `${shownId} ${view.tab}`;
  if (focused instanceof HTMLElement) keepFocus(focused, wasInDetail);
}

/**
 * If what had the focus is gone or hidden, the keyboard goes on from the nearest thing to it.
 * @param {HTMLElement} focused
 * @param {boolean} wasInDetail
 */
function keepFocus(focused, wasInDetail) {
  const isShown = (/** @type {Element | null} */ element) => !!element?.getClientRects().length;
  if (isShown(focused)) return;

  const heirs = [document.getElementById(focused.id), wasInDetail ? byId("detail") : null];
  (heirs.find(isShown) ?? byId("flame")).focus({ preventScroll: true });
}

function chooseBestMatch() {
  wantsBestMatch = !finding.isDone;
  if (wantsBestMatch || shownId < 0) return;
  choose(shownId);
  byId(currentView().expanded ? "flame" : "table").focus({ preventScroll: true });
}

/** @param {string} mode */
function turnFlame(mode) {
  go({ flame: mode, zoom: "", kept: currentView().q });
}

/**
 * Turns the flame graph to `mode`, or back if it is there.
 * @param {string} mode
 */
function switchFlame(mode) {
  turnFlame(panels?.flame.mode === mode ? "top-down" : mode);
}

/** @param {number} index */
function chooseMetric(index) {
  go({ metric: report.metrics[index % report.metrics.length].name });
}

function switchExpanded() {
  go({ expanded: currentView().expanded ? "" : "yes" });
}

function backOut() {
  const { q, zoom, flame } = currentView();
  if (q) go({ q: "", kept: "" });
  else if (document.activeElement === searchBox) byId("flame").focus();
  else go(flame === "root" ? { flame: "" } : zoom ? { zoom: "" } : { fn: "" });
}

/** @type {Map<string, () => void>} */
const SHORTCUTS = new Map([
  ["/", () => searchBox.select()],
  ["Escape", backOut],
  ["i", () => switchFlame("inverted")],
  ["r", () => switchFlame("root")],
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
    chooseBestMatch();
    return true;
  }
  if (target === searchBox && key !== "Escape") return false;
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
  byId("reset").addEventListener("click", () => go({ zoom: "", kept: currentView().q }));
  for (const mode of MODES) byId(mode).addEventListener("click", () => turnFlame(mode));
  byId("expand").addEventListener("click", switchExpanded);
  byId("keys").addEventListener("click", () => helpBox.showModal());
  metricBox.addEventListener("change", () => chooseMetric(metricBox.selectedIndex));
  searchBox.addEventListener("input", () => {
    const q = searchBox.value;
    go(q ? { q, fn: "", kept: "" } : { q, kept: "" }, { replace: !!finding.query && q !== "" });
  });
  document.addEventListener("keydown", (event) => {
    if (handleKey(event)) event.preventDefault();
  });
}

openPage("report");
byId("theme").title += " (t)";
byId("theme").after(byId("keys"));
showHeading();
listen();
watchView(render);

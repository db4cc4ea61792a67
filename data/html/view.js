// What is being looked at. It lives in the URL's fragment, so Back works and a link can be shared.

/**
 * @typedef {object} View Each part is empty unless the reader has chosen something.
 * @property {string} metric
 * @property {string} fn The chosen function's id.
 * @property {string} q The search.
 * @property {string} sort A column's key, after a "-" if its usual order is reversed.
 * @property {string} zoom The ids of the frames that lead to the widened one, with dots between.
 * @property {string} flame "top-down", "inverted", or "root", which shows the chosen function
 *   between its callers and its callees.
 * @property {string} kept The search during which the reader last arranged the flame graph. That
 *   search no longer moves it.
 * @property {string} tab "source" or "calls", for a function that has costs by line.
 * @property {string} expanded "yes" if the flame graph has the whole page.
 */

/** @type {(view: View) => void} */
let onViewChange = () => {};
let shownFragment = location.hash;
let writtenFragment = location.hash;
let retryTimer = 0;

/** @returns {View} */
export function currentView() {
  const params = new URLSearchParams(shownFragment.slice(1));
  const get = (/** @type {string} */ key) => params.get(key) ?? "";
  return {
    metric: get("metric"),
    fn: get("fn"),
    q: get("q"),
    sort: get("sort"),
    zoom: get("zoom"),
    flame: get("flame"),
    kept: get("kept"),
    tab: get("tab"),
    expanded: get("expanded"),
  };
}

/**
 * Browsers ignore or refuse a page that changes its address many times a second, as it does while
 * an arrow key is held down. The view goes on all the same, and the address follows when it may.
 * @param {boolean} replace
 */
function writeAddress(replace) {
  clearTimeout(retryTimer);
  try {
    if (replace) location.replace(shownFragment);
    else location.hash = shownFragment;
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
  writtenFragment = location.hash;
  if (writtenFragment !== shownFragment) retryTimer = setTimeout(writeAddress, 1000, replace);
}

/**
 * Changes parts of the view. Small steps, such as keystrokes, `replace` the entry in the history.
 * @param {Partial<View>} change
 */
export function go(change, { replace = false } = {}) {
  const parts = Object.entries({ ...currentView(), ...change }).filter(([, value]) => value);

  // An empty fragment would scroll to the top.
  shownFragment = `#${new URLSearchParams(parts).toString() || "all"}`;
  writeAddress(replace);
  onViewChange(currentView());
}

/**
 * @param {number} id The function, or -1 for none.
 * @param {Partial<View>} [change] What else changes with it.
 */
export function choose(id, change = { kept: "" }, { replace = false } = {}) {
  go({ fn: id >= 0 ? String(id) : "", ...change }, { replace });
}

/**
 * Calls `listener` now, and whenever the view changes.
 * @param {(view: View) => void} listener
 */
export function watchView(listener) {
  onViewChange = listener;
  window.addEventListener("hashchange", () => {
    if (location.hash === writtenFragment) return;
    clearTimeout(retryTimer);
    shownFragment = writtenFragment = location.hash;
    listener(currentView());
  });
  listener(currentView());
}

// What every page does as it opens. Its theme follows the system until the reader chooses one.
import { byId } from "./dom.js";

const THEME_KEY = "mprofc-theme";

/**
 * A sandboxed page may not use storage. Its theme then lasts until it is reloaded.
 * @param {(storage: Storage) => void} use
 */
function withStorage(use) {
  try {
    use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

export function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  dataset.theme = theme;
  withStorage((storage) => storage.setItem(THEME_KEY, theme));
}

/**
 * Shows the element `id` in place of the text for browsers that run no script.
 * Its header gets the logo and the button from shell.html.
 * @param {string} id
 */
export function openPage(id) {
  withStorage((storage) => {
    const theme = storage.getItem(THEME_KEY);
    if (theme) document.documentElement.dataset.theme = theme;
  });
  byId("header").prepend(byId("logo"));
  byId("header").append(byId("theme"));
  byId("theme").addEventListener("click", switchTheme);
  byId("fallback").remove();
  byId(id).hidden = false;
}

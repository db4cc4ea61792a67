// Builds elements. Text goes in only as text nodes, so no name can ever become markup.

/** @typedef {Node | string | null | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * The JSON that mprofc put in the page under `name`.
 * @param {string} name
 */
export function readData(name) {
  return JSON.parse(byId(`data-${name}`).textContent ?? "");
}

/**
 * A name that loses its middle where it does not fit, since its end tells it from the others.
 * @param {string} name
 */
export function makeName(name) {
  const [end] = /.{0,16}$/su.exec(name.slice(-40)) ?? [""];
  const start = name.slice(0, name.length - end.length);
  return make("code", "fit", !!start && make("span", "", start), make("span", "", end));
}

/**
 * @param {string} className
 * @param {Child} label
 * @param {() => void} onClick
 */
export function makeButton(className, label, onClick) {
  const button = make("button", className, label);
  button.addEventListener("click", onClick);
  return button;
}

/**
 * Shades the part of an element's width that `share` says.
 * @template {HTMLElement} Shaded
 * @param {Shaded} element
 * @param {number} share
 */
export function withBar(element, share) {
  element.classList.add("bar");
  element.style.setProperty("--share", String(Math.min(Math.abs(share) || 0, 1)));
  return element;
}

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
 * @param {string} className
 * @param {string} text
 * @param {() => void} onClick
 */
export function makeButton(className, text, onClick) {
  const button = make("button", className, text);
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

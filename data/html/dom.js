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
 * How much of a name is the class or the path before the function's own name.
 * @param {string} name
 */
export function scopeLength(name) {
  let start = 0;
  let depth = 0;
  for (const { 0: token, index = 0 } of name.matchAll(/[<([{>)\]} ]|(::|\/)(?=[a-z_~])/gi)) {
    if ("<([{".includes(token)) depth++;
    else if (">)]}".includes(token)) depth--;
    else if (depth === 0 && token === " ") break;
    else if (depth === 0) start = index + token.length;
  }
  return start;
}

/**
 * A name that, where it does not fit, loses its class or path first and then its middle. Its end
 * stays, since that often tells it from the others.
 * @param {string} name
 */
export function makeName(name) {
  const own = name.slice(scopeLength(name));
  const [end] = /.{0,12}$/su.exec(own.slice(-30)) ?? [""];
  const parts = {
    scope: name.slice(0, name.length - own.length),
    middle: own.slice(0, own.length - end.length),
    end,
  };
  const spans = Object.entries(parts).map(([part, text]) => !!text && make("span", part, text));
  return make("code", "fit", ...spans);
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
 * An item of a list with the class "facts".
 * @param {string} title
 * @param {string | Node} figure
 * @param {string} [remark]
 */
export function makeFact(title, figure, remark) {
  const value = make("dd", "", figure, !!remark && make("small", "", remark));
  return make("div", "", make("dt", "", title), value);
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

// Draws a cost over the points of a history.
import { formatMean } from "./format.js";

/**
 * @typedef {{from: number, to: number, className: string, title: string, onClick: () => void}} Band
 * @typedef {object} Chart
 * @property {number[]} costs
 * @property {number[] | null} measured drawn faintly behind the costs
 * @property {Band[]} bands
 * @property {string[]} names of the points
 * @property {import("./format.js").Unit} unit
 * @property {(point: number) => void} onPoint
 */

const MARGIN = { top: 8, right: 14, bottom: 22, left: 16 };
const DIGIT_WIDTH = 6.5;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function makeShape(tag, attributes, ...children) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  shape.append(...children);
  return shape;
}

/**
 * The least and the greatest of `costs`, set apart if need be so that a flat line looks flat.
 * @param {number[]} costs
 */
function rangeOf(costs) {
  const low = costs.reduce((a, b) => Math.min(a, b));
  const high = costs.reduce((a, b) => Math.max(a, b));
  const lack = Math.max((Math.abs(high) || 1) * 0.02 - (high - low), 0);
  return [low - lack / 2, high + lack / 2];
}

/**
 * @param {number[]} costs
 * @param {(point: number) => number} x
 * @param {(cost: number) => number} y
 * @param {string} className
 */
function makeLine(costs, x, y, className) {
  const points = costs.map((cost, i) => `${x(i).toFixed(1)},${y(cost).toFixed(1)}`).join(" ");
  return makeShape("polyline", { class: className, points });
}

/** @param {number[]} costs */
export function makeSpark(costs) {
  const [low, high] = rangeOf(costs);
  const line = makeLine(
    costs,
    (i) => (200 * i) / (costs.length - 1),
    (cost) => (20 * (high - cost)) / (high - low),
    "series",
  );
  const attributes = { viewBox: "0 0 200 20", preserveAspectRatio: "none", "aria-hidden": "true" };
  return makeShape("svg", { class: "spark", ...attributes }, line);
}

/**
 * About four round figures from `low` to `high`.
 * @param {number} low
 * @param {number} high
 */
function ticksOf(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * ([1, 2, 5].find((size) => size * power >= (high - low) / 5) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** @param {string} name */
function endOf(name) {
  return name.length > 18 ? `…${name.slice(-17)}` : name;
}

/**
 * Fills `svg`, which is in the page. Returns a function that marks a point.
 * @param {SVGElement} svg
 * @param {Chart} chart
 */
export function drawChart(svg, { costs, measured, bands, names, unit, onPoint }) {
  const { width, height } = svg.getBoundingClientRect();
  const [low, high] = rangeOf(costs.concat(measured ?? []));
  const ticks = ticksOf(low, high).map((cost) => ({ cost, text: formatMean(cost, unit) }));
  const left = MARGIN.left + DIGIT_WIDTH * Math.max(...ticks.map(({ text }) => text.length));
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const last = costs.length - 1;
  const x = (/** @type {number} */ point) => left + ((right - left) * point) / last;
  const y = (/** @type {number} */ cost) =>
    bottom - ((bottom - MARGIN.top) * (cost - low)) / (high - low);

  svg.replaceChildren();
  for (const { cost, text } of ticks) {
    svg.append(
      makeShape("line", { class: "grid", x1: left, x2: right, y1: y(cost), y2: y(cost) }),
      makeShape("text", { x: left - 6, y: y(cost) + 4, "text-anchor": "end" }, text),
    );
  }
  for (const { from, to, className, title, onClick } of bands) {
    const size = { width: Math.max(x(to) - x(from), 6), height: bottom - MARGIN.top };
    const place = { x: (x(from) + x(to) - size.width) / 2, y: MARGIN.top };
    const band = makeShape("rect", { class: `band ${className}`, ...place, ...size });
    band.append(makeShape("title", {}, title));
    band.addEventListener("click", onClick);
    svg.append(band);
  }
  const pointer = makeShape("line", { class: "pointer", y1: MARGIN.top, y2: bottom });
  svg.append(
    measured ? makeLine(measured, x, y, "measured") : "",
    makeLine(costs, x, y, "series"),
    pointer,
    makeShape("text", { x: left, y: height - 6 }, endOf(names[0])),
    makeShape("text", { x: right, y: height - 6, "text-anchor": "end" }, endOf(names[last])),
  );
  svg.onpointerdown = svg.onpointermove = (event) => {
    const share = (event.clientX - svg.getBoundingClientRect().left - left) / (right - left);
    onPoint(Math.round(Math.min(Math.max(share, 0), 1) * last));
  };
  return (/** @type {number} */ point) =>
    pointer.setAttribute("transform", `translate(${x(point)})`);
}

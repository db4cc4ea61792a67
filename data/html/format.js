// Figures for people, formatted as in the text report.

/** @typedef {{unit: string, decimals: number}} Unit */

/** @type {Map<string, {step: number, names: string[]}>} */
const SCALES = new Map([
  ["nanoseconds", { step: 1000, names: ["ns", "µs", "ms", "s"] }],
  ["bytes", { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] }],
]);

/** @type {Unit} */
export const TIME = { unit: "nanoseconds", decimals: 0 };

/** @type {Unit} */
export const COUNT = { unit: "count", decimals: 0 };

/** @type {Intl.NumberFormat[]} by the number of decimals */
const numberFormats = [];

/**
 * The mark that goes before an estimate.
 * @param {boolean | undefined} isEstimate
 */
export function markIf(isEstimate) {
  return isEstimate ? "~" : "";
}

/** @param {number} value */
export function formatNumber(value, decimals = 0) {
  numberFormats[decimals] ??= new Intl.NumberFormat("en-US", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  });
  return numberFormats[decimals].format(value).replace(/^-(?=[0.]*$)/, "");
}

/**
 * "1.25 s", "4.00 MiB"; in other units the bare figure, "15,010".
 * @param {number} cost
 * @param {Unit} unit
 */
export function formatCost(cost, { unit, decimals }) {
  const scale = SCALES.get(unit);
  if (!scale) return formatNumber(cost, decimals);
  if (cost === 0) return "0";

  let power = scale.names.length - 1;
  while (power > 0 && Math.abs(cost) < scale.step ** power * 0.9995) power--;
  const value = cost / scale.step ** power;
  const places = Math.abs(value) < 9.995 ? 2 : Math.abs(value) < 99.95 ? 1 : 0;
  const whole = power === 0 && Number.isInteger(value);
  return `${formatNumber(value, whole ? 0 : places)} ${scale.names[power]}`;
}

/**
 * As formatCost, but a small bare figure keeps two decimals.
 * @param {number} cost
 * @param {Unit} unit
 */
export function formatMean(cost, { unit, decimals }) {
  const small = Math.abs(cost) < 1000 && !Number.isInteger(cost);
  return formatCost(cost, { unit, decimals: Math.max(decimals, small ? 2 : 0) });
}

/**
 * A cost for a sentence, with its unit: "15,010 words".
 * @param {number} cost
 * @param {Unit} unit
 */
export function describeCost(cost, unit) {
  const needsUnit = !SCALES.has(unit.unit) && unit.unit !== "count";
  return formatMean(cost, unit) + (needsUnit ? ` ${unit.unit}` : "");
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  return `${formatNumber(whole === 0 ? 0 : (100 * part) / Math.abs(whole), 1)}%`;
}

/**
 * @param {number} change
 * @param {Unit} unit
 */
export function formatChange(change, unit) {
  return (change > 0 ? "+" : "") + formatMean(change, unit);
}

/**
 * "+9.0%"; empty if there was nothing before.
 * @param {number} before
 * @param {number} after
 */
export function formatGrowth(before, after) {
  return before === 0 ? "" : (after > before ? "+" : "") + formatShare(after - before, before);
}

/**
 * "1,200 functions"
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {import("./model.js").Row} row */
export function formatCalls({ calls, selfCalls }) {
  if (calls === null) return "";
  return formatMean(calls, COUNT) + (selfCalls ? `+${formatNumber(selfCalls)}` : "");
}

/**
 * What is known of a percentile, from the bucket that holds it.
 * @param {import("./model.js").Bucket | undefined} bucket
 */
export function formatBound(bucket) {
  if (!bucket) return "";
  const [low, high] = bucket;
  return high === null ? `≥ ${formatCost(low, TIME)}` : `< ${formatCost(high, TIME)}`;
}

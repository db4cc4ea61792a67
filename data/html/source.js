// The chosen function's source, with the cost of each line. Only --annotate puts it in the page.
import { make, withBar } from "./dom.js";
import { formatCost, formatCount, markIf } from "./format.js";
import { placeAt } from "./model.js";

/**
 * @typedef {import("./model.js").LineData} LineData
 * @typedef {import("./model.js").Metric} Metric
 */

/**
 * Whether the page has a function's text. Where the file was not found, it has only costs by line.
 * @param {Metric} metric
 * @param {number} id
 */
export function hasSource(metric, id) {
  return !!metric.linesOf.get(id)?.some(([, , , , , text]) => text !== null);
}

/**
 * @param {Metric} metric
 * @param {LineData[]} lines
 */
export function makeSource(metric, lines) {
  const whole = lines.reduce((sum, line) => sum + Math.abs(line[3]) + Math.abs(line[4]), 0);
  const hasCalls = lines.some(([, , , , called]) => called !== 0);
  const body = make("tbody", "");

  /** @type {(className: string, cost: number, mark?: string) => Node} */
  const makeCost = (className, cost, mark = "") =>
    make(
      "td",
      className,
      cost !== 0 && withBar(make("span", "share", mark + formatCost(cost, metric)), cost / whole),
    );

  lines.forEach(([, file, number, self, called, text], i) => {
    const [, fileBefore, numberBefore] = lines[i - 1] ?? [];
    if (file !== fileBefore) {
      const path = make("td", "file faint", placeAt(file) ?? "Unknown file");
      path.colSpan = hasCalls ? 4 : 3;
      body.append(make("tr", "", path));
    }
    body.append(
      make(
        "tr",
        file === fileBefore && number > numberBefore + 1 ? "line gap" : "line",
        makeCost("self", self),
        hasCalls && makeCost("called", called, markIf(metric.arcsAreShares)),
        make("td", "number faint", number > 0 ? String(number) : "?"),
        make("td", "text", make("code", "", text)),
      ),
    );
  });

  const titles = ["Self", hasCalls && "Callees", "Line", " "];
  const head = make("tr", "faint", ...titles.map((title) => title && make("td", "", title)));
  const isCut = !!metric.omittedLines && lines.at(-1) === metric.lines?.at(-1);
  return make(
    "section",
    "source",
    make("table", "", make("thead", "", head), body),
    isCut && make("p", "faint", "The page has no room for any more source."),
  );
}

/**
 * A sentence on the source that was asked for and is not in the page, if there is any.
 * @param {Metric} metric
 */
export function describeOmittedSource({ omittedSources, omittedLines }) {
  const parts = [
    omittedSources && formatCount(omittedSources, "function"),
    omittedLines && formatCount(omittedLines, "line"),
  ].filter(Boolean);
  return parts.length > 0 && `Source left out: ${parts.join(" and ")}.`;
}

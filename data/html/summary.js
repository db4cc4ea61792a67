// The top of the page: the verdict, what was read, and how far its figures can be trusted.
import { byId, fill, make, makeButton, makeFact, makeName } from "./dom.js";
import { describeCost, formatChange, formatGrowth, formatNumber } from "./format.js";
import { report } from "./model.js";
import { go } from "./view.js";

/** On such a screen, findings and warnings start folded, to leave room for the flame graph. */
const SMALL_SCREEN = matchMedia("(max-width: 900px), (max-height: 800px)");

/** @param {import("./model.js").Sentence} sentence */
function makeSentence({ tone, text }) {
  return make("p", tone, text);
}

/** The first finding and the main cause always show. The other findings fold away. */
function showFindings() {
  const { verdict, findings = [], causes = [] } = report;
  const banner = byId("findings");
  const cause = findings.find(({ text }) => text === causes[0]?.text);
  const main = [findings[0], cause ?? findings[1]].filter(Boolean);
  const others = findings.filter((finding) => !main.includes(finding));
  const more = make(
    "details",
    "",
    make("summary", "", `${others.length} more`),
    make("div", "", ...others.map(makeSentence)),
  );

  more.open = !SMALL_SCREEN.matches;
  banner.hidden = findings.length === 0;
  banner.className = verdict ?? "";
  fill(banner, [
    !!verdict && make("strong", "verdict", verdict),
    make("div", "main", ...main.map(makeSentence)),
    others.length > 0 && more,
  ]);
}

/** @param {{code: string, message: string}[]} warnings */
function showWarnings(warnings) {
  const box = /** @type {HTMLDetailsElement} */ (byId("warnings"));
  const [first, ...others] = warnings.map(({ message }) => message);
  const title = others.length > 0 ? `${warnings.length} warnings: ` : "Warning: ";

  box.hidden = warnings.length === 0;

  // Many of one kind start as one line, and on a small screen so does any number.
  const kinds = new Set(warnings.map(({ code }) => code)).size;
  box.open = !SMALL_SCREEN.matches && (kinds > 1 || others.length === 0);
  fill(box, [
    make("summary", "", make("strong", "", title), first),
    ...others.map((message) => make("p", "", message)),
  ]);
}

/** Shows what is the same for every metric. */
export function showHeading() {
  const { title, source, metrics } = report;

  fill(byId("title"), [makeName(title)]);
  fill(byId("source"), [source]);
  fill(
    byId("metric"),
    metrics.map(({ name, description }, index) => {
      const option = new Option(name, String(index));
      option.title = description ?? name;
      return option;
    }),
  );
  byId("metric").toggleAttribute("disabled", metrics.length === 1);
  showFindings();
}

/** @param {import("./model.js").Metric} metric */
export function showSummary(metric) {
  const { total, baseTotal, samples, cycleCount } = metric;
  const runs = report.runs ?? 1;

  // This one speaks only of the flame graph, so it goes there.
  const inferred = metric.warnings.find(({ code }) => code === "inferred-stacks");
  const others = metric.warnings.filter((warning) => warning !== inferred);
  const cycles = makeButton("link", formatNumber(cycleCount ?? 0), () =>
    go({ q: "<cycle>", fn: "" }),
  );
  const totals =
    baseTotal === undefined
      ? [makeFact("Total", describeCost(total, metric))]
      : [
          makeFact("Base", describeCost(baseTotal, metric)),
          makeFact("New", describeCost(total, metric)),
          makeFact(
            "Change",
            formatChange(total - baseTotal, metric),
            formatGrowth(baseTotal, total),
          ),
        ];

  cycles.title = "List their members";
  fill(byId("totals"), [
    ...totals,
    typeof samples === "number" && makeFact("Samples", formatNumber(samples)),
    makeFact("Functions", formatNumber(metric.rows.length + metric.omittedFunctions)),
    !!cycleCount && makeFact("Cycles", cycles),
    runs > 1 && makeFact("Runs", formatNumber(runs)),
    makeFact("Self costs", metric.kind),
    makeFact("Evidence", metric.evidence),
  ]);
  fill(
    byId("method"),
    metric.method.map((sentence) => make("p", "", sentence)),
  );
  fill(byId("inferred"), [!!inferred && `Widths are estimates (~): ${inferred.message}.`]);
  byId("inferred").hidden = !inferred;
  showWarnings(others);
}

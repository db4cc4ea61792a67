// The top of the page: the verdict, what was read, and how far its figures can be trusted.
import { byId, fill, make } from "./dom.js";
import { makeFact } from "./detail.js";
import { describeCost, formatChange, formatGrowth, formatNumber } from "./format.js";
import { report } from "./model.js";

/** Shows what is the same for every metric. */
export function showHeading() {
  const { title, source, verdict, findings = [], metrics } = report;
  const banner = byId("findings");

  fill(byId("title"), [title]);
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
  banner.hidden = findings.length === 0;
  banner.className = verdict ?? "";
  fill(banner, [
    !!verdict && make("strong", "verdict", verdict),
    make("div", "", ...findings.map(({ tone, text }) => make("p", tone, text))),
  ]);
}

/** @param {import("./model.js").Metric} metric */
export function showSummary(metric) {
  const { total, baseTotal, samples, cycleCount } = metric;
  const runs = report.runs ?? 1;

  // This one speaks only of the flame graph, so it goes there.
  const inferred = metric.warnings.find(({ code }) => code === "inferred-stacks");
  const others = metric.warnings.filter((warning) => warning !== inferred);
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

  fill(byId("totals"), [
    ...totals,
    typeof samples === "number" && makeFact("Samples", formatNumber(samples)),
    makeFact("Functions", formatNumber(metric.rows.length + metric.omittedFunctions)),
    !!cycleCount && makeFact("Cycles", formatNumber(cycleCount)),
    runs > 1 && makeFact("Runs", formatNumber(runs)),
    makeFact("Self costs", metric.kind),
    makeFact("Evidence", metric.evidence),
  ]);
  fill(
    byId("method"),
    metric.method.map((sentence) => make("p", "", sentence)),
  );
  fill(byId("inferred"), [!!inferred && `Warning: ${inferred.message}`]);
  byId("inferred").hidden = !inferred;
  fill(
    byId("warnings"),
    others.map(({ message }) => make("p", "", make("strong", "", "Warning: "), message)),
  );
}

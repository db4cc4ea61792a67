// The table of functions, and what is shown of the chosen one.
import assert from "node:assert/strict";
import { grouped, pageTest, toNumber } from "./page-harness.js";

pageTest("the table has the JSON's figures", "stacks", async (reader, { functions }) => {
  const column = (key) => functions.map((fn) => fn[key]);
  assert.deepEqual(await reader.names(), column("name"));
  assert.deepEqual(await reader.texts("#rows .self .cost"), column("self").map(grouped));
  assert.deepEqual(await reader.texts("#rows .inclusive .cost"), column("inclusive").map(grouped));
  assert.equal(await reader.fact("Total"), "1,000");
  assert.match(await reader.text("#method"), /measured from whole stacks/);
});

pageTest("callers and callees are the JSON's arcs", "stacks", async (reader, json) => {
  const nameOf = (id) => json.functions.find((fn) => fn.id === id).name;
  for (const { id, name } of json.functions) {
    await reader.choose(name);
    for (const [part, near, far] of [
      [".callers", "callee", "caller"],
      [".callees", "caller", "callee"],
    ]) {
      const arcs = json.arcs.filter((arc) => arc[near] === id).sort((a, b) => b.cost - a.cost);
      const costs = arcs.filter((arc) => arc[far] !== id).map((arc) => grouped(arc.cost));
      const others = arcs.map((arc) => nameOf(arc[far]));
      assert.deepEqual(await reader.texts(`${part} td .link`), others);
      assert.deepEqual(await reader.texts(`${part} .cost`), costs);
    }
  }
});

pageTest("headings sort, and sort back", "stacks", async (reader, { functions }) => {
  const sorted = functions.map(({ name }) => name).sort();
  await reader.click("th.name button");
  assert.deepEqual(await reader.names(), sorted);
  await reader.click("th.name button");
  assert.deepEqual(await reader.names(), sorted.reverse());
  await reader.find('th.name[aria-sort="descending"]');
  await reader.click("th.inclusive button");
  assert.deepEqual((await reader.names()).slice(0, 3), ["main", "parse", "lex"]);
});

pageTest("options set the first view, and --top is accounted for", "top", async (reader) => {
  assert.deepEqual(await reader.names(), ["lex", "malloc"]);
  assert.match(await reader.text("#table-status"), /6 more, with a self cost of 250 /);
  assert.deepEqual(await reader.widths("malloc"), [400]);
});

pageTest("estimates, cycles and latency are shown", "graph", async (reader, { functions }) => {
  const cheap = functions.find(({ name }) => name === "cheap");
  await reader.choose("cheap");
  assert.equal(await reader.fact("Inclusive"), "~58.0 ms58.0%");
  assert.deepEqual([cheap.inclusive_min, cheap.inclusive_max], [4e6, 64e6]);
  assert.equal(await reader.fact("Inclusive bounds"), "4.00 ms to 64.0 ms");
  assert.match(await reader.text("#inferred"), /no stacks/);
  await reader.choose("odd");
  assert.equal(await reader.fact("Calls"), "1,500+7");
  assert.equal(await reader.fact("Cycle 1 as a whole"), "30.0 ms2 members");
  await reader.choose("leaf");
  assert.equal(await reader.fact("50% of calls"), "< 1.02 µs");
  assert.equal(await reader.fact("99%"), "≥ 32.8 µs");
  assert.deepEqual(await reader.texts(".histogram .share"), ["60.0%", "35.0%", "5.0%"]);
});

pageTest("the metric can be switched, and the function stays", "memory", async (reader) => {
  await reader.choose("even");
  assert.equal(await reader.fact("Total"), "3.00 MiB");
  await reader.press("m");
  assert.equal(await reader.fact("Total"), "100 ms");
  assert.equal(await reader.fact("Self"), "20.0 ms20.0%");
  assert.deepEqual(await reader.widths("leaf"), [540, 60]);
});

pageTest("a profile with no cost says why", "empty", async (reader, { warnings }) => {
  assert.equal(await reader.text("#warnings"), `Warning: ${warnings[0].message}`);
  await reader.click("#inverted");
  assert.deepEqual(await reader.names(), []);
});

pageTest("--annotate brings the source, with costs", "annotated", async (reader) => {
  assert.deepEqual(await reader.texts(".source .number"), ["1", "2", "3", "4"]);
  assert.deepEqual(await reader.texts(".source .line:nth-child(4) td"), [
    "40",
    "30",
    "3",
    "    return n && even(n - 1); /* </script> */",
  ]);
  await reader.click("#calls-tab");
  assert.deepEqual(await reader.texts(".callers td .link"), ["even"]);
  await reader.choose("third");
  assert.deepEqual(await reader.texts("#source-tab"), []);
});

pageTest("what does not fit is accounted for", "large", async (reader, { functions }) => {
  const status = /^([\d,]+) functions\. Left out: ([\d,]+) more, with a self cost of /;
  const [, listed, leftOut] = status.exec(await reader.text("#table-status"));
  assert.equal(toNumber(listed) + toNumber(leftOut), 12000);
  assert.equal(await reader.chosen(), functions[0].short_name);
  assert.match(await reader.status(), /Summed as \(pruned\)/);
});

pageTest("scrolling brings more rows", "large", async (reader) => {
  await reader.scrollToEnd("#table");
  await reader.page.waitForSelector("#rows tr:nth-child(150)");
});

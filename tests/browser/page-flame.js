// The flame graph: from the top down, inverted, and with one function as its root.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pageTest } from "./page-harness.js";

pageTest("frames are as wide as their cost, and zoom", "stacks", async (reader) => {
  assert.deepEqual(await reader.widths("parse"), [600, 50]);
  assert.deepEqual(await reader.widths("malloc"), [150, 250]);
  await reader.hover("apply");
  assert.equal(await reader.status(), "apply349 (34.9%)");
  await reader.click(".frame", "parse");
  assert.equal(await reader.chosen(), "parse");
  assert.deepEqual(await reader.widths("lex"), [750, 83]);
  assert.deepEqual(await reader.widths("eval"), []);
  await reader.click("#reset");
  assert.deepEqual(await reader.widths("eval"), [379, 99]);
});

pageTest("inversion puts self cost over its callers", "stacks", async (reader) => {
  await reader.click("#inverted");
  await reader.click(".frame", "malloc");
  assert.deepEqual(await reader.widths("apply"), [625]);
  assert.deepEqual(await reader.widths("lex"), [375]);
  assert.deepEqual(await reader.widths("main"), [625, 375]);
});

pageTest("a very deep stack is cut, and says so", "deep", async (reader) => {
  assert.match(await reader.status(), /20,001 small or deep frames/);
  await reader.scrollToEnd("#flame");
  await reader.page.waitForFunction(() => document.querySelector(".frame:last-child.plain"));
  assert.deepEqual(await reader.widths("(pruned)"), [1000]);
  await reader.click("#inverted");
  assert.ok(await reader.sees(".frame", "bottom"));
  await reader.search("f[34]");
  assert.match(await reader.status(), /Matches cover at least 5 /);
});

pageTest("frames too thin to see do not pass for self cost", "large", async (reader) => {
  await reader.click(".frame.thin");
  await reader.find("#reset:not([hidden])");
  assert.equal(
    (await reader.frames()).find(({ className }) => /chosen/.test(className)).width,
    1000,
  );
});

pageTest("a function as the root has callers above and callees below", "stacks", async (reader) => {
  await reader.choose("lex");
  await reader.click("#as-root");
  assert.deepEqual(await reader.picture(), [
    "main 100",
    "main 900, parse 100",
    "parse 1000",
    "lex 1000",
    "malloc 300",
  ]);
  await reader.click(".frame", "malloc");
  assert.deepEqual((await reader.picture()).slice(-2), ["apply 625, lex 375", "malloc 1000"]);
  await reader.click(".callers td .link", "apply");
  await reader.reload();
  assert.equal(await reader.text(".frame.root"), "apply");
  await reader.press("Escape");
  assert.deepEqual(await reader.widths("all"), [1000]);
});

pageTest("a recursive function as the root is counted once", "stacks", async (reader) => {
  await reader.choose("eval");
  await reader.press("Enter");
  await reader.hover("eval");
  assert.equal(await reader.status(), "eval379 (37.9%), self 30");
});

pageTest(
  "a function whose stacks were pruned still has its neighbours",
  "pruned",
  async (reader) => {
    await reader.search("scattered");
    assert.deepEqual(await reader.widths("below"), [1000]);
    await reader.hover("scattered");
    assert.equal(await reader.status(), "scattered1,000 (50.0%)");
  },
);

pageTest("a pruned page knows how many callers there are", "pruned", async (reader) => {
  await reader.choose("scattered");
  assert.equal(await reader.text(".callers h3"), "Callers200");
});

pageTest("a function that was left out is not said to have no callers", "short", async (reader) => {
  await reader.click(".frame", "level2");
  assert.equal(await reader.text(".callers h3"), "Callersnot in this page");
});

pageTest("arcs that do not fit are still counted", "large", async (reader) => {
  await reader.click("th.inclusive button");
  await reader.click("th.inclusive button");
  await reader.click("#rows tr");

  // The generator's own lines say who calls it. Its ids are one more than the names' numbers.
  const callee = Number(/function(\d+)/.exec(await reader.chosen())[1]) + 1;
  const arcs = readFileSync("large.prof", "utf8").matchAll(
    RegExp(`^arc\t(\\d+)\t${callee}\t`, "gm"),
  );
  const callers = new Set([...arcs].map(([, caller]) => caller)).size;
  assert.ok((await reader.texts(".callers td .link")).length < callers);
  assert.equal(await reader.text(".callers h3"), `Callers${callers}`);
});

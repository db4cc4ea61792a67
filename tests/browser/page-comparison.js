// The pages of diff and check.
import assert from "node:assert/strict";
import { HOSTILE, pageTest, toNumber } from "./page-harness.js";

pageTest("changes are the JSON's", "diff", async (reader, { functions }) => {
  const selves = (side) => functions.map((fn) => fn[side]?.self ?? 0);
  const figures = async (selector) => (await reader.texts(selector)).map(toNumber);
  const changes = selves("new").map((self, i) => self - selves("base")[i]);
  assert.deepEqual(await figures("#rows .base"), selves("base"));
  assert.deepEqual(await figures("#rows .new"), selves("new"));
  assert.deepEqual(await figures("#rows .self-change .cost"), changes);
  assert.deepEqual(await reader.texts("#rows .tag"), ["new", "gone"]);
  assert.equal(await reader.fact("Change"), "+500+50.0%");
  assert.equal(await reader.fact("Self"), "350 → 950+171.4%");
  assert.deepEqual(await reader.texts(".callers .cost"), ["+600"]);
  assert.equal((await reader.texts(".verdict")).length, 0);
});

pageTest("frames are coloured by change", "diff", async (reader) => {
  const frames = await reader.frames();
  const classes = (name) => frames.find((frame) => frame.name === name).className;
  assert.match(classes("lex"), /more/);
  assert.match(classes("apply"), /less/);
  assert.match(classes("add"), /plain/);
  await reader.click("#inverted");
  await reader.hover("malloc");
  assert.equal(await reader.status(), "malloc400 → 250 (-37.5%)");
});

for (const name of ["regressed", "pass"]) {
  pageTest(`the verdict "${name}" is on top`, name, async (reader, { verdict }) => {
    assert.equal(verdict, name);
    assert.equal(await reader.text("main > :first-child .verdict"), name);
  });
}

pageTest("a budget with no baseline shows the one profile", "budget", async (reader) => {
  assert.equal(await reader.text(".verdict"), "regressed");
  assert.equal(await reader.fact("Self"), "95063.3%");
  assert.deepEqual(await reader.widths("parse"), [800, 33]);
});

pageTest("estimates and cost in no function are shown", "estimated", async (reader) => {
  const status = await reader.text("#table-status");
  assert.match(status, /In no function: 5 → 9\. ~ marks an estimate\./);
  const marks = await reader.texts("#rows .inclusive-change .cost");
  assert.deepEqual(marks.filter((text) => text.startsWith("~")).sort(), ["~+10", "~+30"]);
  await reader.choose("a");
  assert.match(await reader.text("#detail"), /~10 → ~20/);
});

pageTest("names stay text in a comparison", "hostile-check", async (reader) => {
  assert.ok((await reader.names()).includes(HOSTILE));
  assert.equal((await reader.texts("img")).length, 0);
});

for (const sort of ["inclusive", "calls", "name"]) {
  pageTest(`a comparison follows --sort ${sort}`, `by-${sort}`, async (reader, { functions }) => {
    assert.deepEqual(
      await reader.names(),
      functions.map(({ name }) => name),
    );
    await reader.find(`th[class^="${sort}"]:not([aria-sort="none"])`);
  });
}

// Figures that are estimates, and cycles.
import assert from "node:assert/strict";
import { pageTest } from "./page-harness.js";

pageTest("arcs, frames and sums that are estimates are marked", "graph", async (reader) => {
  await reader.choose("leaf");
  assert.deepEqual(await reader.texts(".callers .cost"), ["~54.0 ms", "~6.00 ms"]);
  await reader.hover("leaf");
  assert.equal(await reader.status(), "leaf~54.0 ms (54.0%), self ~54.0 ms");
  await reader.search("cheap");
  assert.match(await reader.status(), /covers ~58\.0 ms/);
  await reader.search("cheap|costly");
  assert.match(await reader.status(), /cover ~69\.0 ms/);
  await reader.search("leaf");
  assert.match(await reader.status(), /covers 60\.0 ms/);
});

pageTest("a cycle's total is marked if it is an estimate", "shared-cycle", async (reader) => {
  await reader.choose("odd");
  assert.equal(await reader.fact("Cycle 1 as a whole"), "~60.0 ms2 members");
});

pageTest("a cycle's members can be listed", "cycle", async (reader) => {
  await reader.click("#totals .link");
  assert.deepEqual(await reader.names(), ["odd", "even", "third"]);
  assert.equal(await reader.text(".members h3"), "Members of cycle 13");
  assert.deepEqual((await reader.texts(".members .link code")).sort(), ["even", "odd", "third"]);
});

pageTest("calls within a cycle show and rank by their measured cost", "cycle", async (reader) => {
  assert.deepEqual(await reader.texts(".callees td .link"), ["third", "even"]);
  assert.deepEqual(await reader.texts(".callees .cost"), ["35", "25"]);
  assert.deepEqual(await reader.texts(".callees .tag"), ["cycle 1", "cycle 1"]);
});

// The arc carries 200, in a cycle that costs 70.
for (const [name, cost] of [
  ["overcounted", "~70"],
  ["overcounted-diff", "~+10"],
]) {
  pageTest(`an arc that counts work twice shows ${cost}`, name, async (reader) => {
    await reader.choose("odd");
    assert.deepEqual(await reader.texts(".callers .cost"), [cost]);
  });
}

pageTest("each step of an inferred stack is a real call", "cycle", async (reader) => {
  const calls = ["all main", "main even", "even odd", "odd even", "odd third", "third even"];
  const frames = (await reader.frames()).filter(({ name }) => name); // a thin one has no label
  assert.ok(frames.length >= 5);
  for (const { name, row, left } of frames.slice(1)) {
    const caller = frames.findLast((frame) => frame.row === row - 1 && frame.left <= left);
    assert.ok(calls.includes(`${caller.name} ${name}`), `${caller.name} ${name}`);
  }
});

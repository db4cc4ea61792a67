// How names are shown, and how they are searched.
import assert from "node:assert/strict";
import { HOSTILE, pageTest } from "./page-harness.js";

pageTest("names are short, with the full one at hand", "names", async (reader, { functions }) => {
  assert.deepEqual(
    await reader.names(),
    functions.map((fn) => fn.short_name),
  );
  assert.equal(await reader.chosen(), "lexer<…>::scan");
  assert.equal(await reader.text(".full-name"), functions[0].name);
  assert.deepEqual(await reader.texts("#rows .tag"), ["inlined"]);
  assert.deepEqual(await reader.texts(".frame.inlined"), ["peek"]);
  await reader.search("wchar_t");
  assert.deepEqual(await reader.names(), ["lexer<…>::scan"]);
  assert.match(await reader.text("#table-status"), /Found in their full names/);
  await reader.search("^json::");
  assert.deepEqual(await reader.names(), ["lexer<…>::scan"]);
});

pageTest("--full-names shows them whole", "full-names", async (reader, { functions }) => {
  assert.deepEqual(
    await reader.names(),
    functions.map((fn) => fn.name),
  );
});

pageTest("functions with a long common prefix are not confused", "long", async (reader) => {
  await reader.click("#rows tr:nth-child(2)");
  await reader.reload();
  assert.equal(await reader.fact("Self"), "541.7%");
  assert.deepEqual(await reader.texts(".callers td .link"), ["b"]);
  await reader.choose("b");
  await reader.click(".callees td .link");
  assert.equal(await reader.fact("Self"), "541.7%");
});

pageTest("names stay text", "hostile", async (reader) => {
  const all = await reader.names();
  assert.equal(all.length, 8);
  assert.ok(all.includes("red\\x1b[31m\\xff\\u202e日本語"));
  for (const name of all) {
    await reader.choose(name);
    assert.equal(await reader.chosen(), name);
  }
  await reader.click(".frame", HOSTILE);
  await reader.search(HOSTILE);
  await reader.reload();
  assert.deepEqual(await reader.names(), [HOSTILE]);
  assert.equal((await reader.texts("img")).length, 0);
});

pageTest("search takes text or a pattern, and counts a stack once", "stacks", async (reader) => {
  await reader.search("^(PARSE|lex)$");
  assert.deepEqual(await reader.names(), ["lex", "parse"]);
  assert.match(await reader.status(), /Matches cover 600 \(60\.0%\)/);
  assert.equal((await reader.texts(".frame.match")).length, 4);
  await reader.search("operator[");
  assert.deepEqual(await reader.names(), ["operator[]"]);
  await reader.search("no such name");
  assert.match(await reader.text("#table-status"), /^0 of 8 functions match/);
});

pageTest("an operator finds only itself", "names", async (reader) => {
  for (const [query, found] of [
    ["operator()", ["Vec::operator()"]],
    ["operator+", ["Vec::operator+"]],
    ["operator[]", ["Vec::operator[]"]],
    ["operator*", []],
    ["Vec::operator|", []],
  ]) {
    await reader.search(query);
    assert.deepEqual(await reader.names(), found);
  }
});

pageTest("search scrolls to a match that is far down", "buried", async (reader) => {
  await reader.search("wide");
  assert.ok(await reader.sees(".frame.match", "wide"));
  assert.deepEqual(await reader.widths("wide"), [500]);
});

pageTest("a match that is too thin becomes the root", "buried", async (reader) => {
  await reader.search("scattered");
  assert.ok(await reader.sees(".frame.match.root", "scattered"));
  assert.match(await reader.status(), /^The match covers 1,000 \(50\.0%\)/);
  await reader.click("#top-down");
  assert.deepEqual(await reader.texts(".frame.root"), []);
  await reader.search("belo");
  assert.ok(await reader.sees(".frame.match.root", "below"));
  await reader.press("Escape");
  assert.ok(await reader.sees(".frame", "all"));
});

pageTest(
  "Enter chooses the function that was named, not a hotter one",
  "buried",
  async (reader) => {
    await reader.search("path1");
    await reader.press("Enter");
    assert.equal(await reader.chosen(), "path1");
    await reader.search("level5");
    await reader.press("Enter");
    assert.ok(await reader.sees(".frame.chosen", "level5"));
  },
);

pageTest("a pattern is answered on 25,000 functions", "many", async (reader) => {
  await reader.search(".*function1234x");
  assert.match(await reader.text("#table-status"), /^1 of 25,001 functions match/);
  await reader.find(".frame.match");
});

pageTest("a pattern that would never end does not stall the page", "many", async (reader) => {
  await reader.paste("(x+x+)+y");
  await reader.click("#inverted");
  await reader.find('#inverted[aria-pressed="true"]');
  await reader.search("function(1234|1235)x");
  assert.equal((await reader.names()).length, 2);
});

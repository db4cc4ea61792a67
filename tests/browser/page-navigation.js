// The address, the keyboard, the theme, and screens of different sizes.
import assert from "node:assert/strict";
import { browserName, pageTest } from "./page-harness.js";

pageTest("Back undoes each step, and a link brings the view back", "stacks", async (reader) => {
  await reader.click(".frame", "apply");
  await reader.click(".callees td .link");
  await reader.page.type("#search", "mal");
  await reader.reload();
  assert.equal(await reader.chosen(), "malloc");
  assert.equal(await reader.page.$eval("#search", ({ value }) => value), "mal");
  assert.deepEqual(await reader.widths("apply"), [1000]);
  await reader.back();
  assert.ok((await reader.names()).includes("main"));
  await reader.back();
  assert.equal(await reader.chosen(), "apply");
  await reader.back();
  await reader.find("#reset[hidden]");
});

pageTest("a fragment that makes no sense shows the whole", "stacks", async (reader) => {
  await reader.page.evaluate(
    () => (location.hash = "metric=x&fn=%ff&zoom=9.x..&sort=constructor&flame=7"),
  );
  await reader.reload();
  assert.equal((await reader.names()).length, 8);
  assert.deepEqual(await reader.widths("main"), [1000]);
});

pageTest("the keyboard does it all", "stacks", async (reader) => {
  await reader.press("ArrowDown", "ArrowDown");
  assert.equal(await reader.chosen(), "lex");
  await reader.press("/", "e", "v", "Enter");
  assert.equal(await reader.chosen(), "eval");
  await reader.press("Escape");
  assert.equal((await reader.names()).length, 8);
  await reader.press("Shift+Tab", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown", "Enter");
  assert.deepEqual(await reader.widths("apply"), [1000]);
  await reader.press("i", "f");
  assert.deepEqual(await reader.widths("malloc"), [400]);
  assert.equal((await reader.box("#table")).height, 0);
  await reader.press("?");
  assert.ok(await reader.sees("#help"));
});

pageTest(
  "the theme follows the system until chosen, and survives a reload",
  "stacks",
  async (reader) => {
    const [light, dark] = ["rgb(255, 255, 255)", "rgb(23, 26, 32)"];
    const paper = () => reader.page.$eval("header", (at) => getComputedStyle(at).backgroundColor);
    assert.equal(await paper(), light);
    // Puppeteer can change the system's theme only in Chromium.
    for (const value of browserName === "chromium" ? ["dark", "light"] : []) {
      await reader.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      assert.equal(await paper(), { light, dark }[value]);
    }
    await reader.click("#theme");
    await reader.reload();
    assert.equal(await paper(), dark);
    await reader.press("t");
    assert.equal(await paper(), light);
  },
);

pageTest("focus is never lost", "stacks", async (reader) => {
  await reader.press("/", "l", "Escape");
  assert.equal(await reader.focused(), "search");
  await reader.press("Escape", "ArrowUp", "Enter");
  assert.equal(await reader.focused(), "flame");
  for (const [selector, key, heir] of [
    ["#reset", "Enter", "flame"],
    [".callees td .link", "Enter", "detail"],
    ["#table", "ArrowDown", "table"],
    ["#table", "f", "flame"],
  ]) {
    await reader.page.focus(selector);
    await reader.press(key);
    assert.equal(await reader.focused(), heir);
  }
});

pageTest("asking for more callers moves the focus to them", "buried", async (reader) => {
  await reader.search("scattered");
  await reader.page.focus(".callers .more-rows");
  await reader.press("Enter");
  assert.equal(await reader.focused(), (await reader.texts(".callers td .link"))[8]);
});

for (const screen of ["desktop", "phone"]) {
  const check = async (reader) => {
    const cause = (await reader.texts("#findings p")).find((text) => /^Cause: odd/.test(text));
    assert.ok(cause);
    assert.ok(await reader.sees(".frame", "even"));
    await reader.scrollToEnd("html");
    assert.ok(await reader.sees(".verdict"));
    assert.ok(await reader.sees("#findings p", cause));
  };
  pageTest(`the verdict and its cause stay in sight on a ${screen}`, "slower", check, screen);
}

const checkNames = async (reader) => {
  const [name, cost] = [await reader.box("#rows .name code"), await reader.box("#rows .self")];
  assert.ok(name.bottom <= cost.top + 1 && name.left < 30);
  assert.ok(await reader.sees(".frame", "…scan"));
  assert.ok((await reader.box("#rows")).right <= 390);
};
pageTest("on a phone the name comes first", "names", checkNames, "phone");

const checkScope = async (reader) => {
  const isCut = (part) => reader.page.$eval(part, (at) => at.scrollWidth > at.clientWidth);
  assert.deepEqual([await isCut("#rows .scope"), await isCut("#rows .middle")], [true, false]);
  assert.ok((await reader.box("#rows .end")).right <= 390);
};
pageTest("a name that does not fit loses its class first", "scoped", checkScope, "phone");

const checkFlame = async (reader) => {
  assert.ok(await reader.sees("#warnings strong"));
  await reader.click(".frame", "main");
  for (const part of ["#flame", "#reset", "#root", "#expand"])
    assert.ok(await reader.sees(part), part);
  assert.ok(await reader.page.$eval("html", (at) => at.scrollWidth <= at.clientWidth));
};
pageTest("on a phone, warnings and tools leave room for the graph", "warned", checkFlame, "phone");

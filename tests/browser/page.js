// node page.js SUITE: uses, as a reader would, the pages that tests/cli/test-page.sh has made.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

const HOSTILE = "</script><img src=x onerror=alert(1)>";

const browser = await launch();
const context = await browser.newContext({ viewport: { width: 1400, height: 900 } });
context.setDefaultTimeout(60000);
after(() => browser.close());

const readJson = (name) => JSON.parse(readFileSync(`${name}.json`, "utf8"));
const grouped = (number) => Math.round(number).toLocaleString("en-US");
const toNumber = (text) => Number(text.replace(/[,~+]/g, ""));

/** A test of NAME.html, which also fails on any error, dialog or request for another file. */
function pageTest(title, name, body) {
  test(title, async () => {
    const page = await context.newPage();
    const url = pathToFileURL(`${name}.html`).href;
    const mishaps = [];
    page.on("pageerror", (error) => mishaps.push(error.stack));
    page.on("dialog", (dialog) => mishaps.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on("request", (request) => request.url().startsWith(url) || mishaps.push(request.url()));
    await page.goto(url);
    await body(page, readJson(name));
    assert.deepEqual(mishaps, []);
    await page.close();
  });
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const names = (page) => texts(page, "#rows .name code");
const chosen = (page) => page.textContent("#detail h2 code");
const frame = (page, name) => page.locator("#frames").getByText(name, { exact: true });
const row = (page, name) => page.locator("#rows").getByText(name, { exact: true });

/** The widths of the frames called `name`, in thousandths of the graph's. */
async function widths(page, name) {
  const whole = (await page.locator("#frames").boundingBox()).width;
  const found = await frame(page, name).evaluateAll((all) => all.map(({ style }) => style.width));
  return found.map((width) => Math.round((1000 * (parseFloat(width) + 1)) / whole));
}

async function fact(page, title) {
  return page.textContent(`dt:text-is("${title}") + dd`);
}

function tableTests() {
  pageTest("the table has the JSON's figures", "stacks", async (page, { functions }) => {
    const column = (key) => functions.map((fn) => fn[key]);
    assert.deepEqual(await names(page), column("name"));
    assert.deepEqual(await texts(page, "#rows .self .cost"), column("self").map(grouped));
    assert.deepEqual(await texts(page, "#rows .inclusive .cost"), column("inclusive").map(grouped));
    assert.equal(await fact(page, "Total"), "1,000");
    assert.match(await page.textContent("#method"), /measured from whole stacks/);
  });

  pageTest("callers and callees are the JSON's arcs", "stacks", async (page, json) => {
    const nameOf = (id) => json.functions.find((fn) => fn.id === id).name;
    for (const { id, name } of json.functions) {
      await row(page, name).click();
      for (const [part, near, far] of [
        [".callers", "callee", "caller"],
        [".callees", "caller", "callee"],
      ]) {
        const arcs = json.arcs.filter((arc) => arc[near] === id).sort((a, b) => b.cost - a.cost);
        const costs = arcs.filter((arc) => arc[far] !== id).map((arc) => grouped(arc.cost));
        const others = arcs.map((arc) => nameOf(arc[far]));
        assert.deepEqual(await texts(page, `${part} td .link`), others);
        assert.deepEqual(await texts(page, `${part} .cost`), costs);
      }
    }
  });

  pageTest("headings sort, and sort back", "stacks", async (page, { functions }) => {
    const sorted = functions.map(({ name }) => name).sort();
    await page.click("th.name button");
    assert.deepEqual(await names(page), sorted);
    await page.click("th.name button");
    assert.deepEqual(await names(page), sorted.reverse());
    assert.equal(await page.getAttribute("th.name", "aria-sort"), "descending");
    await page.click("th.inclusive button");
    assert.deepEqual((await names(page)).slice(0, 3), ["main", "parse", "lex"]);
  });

  pageTest("search takes text or a pattern, and counts a stack once", "stacks", async (page) => {
    await page.fill("#search", "^(PARSE|lex)$");
    assert.deepEqual(await names(page), ["lex", "parse"]);
    assert.match(await page.textContent("#flame-status"), /Matches cover 600 \(60\.0%\)/);
    assert.equal(await page.locator(".frame.match").count(), 4);
    await page.fill("#search", "operator[");
    assert.deepEqual(await names(page), ["operator[]"]);
    await page.fill("#search", "no such name");
    assert.match(await page.textContent("#table-status"), /^0 of 8 functions match/);
  });

  pageTest("options set the first view, and --top is accounted for", "top", async (page) => {
    assert.deepEqual(await names(page), ["lex", "malloc"]);
    assert.match(await page.textContent("#table-status"), /6 more, with a self cost of 250 /);
    assert.deepEqual(await widths(page, "malloc"), [400]);
  });
}

function flameTests() {
  pageTest("frames are as wide as their cost, and zoom", "stacks", async (page) => {
    assert.deepEqual(await widths(page, "parse"), [600, 50]);
    assert.deepEqual(await widths(page, "malloc"), [150, 250]);
    await frame(page, "apply").hover();
    assert.equal(await page.textContent("#flame-status"), "apply349 (34.9%)");
    await frame(page, "parse").first().click();
    assert.equal(await chosen(page), "parse");
    assert.deepEqual(await widths(page, "lex"), [750, 83]);
    assert.deepEqual(await widths(page, "eval"), []);
    await page.click("#reset");
    assert.deepEqual(await widths(page, "eval"), [379, 99]);
  });

  pageTest("inversion puts self cost over its callers", "stacks", async (page) => {
    await page.click("#inverted");
    await frame(page, "malloc").click();
    assert.deepEqual(await widths(page, "apply"), [625]);
    assert.deepEqual(await widths(page, "lex"), [375]);
    assert.deepEqual(await widths(page, "main"), [625, 375]);
  });

  pageTest("a very deep stack is cut, and says so", "deep", async (page) => {
    assert.match(await page.textContent("#flame-status"), /20,001 small or deep frames/);
    await page.locator("#flame").evaluate((flame) => flame.scrollTo(0, flame.scrollHeight));
    await frame(page, "(pruned)").waitFor();
    await page.click("#inverted");
    await page.locator("#flame").evaluate((flame) => flame.scrollTo(0, 0));
    await frame(page, "bottom").waitFor();
    await page.fill("#search", "f3");
    await page.mouse.move(0, 0);
    assert.match(await page.textContent("#flame-status"), /Matches cover at least 5 /);
  });
}

function viewTests() {
  pageTest("Back undoes each step, and a link brings the view back", "stacks", async (page) => {
    await frame(page, "apply").click();
    await page.click(".callees td .link");
    await page.locator("#search").pressSequentially("mal");
    await page.reload();
    assert.equal(await chosen(page), "malloc");
    assert.equal(await page.inputValue("#search"), "mal");
    assert.deepEqual(await widths(page, "apply"), [1000]);
    await page.goBack();
    await row(page, "main").waitFor();
    await page.goBack();
    await page.waitForSelector('#detail h2 :text-is("apply")');
    await page.goBack();
    await page.waitForSelector("#reset", { state: "hidden" });
  });

  pageTest("a fragment that makes no sense shows the whole", "stacks", async (page) => {
    await page.goto(`${page.url()}#metric=x&fn=%ff&zoom=9.x..&sort=constructor&flame=7`);
    await page.reload();
    assert.equal((await names(page)).length, 8);
    assert.deepEqual(await widths(page, "main"), [1000]);
  });

  pageTest("the keyboard does it all", "stacks", async (page) => {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("ArrowDown", "ArrowDown");
    assert.equal(await chosen(page), "lex");
    await press("/", "e", "v", "Enter");
    assert.equal(await chosen(page), "eval");
    await press("Escape");
    assert.equal((await names(page)).length, 8);
    await press("Shift+Tab", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown", "Enter");
    assert.deepEqual(await widths(page, "apply"), [1000]);
    await press("i", "f");
    assert.deepEqual(await widths(page, "malloc"), [400]);
    assert.ok(await page.isHidden("#table"));
    await press("?");
    assert.ok(await page.isVisible("#help"));
  });

  pageTest("it follows the system into the dark, unless told", "stacks", async (page) => {
    const paper = () =>
      page.locator("header").evaluate((at) => globalThis.getComputedStyle(at).backgroundColor);
    assert.equal(await paper(), "rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await paper(), "rgb(23, 26, 32)");
    await page.click("#theme");
    assert.equal(await paper(), "rgb(255, 255, 255)");
  });
}

function contentTests() {
  pageTest("estimates, cycles and latency are shown", "graph", async (page, { functions }) => {
    const cheap = functions.find(({ name }) => name === "cheap");
    await row(page, "cheap").click();
    assert.equal(await fact(page, "Inclusive"), "~58.0 ms58.0%");
    assert.deepEqual([cheap.inclusive_min, cheap.inclusive_max], [4e6, 64e6]);
    assert.equal(await fact(page, "Inclusive bounds"), "4.00 ms to 64.0 ms");
    assert.match(await page.textContent("#inferred"), /no stacks/);
    await row(page, "odd").click();
    assert.equal(await fact(page, "Calls"), "1,500+7");
    assert.equal(await fact(page, "Cycle 1 as a whole"), "30.0 ms2 members");
    await row(page, "leaf").click();
    assert.equal(await fact(page, "50% of calls"), "< 1.02 µs");
    assert.equal(await fact(page, "99%"), "≥ 32.8 µs");
    assert.deepEqual(await texts(page, ".histogram .share"), ["60.0%", "35.0%", "5.0%"]);
  });

  pageTest("the metric can be switched, and the function stays", "memory", async (page) => {
    await row(page, "even").click();
    assert.equal(await fact(page, "Total"), "3.00 MiB");
    await page.selectOption("#metric", "time");
    assert.equal(await fact(page, "Total"), "100 ms");
    assert.equal(await fact(page, "Self"), "20.0 ms20.0%");
    assert.deepEqual(await widths(page, "leaf"), [540, 60]);
  });

  pageTest("a profile with no cost says why", "empty", async (page, { warnings }) => {
    assert.equal(await page.textContent("#warnings"), `Warning: ${warnings[0].message}`);
    await page.click("#inverted");
    assert.deepEqual(await names(page), []);
  });

  pageTest("names stay text", "hostile", async (page) => {
    const all = await names(page);
    assert.equal(all.length, 8);
    assert.ok(all.includes("red\\x1b[31m\\xff\\u202e日本語"));
    for (const name of all) {
      await row(page, name).click();
      assert.equal(await chosen(page), name);
    }
    await frame(page, HOSTILE).click();
    await page.fill("#search", HOSTILE);
    await page.reload();
    assert.deepEqual(await names(page), [HOSTILE]);
    assert.equal(await page.locator("img").count(), 0);
  });
}

function comparisonTests() {
  pageTest("changes are the JSON's", "diff", async (page, { functions }) => {
    const selves = (side) => functions.map((fn) => fn[side]?.self ?? 0);
    const figures = async (selector) => (await texts(page, selector)).map(toNumber);
    const changes = selves("new").map((self, i) => self - selves("base")[i]);
    assert.deepEqual(await figures("#rows .base"), selves("base"));
    assert.deepEqual(await figures("#rows .new"), selves("new"));
    assert.deepEqual(await figures("#rows .self-change .cost"), changes);
    assert.deepEqual(await texts(page, "#rows .tag"), ["new", "gone"]);
    assert.equal(await fact(page, "Change"), "+500+50.0%");
    assert.equal(await fact(page, "Self"), "350 → 950+171.4%");
    assert.deepEqual(await texts(page, ".callers .cost"), ["+600"]);
    assert.equal(await page.locator(".verdict").count(), 0);
  });

  pageTest("frames are coloured by change", "diff", async (page) => {
    const classes = (name) => frame(page, name).first().getAttribute("class");
    assert.match(await classes("lex"), /more/);
    assert.match(await classes("apply"), /less/);
    assert.match(await classes("add"), /plain/);
    await page.click("#inverted");
    await frame(page, "malloc").hover();
    assert.equal(await page.textContent("#flame-status"), "malloc400 → 250 (-37.5%)");
  });

  for (const name of ["regressed", "pass"]) {
    pageTest(`the verdict "${name}" is on top`, name, async (page, { verdict }) => {
      assert.equal(verdict, name);
      assert.equal(await page.textContent("main > :first-child .verdict"), name);
    });
  }

  pageTest("a budget with no baseline shows the one profile", "budget", async (page) => {
    assert.equal(await page.textContent(".verdict"), "regressed");
    assert.equal(await fact(page, "Self"), "95063.3%");
    assert.deepEqual(await widths(page, "parse"), [800, 33]);
  });

  pageTest("estimates and cost in no function are shown", "estimated", async (page) => {
    const status = await page.textContent("#table-status");
    assert.match(status, /In no function: 5 → 9\. ~ marks an estimate\./);
    const marks = await texts(page, "#rows .inclusive-change .cost");
    assert.deepEqual(marks.filter((text) => text.startsWith("~")).sort(), ["~+10", "~+30"]);
    await row(page, "a").click();
    assert.match(await page.textContent("body"), /~10 → ~20/);
  });

  pageTest("names stay text in a comparison", "hostile", async (page) => {
    assert.ok((await names(page)).includes(HOSTILE));
    assert.equal(await page.locator("img").count(), 0);
  });
}

function largeTests() {
  pageTest("what does not fit is accounted for", "large", async (page, { functions }) => {
    const status = /^([\d,]+) functions\. Left out: ([\d,]+) more, with a self cost of /;
    const [, listed, leftOut] = status.exec(await page.textContent("#table-status"));
    assert.equal(toNumber(listed) + toNumber(leftOut), 12000);
    assert.equal(await chosen(page), functions[0].name);
    assert.match(await page.textContent("#flame-status"), /Summed as \(pruned\)/);
    assert.match(await page.textContent("#detail"), /Left out of the whole page: [\d,]+ low-cost/);
  });

  pageTest("frames too thin to see do not pass for self cost", "large", async (page) => {
    await page.locator(".frame.thin").first().click();
    await page.waitForSelector("#reset");
    assert.ok((await widths(page, await chosen(page))).includes(1000));
  });

  pageTest("scrolling brings more rows", "large", async (page) => {
    await page.locator("#table").evaluate((table) => table.scrollTo(0, table.scrollHeight));
    await page.locator("#rows tr").nth(150).waitFor({ state: "attached" });
  });
}

const SUITES = {
  profile: [tableTests, flameTests, viewTests, contentTests],
  comparison: [comparisonTests],
  large: [largeTests],
};
for (const addTests of SUITES[process.argv[2]]) addTests();

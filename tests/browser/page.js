// node page.js BROWSER: uses, as a reader would, the pages that tests/cli/test-page.sh has made.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./browsers.js";
import { Reader } from "./reader.js";

const HOSTILE = "</script><img src=x onerror=alert(1)>";

const browserName = process.argv[2];
const browser = await launch(browserName);
after(() => browser.close());

const readJson = (name) => JSON.parse(readFileSync(`${name}.json`, "utf8"));
const grouped = (number) => Math.round(number).toLocaleString("en-US");
const toNumber = (text) => Number(text.replace(/[,~+]/g, ""));

// All tests share one tab, since a new one takes longer to open than most of them take to run.
const page = await browser.newPage();
const mishaps = [];
const requests = [];
page.setDefaultTimeout(120000);
page.on("pageerror", (error) => mishaps.push(error.stack));
page.on("dialog", (dialog) => mishaps.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
page.on("request", (request) => requests.push(request.url()));

/** A test of NAME.html, which also fails on any error, dialog or request for another file. */
function pageTest(title, name, body, screen = "desktop") {
  test(title, async () => {
    const reader = new Reader(page);
    const url = pathToFileURL(`${name}.html`).href;
    const isOwn = (address) => address.startsWith(url) || /^(blob|data):/.test(address);

    mishaps.length = requests.length = 0;
    await reader.open(url, screen);
    await body(reader, readJson(name));
    assert.deepEqual([...mishaps, ...requests.filter((address) => !isOwn(address))], []);
  });
}

function tableTests() {
  pageTest("the table has the JSON's figures", "stacks", async (reader, { functions }) => {
    const column = (key) => functions.map((fn) => fn[key]);
    assert.deepEqual(await reader.names(), column("name"));
    assert.deepEqual(await reader.texts("#rows .self .cost"), column("self").map(grouped));
    assert.deepEqual(
      await reader.texts("#rows .inclusive .cost"),
      column("inclusive").map(grouped),
    );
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

  pageTest("options set the first view, and --top is accounted for", "top", async (reader) => {
    assert.deepEqual(await reader.names(), ["lex", "malloc"]);
    assert.match(await reader.text("#table-status"), /6 more, with a self cost of 250 /);
    assert.deepEqual(await reader.widths("malloc"), [400]);
  });
}

function flameTests() {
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
}

function viewTests() {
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
}

function contentTests() {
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
}

function comparisonTests() {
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
}

function largeTests() {
  pageTest("what does not fit is accounted for", "large", async (reader, { functions }) => {
    const status = /^([\d,]+) functions\. Left out: ([\d,]+) more, with a self cost of /;
    const [, listed, leftOut] = status.exec(await reader.text("#table-status"));
    assert.equal(toNumber(listed) + toNumber(leftOut), 12000);
    assert.equal(await reader.chosen(), functions[0].short_name);
    assert.match(await reader.status(), /Summed as \(pruned\)/);
  });

  pageTest("frames too thin to see do not pass for self cost", "large", async (reader) => {
    await reader.click(".frame.thin");
    await reader.find("#reset:not([hidden])");
    assert.equal(
      (await reader.frames()).find(({ className }) => /chosen/.test(className)).width,
      1000,
    );
  });

  pageTest("scrolling brings more rows", "large", async (reader) => {
    await reader.scrollToEnd("#table");
    await reader.page.waitForSelector("#rows tr:nth-child(150)");
  });
}

function nameTests() {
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

  pageTest("functions with a long common prefix are not confused", "long", async (reader) => {
    await reader.click("#rows tr:nth-child(2)");
    await reader.reload();
    assert.equal(await reader.fact("Self"), "541.7%");
    assert.deepEqual(await reader.texts(".callers td .link"), ["b"]);
    await reader.choose("b");
    await reader.click(".callees td .link");
    assert.equal(await reader.fact("Self"), "541.7%");
  });
}

function searchTests() {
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
}

function rootTests() {
  pageTest(
    "a function as the root has callers above and callees below",
    "stacks",
    async (reader) => {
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
    },
  );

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

  pageTest(
    "a function that was left out is not said to have no callers",
    "short",
    async (reader) => {
      await reader.click(".frame", "level2");
      assert.equal(await reader.text(".callers h3"), "Callersnot in this page");
    },
  );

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
}

function estimateTests() {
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
    const frames = await reader.frames();
    assert.ok(frames.length >= 5);
    for (const { name, row, left } of frames.slice(1)) {
      const caller = frames.findLast((frame) => frame.row === row - 1 && frame.left <= left);
      assert.ok(calls.includes(`${caller.name} ${name}`), `${caller.name} ${name}`);
    }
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
}

function focusTests() {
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
}

function layoutTests() {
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
  pageTest(
    "on a phone, warnings and tools leave room for the graph",
    "warned",
    checkFlame,
    "phone",
  );

  for (const sort of ["inclusive", "calls", "name"]) {
    pageTest(`a comparison follows --sort ${sort}`, `by-${sort}`, async (reader, { functions }) => {
      assert.deepEqual(
        await reader.names(),
        functions.map(({ name }) => name),
      );
      await reader.find(`th[class^="${sort}"]:not([aria-sort="none"])`);
    });
  }
}

tableTests();
flameTests();
viewTests();
contentTests();
nameTests();
searchTests();
rootTests();
estimateTests();
focusTests();
layoutTests();
comparisonTests();
largeTests();

// This comes last, since the browser then keeps the tab's address as it is for some seconds.
pageTest("an arrow key can be held down", "stacks", async (reader, { functions }) => {
  await reader.page.$eval("#table", (table) => {
    for (const key of [...Array(110).fill(["ArrowDown", "ArrowUp"]).flat(), "PageDown"])
      table.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  });
  assert.equal(await reader.chosen(), functions.at(-1).name);
});

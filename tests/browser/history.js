// Uses history.html, which tests/cli/test-history.sh has made in the working folder.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import { launch } from "./browsers.js";

const browser = await launch("chromium");
try {
  const page = await browser.newPage();
  const errors = [];
  const texts = (selector) => page.$$eval(selector, (all) => all.map((one) => one.textContent));
  const shows = (selector, text) =>
    page.waitForFunction(
      (s, t) => document.querySelector(s)?.textContent.includes(t),
      {},
      selector,
      text,
    );

  page.on("pageerror", (error) => errors.push(error));
  await page.setViewport({ width: 1200, height: 800 });
  await page.goto(pathToFileURL("history.html").href);
  assert.match((await texts("#headline"))[0], /^1 step and 1 creep in 20 points/);
  assert.equal((await page.$$(".band")).length, 2);
  assert.ok((await texts("#functions .link")).includes("<img src=x></script>"));
  assert.equal(await page.$("img"), null);

  await page.click(".band");
  await shows(".chart + .chart h2", "parse");
  assert.deepEqual(await texts("#functions .chosen td"), [
    "parse",
    "",
    "2,000",
    "2,500",
    "+500",
    "+25.0%",
  ]);

  await page.click("#change-1");
  await shows(".chart + .chart h2", "check");
  assert.deepEqual((await texts("#functions tbody tr:first-child td")).slice(2, 5), [
    "20,510",
    "21,230",
    "+720",
  ]);

  await page.type("#search", "WRI");
  assert.deepEqual(await texts("#functions .link"), ["write"]);
  await page.click("#functions .link");
  await shows(".chart + .chart .status", "5,500 at p17");
  await page.goBack();
  await shows(".chart + .chart h2", "check");

  await page.setViewport({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  assert.deepEqual(errors, []);
} finally {
  await browser.close();
}

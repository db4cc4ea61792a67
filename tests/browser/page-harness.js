// Opens the browser that the command line names, and runs each test of a page in it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./browsers.js";
import { Reader } from "./reader.js";

export const HOSTILE = "</script><img src=x onerror=alert(1)>";

export const browserName = process.argv[2];
const browser = await launch(browserName);
after(() => browser.close());

const readJson = (name) => JSON.parse(readFileSync(`${name}.json`, "utf8"));
export const grouped = (number) => Math.round(number).toLocaleString("en-US");
export const toNumber = (text) => Number(text.replace(/[,~+]/g, ""));

// All tests share one tab, since a new one takes longer to open than most of them take to run.
const page = await browser.newPage();
const mishaps = [];
const requests = [];
page.setDefaultTimeout(120000);
page.on("pageerror", (error) => mishaps.push(error.stack));
page.on("dialog", (dialog) => mishaps.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
page.on("request", (request) => requests.push(request.url()));

/** A test of NAME.html, which also fails on any error, dialog or request for another file. */
export function pageTest(title, name, body, screen = "desktop") {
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

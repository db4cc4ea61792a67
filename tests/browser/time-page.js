// node time-page.js PAGE: prints how long the page takes to be drawn, and then to answer.
import { pathToFileURL } from "node:url";
import { launch } from "./browsers.js";
import { Reader } from "./reader.js";

const browser = await launch("chromium");
const page = await browser.newPage();
await page.setViewport({ width: 1400, height: 900 });

/** The seconds from the start of `action` until what it did has been painted. */
async function time(action) {
  const start = performance.now();
  await action();
  await page.evaluate(
    () => new Promise((done) => globalThis.requestAnimationFrame(() => setTimeout(done))),
  );
  return `${((performance.now() - start) / 1000).toFixed(2)} s`;
}

// A busy machine stretches the wall time, but not the CPU time of the page's own thread.
const session = await page.createCDPSession();
await session.send("Performance.enable", { timeDomain: "threadTicks" });

const opening = await time(async () => {
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.waitForSelector("#rows tr");
});
const { metrics } = await session.send("Performance.getMetrics");
const cpu = metrics.find(({ name }) => name === "TaskDuration").value.toFixed(2);
await page.focus("#search");
const search = await time(() => page.keyboard.sendCharacter("function12"));
const inversion = await time(() => page.click("#inverted"));
const pattern = await time(() => new Reader(page).search(".*foo"));
console.log(
  `usable in ${opening} (${cpu} s of CPU); search ${search}, inversion ${inversion}, ` +
    `pattern ${pattern}`,
);
await browser.close();

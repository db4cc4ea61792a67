// node time-page.js PAGE: prints how long the page takes to be drawn, and then to answer.
import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });

/** The seconds from the start of `action` until what it did has been painted. */
async function time(action) {
  const start = performance.now();
  await action();
  await page.evaluate(
    () => new Promise((done) => globalThis.requestAnimationFrame(() => setTimeout(done))),
  );
  return `${((performance.now() - start) / 1000).toFixed(2)} s`;
}

const opening = await time(async () => {
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.waitForSelector("#rows tr");
});
const search = await time(() => page.fill("#search", "function12"));
const inversion = await time(() => page.click("#inverted"));
console.log(`usable in ${opening}; search ${search}, inversion ${inversion}`);
await browser.close();

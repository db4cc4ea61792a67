// node page.js BROWSER: uses, as a reader would, the pages that tests/cli/test-page.sh has made.
import assert from "node:assert/strict";
import { pageTest } from "./page-harness.js";

import "./page-table.js";
import "./page-flame.js";
import "./page-names.js";
import "./page-estimates.js";
import "./page-comparison.js";
import "./page-navigation.js";

// This comes last, since the browser then keeps the tab's address as it is for some seconds.
pageTest("an arrow key can be held down", "stacks", async (reader, { functions }) => {
  await reader.page.$eval("#table", (table) => {
    for (const key of [...Array(110).fill(["ArrowDown", "ArrowUp"]).flat(), "PageDown"])
      table.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  });
  assert.equal(await reader.chosen(), functions.at(-1).name);
});

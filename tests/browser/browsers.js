// Starts the system's Chromium or Firefox, which is given no reason to touch the network.
import { createRequire } from "node:module";

// Unlike an import, this heeds NODE_PATH, so an unpacked release can use packages from elsewhere.
const puppeteer = createRequire(import.meta.url)("puppeteer-core");

const OPTIONS = {
  chromium: {
    browser: "chrome",
    // A reader's browser limits how often a page may change its address.
    ignoreDefaultArgs: ["--disable-ipc-flooding-protection"],
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      // Its sandbox cannot start in most containers, and these pages are our own.
      "--no-sandbox",
    ],
  },
  firefox: { browser: "firefox" },
};

/** `name` is "chromium" or "firefox". The variable CHROMIUM or FIREFOX has its path. */
export function launch(name) {
  const executablePath = process.env[name.toUpperCase()];
  return puppeteer.launch({ ...OPTIONS[name], executablePath, timeout: 180000 });
}

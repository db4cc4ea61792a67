// Starts the system's Chromium, which is given no reason to touch the network.
import { createRequire } from "node:module";

// Unlike an import, this heeds NODE_PATH, so an unpacked release can use packages from elsewhere.
const { chromium } = createRequire(import.meta.url)("playwright-core");

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** CHROMIUM is the browser's path. */
export function launch() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });
}

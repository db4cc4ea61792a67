// Finds functions by name, in any case. A query is text if some name holds it, and else a pattern.
import { fullNameOf, identities, nameOf, report } from "./model.js";

/**
 * @typedef {object} Found
 * @property {boolean[]} matches By id.
 * @property {string} [remark] What the reader should know of how they were found.
 */

const MAX_PATTERN_SECONDS = 5;

/** The end of a C++ name such as "operator()". As a pattern, it would match every operator. */
const NEVER_A_PATTERN = /\(\)|operator[-+*|^]+=?$/;

/** "<cycle 2>" finds the members of that cycle, and "<cycle>" those of all. */
const CYCLE_QUERY = /^<cycle(?: (\d+))?>$/;

/**
 * Runs in a worker. Its first message is the names, and each later one is a pattern. It answers
 * null when it starts on a pattern, and then the matches.
 */
function servePatterns() {
  /** @type {string[][] | undefined} */
  let names;
  onmessage = ({ data }) => {
    if (!names) {
      names = data;
      return;
    }
    postMessage(null);
    postMessage(names.map((both) => both.some((name) => data.test(name))));
  };
}

/** @param {string} query */
function parsePattern(query) {
  if (NEVER_A_PATTERN.test(query)) return null;
  try {
    // A leading ".*" changes no answer, but makes the time grow with the square of a name's length.
    return new RegExp(query.replace(/^(\.\*\??)+/, ""), "i");
  } catch {
    return null;
  }
}

/** @param {string} [remark] */
function nothingFound(remark) {
  return { matches: identities.map(() => false), remark };
}

/**
 * @param {string} query
 * @returns {Found | null}
 */
function findText(query) {
  const text = query.toLowerCase();
  for (const name of [nameOf, fullNameOf]) {
    const matches = identities.map((_, id) => name(id).toLowerCase().includes(text));
    if (matches.includes(true))
      return { matches, remark: name === nameOf ? undefined : "Found in their full names." };
  }
  return null;
}

/** Some patterns take for ever, so they run in a worker, which can be stopped. */
export class Search {
  /** @type {Worker | undefined} */
  #worker;
  #isBusy = false;
  #timer = 0;
  #script = "";

  /**
   * Drops any search that is still running. Calls `onFound` at once for text, later for a pattern.
   * @param {import("./model.js").Metric} metric
   * @param {string} query
   * @param {(found: Found | null) => void} onFound It gets null for an empty query.
   */
  start(metric, query, onFound) {
    if (this.#isBusy) this.#stop();
    if (query === "") return onFound(null);

    const [isCycle, number] = CYCLE_QUERY.exec(query) ?? [];
    if (isCycle) {
      const cycles = identities.map((_, id) => metric.rowOf.get(id)?.cycle ?? 0);
      return onFound({ matches: cycles.map((cycle) => (number ? cycle === +number : cycle > 0)) });
    }

    const found = findText(query);
    const pattern = found ? null : parsePattern(query);
    if (pattern) this.#match(pattern, onFound);
    else onFound(found ?? nothingFound());
  }

  /**
   * @param {RegExp} pattern
   * @param {(found: Found) => void} onFound
   */
  #match(pattern, onFound) {
    const worker = (this.#worker ??= this.#startWorker());
    const fail = (/** @type {string} */ remark) => {
      this.#stop();
      onFound(nothingFound(remark));
    };

    worker.onerror = () => fail("The browser could not run this pattern.");
    worker.onmessage = ({ data }) => {
      // The time that a slow machine takes to start the worker is no fault of the pattern.
      if (!data) {
        const remark = `The search was stopped after ${MAX_PATTERN_SECONDS} s. Try a simpler pattern.`;
        this.#timer = setTimeout(fail, MAX_PATTERN_SECONDS * 1000, remark);
        return;
      }
      clearTimeout(this.#timer);
      this.#isBusy = false;
      onFound({
        matches: data,
        remark: report.omittedFullNames ? "Some full names are not in this page." : undefined,
      });
    };
    this.#isBusy = true;
    worker.postMessage(pattern);
  }

  #startWorker() {
    this.#script ||= URL.createObjectURL(
      new Blob([`(${servePatterns})()`], { type: "text/javascript" }),
    );
    const worker = new Worker(this.#script);
    worker.postMessage(identities.map((_, id) => [...new Set([nameOf(id), fullNameOf(id)])]));
    return worker;
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#isBusy = false;
    if (this.#worker) this.#worker.onmessage = null;
    this.#worker?.terminate();
    this.#worker = undefined;
  }
}

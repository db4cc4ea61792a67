// The flame graph. Only frames that can be seen become elements, so size costs no time here.
import { byId, fill, make } from "./dom.js";
import { describeCost, formatCount, formatGrowth, formatShare } from "./format.js";
import { groupOf } from "./model.js";
import { buildFrames, followPath, invertFrames, lineageOf, matchedCost, pathOf } from "./tree.js";
import { go } from "./view.js";

/** @typedef {import("./tree.js").Frame} Frame */

/**
 * @typedef {object} Box A frame's place, in pixels.
 * @property {Frame} frame
 * @property {number} left
 * @property {number} width
 * @property {number} [thin] If set, the box stands for this many frames, and `frame` is the widest.
 */

const ROW_PIXELS = 20;
const THINNEST_PIXELS = 1.5;
const OVERSCAN_ROWS = 20;

/** The hottest groups have a colour each in page.css. Others are grey. */
const COLOURED_GROUPS = 6;

/** @param {string} name */
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  return hash / 1008 - 0.5;
}

/** @param {import("./model.js").Metric} metric */
function colourGroups(metric) {
  /** @type {Map<string, number>} */
  const costs = new Map();
  for (const { id, self } of metric.rows) {
    const group = groupOf(id);
    if (self !== 0) costs.set(group, (costs.get(group) ?? 0) + Math.abs(self));
  }
  const hottest = [...costs].sort((a, b) => b[1] - a[1]).slice(0, COLOURED_GROUPS);
  return new Map(hottest.map(([group], rank) => [group, `group-${rank}`]));
}

/**
 * @param {string} text
 * @param {string} className
 */
function makeLegendKey(text, className) {
  return make("span", "", make("i", `swatch ${className}`), text);
}

/**
 * Adds to `row` the boxes under `parent`. Frames too thin to see share one, since a gap would read
 * as the parent's self cost.
 * @param {Box[]} row
 * @param {Box} parent
 * @param {number} scale Pixels for a unit of cost.
 */
function placeChildren(row, parent, scale) {
  /** @type {Box & {thin: number} | undefined} */
  let rest;
  let { left } = parent;
  for (const frame of parent.frame.children) {
    const width = frame.width * scale;
    if (width >= THINNEST_PIXELS && !rest) {
      row.push({ frame, left, width });
      left += width;
    } else if (width > 0) {
      rest ??= { frame, left, width: 0, thin: 0 };
      rest.width += width;
      rest.thin++;
    }
  }
  if (rest && rest.width >= THINNEST_PIXELS) row.push(rest);
}

/** @param {Box} box */
function labelOf({ frame, thin }) {
  return thin ? formatCount(thin, "thin frame") : frame.name;
}

/** The flame graph of one metric. */
export class Flame {
  #viewport = byId("flame");
  #sheet = byId("frames");
  #metric;
  #frames;
  #colours;
  /** @type {Frame | null} */
  #inverted = null;
  #zoomed;
  #cursor;
  #chosen = -1;
  /** @type {boolean[] | null} */
  #matches = null;
  /** @type {Box[][]} by depth */
  #rows = [];
  /** @type {Map<EventTarget | null, Box>} */
  #drawn = new Map();
  #drawnAt = 0;
  #drawnSize = "";

  /** @param {import("./model.js").Metric} metric */
  constructor(metric) {
    this.#metric = metric;
    this.#frames = buildFrames(metric);
    this.#colours = colourGroups(metric);
    this.#zoomed = this.#cursor = this.#frames[0];

    const depth = this.#frames.reduce((most, frame) => Math.max(most, frame.depth), 0);
    byId("flame-panel").style.setProperty("--tallest", `${(depth + 1) * ROW_PIXELS}px`);
  }

  /**
   * @param {{zoom: string, inverted: boolean, chosen: number, matches: boolean[] | null}} wanted
   */
  show({ zoom, inverted, chosen, matches }) {
    const top = inverted
      ? (this.#inverted ??= invertFrames(this.#metric, this.#frames))
      : this.#frames[0];
    const zoomed = followPath(top, zoom);
    const moved = zoomed !== this.#zoomed;

    this.#chosen = chosen;
    this.#matches = matches;
    this.#zoomed = zoomed;
    if (moved) this.#cursor = zoomed;
    this.#layOut();
    if (moved) this.#scrollTo(zoomed.depth - 4);
    byId("reset").hidden = zoomed === top;
    fill(byId("legend"), this.#legend());
    this.#describe();
  }

  #size() {
    return `${this.#sheet.clientWidth} ${this.#viewport.clientHeight}`;
  }

  resized() {
    if (this.#size() !== this.#drawnSize) this.#layOut();
  }

  #layOut() {
    const width = this.#sheet.clientWidth;
    const scale = width / this.#zoomed.width;
    this.#rows = lineageOf(this.#zoomed).map((frame) => [{ frame, left: 0, width }]);
    for (;;) {
      /** @type {Box[]} */
      const row = [];
      for (const parent of this.#rows[this.#rows.length - 1])
        if (!parent.thin) placeChildren(row, parent, scale);
      if (row.length === 0) break;
      this.#rows.push(row);
    }
    this.#sheet.style.height = `${this.#rows.length * ROW_PIXELS}px`;
    this.#draw();
  }

  #draw() {
    const first = Math.floor(this.#viewport.scrollTop / ROW_PIXELS);
    const last = first + Math.ceil(this.#viewport.clientHeight / ROW_PIXELS);
    const rows = this.#rows.slice(Math.max(first - OVERSCAN_ROWS, 0), last + OVERSCAN_ROWS);

    this.#drawnAt = this.#viewport.scrollTop;
    this.#drawnSize = this.#size();
    this.#drawn.clear();
    fill(
      this.#sheet,
      rows.flat().map((box) => this.#makeFrame(box)),
    );
  }

  /** @param {Box} box */
  #makeFrame(box) {
    const { frame, left, width } = box;
    const element = make("div", "frame", width > 24 && labelOf(box));
    const { classList, style } = element;

    style.left = `${left}px`;
    style.top = `${frame.depth * ROW_PIXELS}px`;
    style.width = `${width - Math.min(width / 3, 1)}px`;
    if (box.thin) classList.add("plain", "thin");
    else this.#colour(element, frame);
    classList.toggle("above", frame.depth < this.#zoomed.depth);
    classList.toggle("chosen", !box.thin && frame.id >= 0 && frame.id === this.#chosen);
    if (this.#matches) classList.add(!box.thin && this.#matches[frame.id] ? "match" : "dimmed");
    if (frame === this.#cursor) element.id = "cursor";
    this.#drawn.set(element, box);
    return element;
  }

  /**
   * @param {HTMLElement} element
   * @param {Frame} frame
   */
  #colour({ classList, style }, frame) {
    if (this.#metric.compared) {
      const change = frame.total - frame.baseTotal;
      const strength = Math.sqrt(Math.min(Math.abs(change) / frame.width || 0, 1));
      classList.add(strength < 0.01 ? "plain" : change > 0 ? "more" : "less");
      style.setProperty("--strength", strength.toFixed(2));
      return;
    }
    classList.add((frame.id >= 0 && this.#colours.get(groupOf(frame.id))) || "plain");
    style.setProperty("--shade", shadeOf(frame.name).toFixed(2));
  }

  #legend() {
    if (this.#metric.compared)
      return [makeLegendKey("grew", "more"), makeLegendKey("shrank", "less")];
    if (this.#colours.size === 1) return [];
    return [...this.#colours].map(([group, colour]) => makeLegendKey(group || "other", colour));
  }

  /** @param {Frame} frame */
  #figures(frame) {
    const metric = this.#metric;
    const cost = describeCost(frame.total, metric);
    const mark = metric.inferred && frame.parent ? "~" : "";
    if (metric.compared) {
      const growth = formatGrowth(frame.baseTotal, frame.total) || "new";
      return `${mark}${describeCost(frame.baseTotal, metric)} → ${mark}${cost} (${growth})`;
    }
    const self = frame.self !== 0 ? `, self ${describeCost(frame.self, metric)}` : "";
    return `${mark}${cost} (${formatShare(frame.total, metric.total)})${self}`;
  }

  /** @param {Box} [box] The one pointed at. With none, the line tells of the whole. */
  #describe(box) {
    const metric = this.#metric;
    const status = byId("flame-status");
    if (box) {
      const figures = box.thin ? "Click to zoom to the widest." : this.#figures(box.frame);
      fill(status, [make("code", "", labelOf(box)), make("span", "", figures)]);
      return;
    }
    const share = (/** @type {number} */ cost, whole = metric.total) =>
      `${describeCost(cost, metric)} (${formatShare(cost, whole)})`;
    const cover = metric.prunedFrames > 0 ? "cover at least" : "cover";
    const sentences = [
      this.#matches && `Matches ${cover} ${share(matchedCost(this.#frames, this.#matches))}.`,
      metric.compared && "Widths go by the larger of the two costs of each stack.",
      metric.prunedFrames > 0 &&
        `Summed as (pruned): ${formatCount(metric.prunedFrames, "small or deep frame")}, with ` +
          `a self cost of ${share(metric.prunedCost, this.#frames[0].width)}.`,
    ];
    const hint = "Click a frame to zoom in on it.";
    fill(status, [sentences.filter(Boolean).join(" ") || hint]);
  }

  /** @param {number} depth */
  #scrollTo(depth) {
    this.#viewport.scrollTop = depth * ROW_PIXELS;
    this.scrolled();
  }

  scrolled() {
    const distance = Math.abs(this.#viewport.scrollTop - this.#drawnAt);
    if (distance > (OVERSCAN_ROWS * ROW_PIXELS) / 2) this.#draw();
  }

  /** @param {EventTarget | null} target */
  point(target) {
    this.#describe(this.#drawn.get(target));
  }

  /** @param {EventTarget | null} target */
  click(target) {
    const box = this.#drawn.get(target);
    if (box) this.#zoomTo(box.frame);
  }

  /** @param {Frame} frame */
  #zoomTo(frame) {
    go({ zoom: pathOf(frame), fn: frame.id >= 0 ? frame.name : "" });
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it meant something
   */
  press(key) {
    const { depth, parent } = this.#cursor;
    const row = this.#rows[depth] ?? [];
    const at = row.findIndex(({ frame }) => frame === this.#cursor);
    const moves = new Map([
      ["ArrowLeft", row[at - 1]?.frame],
      ["ArrowRight", row[at + 1]?.frame],
      ["ArrowUp", parent ?? undefined],
      ["ArrowDown", this.#rows[depth + 1]?.find((box) => box.frame.parent === this.#cursor)?.frame],
    ]);

    if (key === "Enter") this.#zoomTo(this.#cursor);
    if (!moves.has(key)) return key === "Enter";
    this.#cursor = moves.get(key) ?? this.#cursor;
    this.#draw();
    document.getElementById("cursor")?.scrollIntoView({ block: "nearest" });
    this.point(document.getElementById("cursor"));
    return true;
  }
}

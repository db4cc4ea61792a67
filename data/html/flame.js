// The flame graph. Only frames that can be seen become elements, so size costs no time here.
import { findTouching, findWidest, fitLabel, layOutFrames } from "./boxes.js";
import { byId, fill, make, makeName } from "./dom.js";
import { describeCost, formatCount, formatGrowth, formatShare, markIf } from "./format.js";
import { extrasOf, groupOf } from "./model.js";
import { buildFrames, followPath, invertFrames, matchedCost, pathOf, rootAt } from "./tree.js";
import { choose, currentView } from "./view.js";

/**
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {import("./tree.js").Frame} Frame
 *
 * @typedef {object} Wanted
 * @property {string} mode "top-down", "inverted", or "root": one function as the root.
 * @property {string} zoom
 * @property {number} chosen The function that the reader chose, or -1.
 * @property {number} root The function for the mode "root": that one, or else the best match.
 * @property {boolean[] | null} matches
 * @property {((id: number) => boolean) | null} sought If set, one of these is brought into sight.
 */

const ROW_PIXELS = 20;
const OVERSCAN_ROWS = 20;
const CHARACTER_PIXELS = 6.65;

/** A frame that is narrower than this is too easy to miss, and its name cannot be read. */
const READABLE_PIXELS = 48;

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
  /** @type {ReturnType<typeof rootAt> | null} */
  #rooted = null;
  /** @type {Wanted | null} */
  #wanted = null;
  #mode = "";
  #zoomed;
  #zoomedRow = 0;
  #cursor;
  /** @type {Box[][]} from the top of the picture */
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
    this.#zoomed = this.#frames[0];
    this.#cursor = { frame: this.#zoomed, row: 0 };

    const depth = this.#frames.reduce((most, frame) => Math.max(most, frame.depth), 0);
    byId("flame-panel").style.setProperty("--tallest", `${(depth + 1) * ROW_PIXELS}px`);
    fill(byId("legend"), this.#legend());
  }

  /** The mode that is shown. It is "root" also where a search would find nothing to see. */
  get mode() {
    return this.#mode;
  }

  /** @param {Wanted} wanted */
  show(wanted) {
    const { mode, chosen, root, matches, sought } = wanted;
    const before = { ...this.#wanted, zoomed: this.#zoomed };

    this.#wanted = wanted;
    this.#arrange(mode === "root" && root < 0 ? "top-down" : mode);

    let target = sought && findWidest(this.#rows, sought);
    if (sought && root >= 0 && (target?.box.width ?? 0) < READABLE_PIXELS) this.#arrange("root");

    const moved = this.#zoomed !== before.zoomed;
    const isNew = chosen !== before.chosen || matches !== before.matches;
    if (this.#mode === "root") target = null;
    else if (!moved && !sought && chosen >= 0)
      target = findWidest(this.#rows, (id) => id === chosen);

    if (target && (moved || isNew)) {
      this.#cursor = { frame: target.box.frame, row: target.row };
      if (moved || !this.#isInSight(target.row)) this.#centre(target.row);
    } else if (moved) {
      this.#cursor = { frame: this.#zoomed, row: this.#zoomedRow };
      if (this.#mode === "root") this.#centre(this.#zoomedRow);
      else this.#viewport.scrollTop = (this.#zoomedRow - 4) * ROW_PIXELS;
    }
    this.#draw();
    byId("reset").hidden = !this.#zoomed.parent;
    this.#describe();
  }

  /** @param {string} mode */
  #arrange(mode) {
    const { root = -1, zoom = "" } = this.#wanted ?? {};
    if (mode === "root") {
      if (this.#rooted?.callees.id !== root)
        this.#rooted = rootAt(this.#metric, this.#frames, root);
      this.#zoomed = this.#rooted.callees;
    } else if (mode === "inverted") {
      this.#zoomed = followPath(
        (this.#inverted ??= invertFrames(this.#metric, this.#frames)),
        zoom,
      );
    } else {
      this.#zoomed = followPath(this.#frames[0], zoom);
    }
    this.#mode = mode;
    this.#layOut();
  }

  #size() {
    return `${this.#sheet.clientWidth} ${this.#viewport.clientHeight}`;
  }

  resized() {
    if (this.#size() === this.#drawnSize) return;
    this.#layOut();
    this.#draw();
  }

  #layOut() {
    const width = this.#sheet.clientWidth;
    const callers = this.#mode === "root" && this.#rooted?.callers;
    const above = callers ? layOutFrames(callers, width).slice(1).reverse() : [];

    this.#rows = above.concat(layOutFrames(this.#zoomed, width));
    this.#zoomedRow = above.length + this.#zoomed.depth;
    this.#sheet.style.height = `${this.#rows.length * ROW_PIXELS}px`;
  }

  #draw() {
    const top = Math.floor(this.#viewport.scrollTop / ROW_PIXELS);
    const first = Math.max(top - OVERSCAN_ROWS, 0);
    const end = top + Math.ceil(this.#viewport.clientHeight / ROW_PIXELS) + OVERSCAN_ROWS;

    this.#drawnAt = this.#viewport.scrollTop;
    this.#drawnSize = this.#size();
    this.#drawn.clear();
    fill(
      this.#sheet,
      this.#rows
        .slice(first, end)
        .flatMap((boxes, i) => boxes.map((box) => this.#makeFrame(box, first + i))),
    );
  }

  /**
   * @param {Box} box
   * @param {number} row
   */
  #makeFrame(box, row) {
    const { frame, left, width } = box;
    const { chosen, matches } = this.#wanted ?? {};
    const id = box.thin ? -1 : frame.id;
    const label = width > 24 && fitLabel(labelOf(box), (width - 6) / CHARACTER_PIXELS);
    const element = make("div", "frame", label);
    const { classList, style } = element;
    const isRooted = this.#mode === "root";

    style.left = `${left}px`;
    style.top = `${row * ROW_PIXELS}px`;
    style.width = `${width - Math.min(width / 3, 1)}px`;
    if (box.thin) classList.add("plain", "thin");
    else this.#colour(element, frame);
    classList.toggle("above", !isRooted && row < this.#zoomedRow);
    classList.toggle("root", isRooted && frame === this.#zoomed);
    classList.toggle("chosen", id >= 0 && id === (isRooted ? this.#zoomed.id : chosen));
    classList.toggle("inlined", id >= 0 && !!extrasOf(id).inlined);
    classList.toggle("match", !!matches?.[id]);
    classList.toggle("dimmed", !!matches && !matches[id] && !isRooted);
    if (frame === this.#cursor.frame) element.id = "cursor";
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

  /**
   * In an inferred tree, a figure is sure only if it is a whole that the table has without a mark.
   * @param {Frame} frame
   */
  #marks({ id, parent, depth, total, baseTotal, self }) {
    const { inferred, rowOf } = this.#metric;
    const row = rowOf.get(id);
    const isSelf = this.#mode === "inverted" && depth === 1 && id >= 0;
    const isWhole =
      row && !row.estimate && total === row.inclusive && baseTotal === (row.base?.inclusive ?? 0);
    return {
      total: markIf(inferred && !isSelf && !isWhole && (id >= 0 || !!parent)),
      self: markIf(inferred && !isSelf && self !== row?.self),
    };
  }

  /** @param {Frame} frame */
  #figures(frame) {
    const metric = this.#metric;
    const marks = this.#marks(frame);
    const cost = marks.total + describeCost(frame.total, metric);
    if (metric.compared) {
      const growth = formatGrowth(frame.baseTotal, frame.total) || "new";
      return `${marks.total}${describeCost(frame.baseTotal, metric)} → ${cost} (${growth})`;
    }
    const self = frame.self !== 0 ? `, self ${marks.self}${describeCost(frame.self, metric)}` : "";
    return `${cost} (${formatShare(frame.total, metric.total)})${self}`;
  }

  /**
   * @param {number} cost
   * @param {number} whole
   */
  #share(cost, whole) {
    return `${describeCost(cost, this.#metric)} (${formatShare(cost, whole)})`;
  }

  /** @param {boolean[]} matches */
  #describeMatches(matches) {
    const { inferred, prunedFrames, rowOf, total } = this.#metric;
    const first = matches.indexOf(true);
    if (first < 0) return "No function matches.";

    // The table has one function's cost, even where its stacks were pruned or never known.
    const only = first === matches.lastIndexOf(true) && rowOf.get(first);
    if (only)
      return `The match covers ${markIf(only.estimate)}${this.#share(only.inclusive, total)}.`;

    const bound = prunedFrames > 0 ? "at least " : "";
    const cost = matchedCost(this.#frames, matches);
    return `Matches cover ${bound}${markIf(inferred)}${this.#share(cost, total)}.`;
  }

  /** @param {Box} [box] The one pointed at. With none, the line tells of the whole. */
  #describe(box) {
    const { compared, inferred, prunedFrames, prunedCost } = this.#metric;
    const status = byId("flame-status");
    if (box) {
      const { frame, thin } = box;
      const isInlined = !thin && frame.id >= 0 && extrasOf(frame.id).inlined;
      fill(status, [
        makeName(labelOf(box)),
        !!isInlined && make("span", "tag", "inlined"),
        make("span", "", thin ? "Click to go to the widest." : this.#figures(frame)),
      ]);
      return;
    }
    const { matches, mode } = this.#wanted ?? {};
    const isRooted = this.#mode === "root";
    const sentences = [
      matches && this.#describeMatches(matches),
      isRooted && mode !== "root" && "The best match is too thin to read, so it is the root.",
      isRooted && "Callers are above, and callees below.",
      compared && "Widths go by the larger of the two costs of each stack.",
      prunedFrames > 0 &&
        `Summed as (pruned): ${formatCount(prunedFrames, "small or deep frame")}, with a self ` +
          `cost of ${markIf(inferred)}${this.#share(prunedCost, this.#frames[0].width)}.`,
    ];
    fill(status, [sentences.filter(Boolean).join(" ") || "Click a frame to zoom in on it."]);
  }

  /** @param {number} row */
  #isInSight(row) {
    const top = row * ROW_PIXELS - this.#viewport.scrollTop;
    return top >= 0 && top + 1.5 * ROW_PIXELS <= this.#viewport.clientHeight;
  }

  /** @param {number} row */
  #centre(row) {
    const above = Math.floor(this.#viewport.clientHeight / ROW_PIXELS / 2);
    this.#viewport.scrollTop = (row - above) * ROW_PIXELS;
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
    if (box) this.#enter(box.frame);
  }

  /** @param {Frame} frame */
  #enter(frame) {
    if (this.#mode !== "root") choose(frame.id, { zoom: pathOf(frame), kept: currentView().q });
    else if (frame.id >= 0) choose(frame.id, { flame: "root" });
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it meant something
   */
  press(key) {
    const steps = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
    const step = new Map(Object.entries(steps)).get(key);
    if (key === "Enter") this.#enter(this.#cursor.frame);
    if (!step) return key === "Enter";

    const [down, right] = step;
    const row = Math.min(this.#cursor.row, this.#rows.length - 1);
    const boxes = this.#rows[row];
    const at = Math.max(
      boxes.findIndex(({ frame }) => frame === this.#cursor.frame),
      0,
    );
    const next = down ? findTouching(this.#rows[row + down], boxes[at]) : boxes[at + right];

    this.#cursor = next ? { frame: next.frame, row: row + down } : { frame: boxes[at].frame, row };
    if (!this.#isInSight(this.#cursor.row)) this.#centre(this.#cursor.row);
    this.#draw();
    this.#describe(next ?? boxes[at]);
    return true;
  }
}

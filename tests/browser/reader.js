// What a reader can do with a page, and see on it, in either browser.

const SCREENS = { desktop: { width: 1400, height: 900 }, phone: { width: 390, height: 700 } };

export class Reader {
  constructor(page) {
    this.page = page;
  }

  async open(url, screen) {
    if (this.page.viewport()?.width !== SCREENS[screen].width)
      await this.page.setViewport(SCREENS[screen]);
    await this.page.mouse.move(0, 0);
    await this.page.goto(url);
    await this.settle();
  }

  /** Waits until any search has its answer. */
  async settle() {
    const isIdle = () => document.getElementById("main").getAttribute("aria-busy") === "false";
    if (!(await this.page.evaluate(isIdle))) await this.page.waitForFunction(isIdle);
  }

  async reload() {
    await this.page.reload();
    await this.settle();
  }

  async back() {
    await this.page.evaluate(
      () =>
        new Promise((done) => {
          addEventListener("hashchange", () => done(), { once: true });
          history.back();
        }),
    );
  }

  texts(selector) {
    return this.page.$$eval(selector, (all) => all.map(({ textContent }) => textContent));
  }

  async text(selector) {
    return (await this.texts(selector))[0];
  }

  /** The first element that fits `selector`, and has just `text` in it if that is given. */
  async find(selector, text) {
    const handle = await this.page.evaluateHandle(
      (css, wanted) =>
        [...document.querySelectorAll(css)].find((at) => !wanted || at.textContent === wanted),
      selector,
      text,
    );
    if (!handle.asElement()) throw new Error(`there is no ${selector} ${text ?? ""}`);
    return handle;
  }

  async click(selector, text) {
    await (await this.find(selector, text)).click();
  }

  async hover(name) {
    await (await this.find(".frame", name)).hover();
  }

  choose(name) {
    return this.click("#rows .name code", name);
  }

  /** A key may have a modifier before it, as in "Shift+Tab". */
  async press(...keys) {
    for (const [key, modifier] of keys.map((both) => both.split("+").reverse())) {
      if (modifier) await this.page.keyboard.down(modifier);
      await this.page.keyboard.press(key);
      if (modifier) await this.page.keyboard.up(modifier);
    }
  }

  /** Pastes `query` over the search, and does not wait for the answer. */
  async paste(query) {
    await this.page.$eval(
      "#search",
      (box, value) => {
        box.focus();
        box.value = value;
        box.dispatchEvent(new Event("input"));
      },
      query,
    );
  }

  async search(query) {
    await this.paste(query);
    await this.settle();
  }

  scrollToEnd(selector) {
    return this.page.$eval(selector, (at) => at.scrollTo(0, at.scrollHeight));
  }

  names() {
    return this.texts("#rows .name code");
  }

  chosen() {
    return this.text("#detail h2 code");
  }

  status() {
    return this.text("#flame-status");
  }

  focused() {
    return this.page.evaluate(
      () => document.activeElement.id || document.activeElement.textContent,
    );
  }

  async fact(title) {
    return (await this.find("dt", title)).evaluate((at) => at.nextElementSibling.textContent);
  }

  /** The frames that are drawn. Places and widths are in thousandths of the graph's width. */
  frames() {
    return this.page.$$eval(".frame", (all) =>
      all.map(({ textContent, className, style, parentElement: { clientWidth } }) => ({
        name: textContent,
        className,
        row: parseFloat(style.top) / 20,
        left: Math.round((1000 * parseFloat(style.left)) / clientWidth),
        width: Math.round((1000 * (parseFloat(style.width) + 1)) / clientWidth),
      })),
    );
  }

  async widths(name) {
    return (await this.frames()).filter((frame) => frame.name === name).map(({ width }) => width);
  }

  /** Each row of the flame graph, as in "eval 379, parse 600". */
  async picture() {
    const rows = [];
    for (const { name, row, width } of await this.frames())
      (rows[row] ??= []).push(`${name} ${width}`);
    return rows.map((row) => row.join(", "));
  }

  box(selector) {
    return this.page.$eval(selector, (at) => at.getBoundingClientRect().toJSON());
  }

  /** Whether the element is on the screen from top to bottom, neither clipped nor covered. */
  async sees(selector, text) {
    return (await this.find(selector, text)).evaluate((at) => {
      const { left, top, bottom, width } = at.getBoundingClientRect();
      return [top + 2, bottom - 2].every((y) =>
        at.contains(document.elementFromPoint(left + width / 2, y)),
      );
    });
  }
}

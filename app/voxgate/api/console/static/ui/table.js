// Tables, which become stacked rows on a phone. `columns` is an object of heading and `item => content`.

import { button } from "./buttons.js";
import { fill, h } from "./dom.js";
import { failure, loading } from "./feedback.js";

const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 250;

export function table(columns, items) {
  const entries = Object.entries(columns);
  function cell(item, [label, content]) {
    const element = h("td", content(item));
    element.dataset.label = label;
    return element;
  }
  return h(
    "table",
    h("thead", h("tr", entries.map(([label]) => h("th", { scope: "col" }, label)))),
    h("tbody", items.map((item) => h("tr", entries.map((column) => cell(item, column))))),
  );
}

/** One page of a list at a time, so its cost does not grow with the list. */
export class PagedTable {
  #options;
  #cursors = [null];
  #shown;
  #latestRequest = 0;
  #typing;
  #body = h("div", loading());
  #place = h("span");
  #previous = button("Previous", () => this.#load(this.#cursors.slice(0, -1)));
  #next = button("Next", () => this.#load([...this.#cursors, this.#shown.next_cursor]));
  #pager = h("div.pager", { hidden: true }, this.#place, this.#previous, this.#next);
  element = h("section.card.flush", this.#body, this.#pager);

  /** `fetchPage({cursor, limit})` calls the API, and `whenEmpty()` gives what to show for no items. */
  constructor(options) {
    this.#options = options;
    this.#load([null]);
  }

  /** Go back to the first page, once the user has stopped changing the filters. */
  restart() {
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => this.#load([null]), TYPING_PAUSE_MS);
  }

  /** Bring the first page up to date, unless the user is further on or has the focus in it. */
  async refresh() {
    const inUse = this.#cursors.length > 1 || this.element.matches(":has(:focus-visible, [aria-busy])");
    if (!inUse) await this.#load([null]);
  }

  async #load(cursors) {
    const request = ++this.#latestRequest;
    const page = await this.#options.fetchPage({ cursor: cursors.at(-1), limit: PAGE_SIZE }).catch((error) => error);
    if (request !== this.#latestRequest) return;
    if (page instanceof Error) this.#showFailure(page, cursors);
    else this.#show(page, cursors);
  }

  #show(page, cursors) {
    const { columns, whenEmpty } = this.#options;
    if (!page.items.length) fill(this.#body, whenEmpty());
    else if (JSON.stringify(page) !== JSON.stringify(this.#shown)) fill(this.#body, table(columns, page.items));
    if (cursors.length !== this.#cursors.length) scrollTo(0, 0);
    this.#shown = page;
    this.#cursors = cursors;
    this.#previous.disabled = cursors.length === 1;
    this.#next.disabled = !page.next_cursor;
    this.#pager.hidden = this.#previous.disabled && this.#next.disabled;
    fill(this.#place, `Page ${cursors.length}`);
  }

  #showFailure(error, cursors) {
    this.#shown = undefined;
    this.#pager.hidden = true;
    fill(this.#body, failure(error, button("Try again", () => this.#load(cursors))));
  }
}

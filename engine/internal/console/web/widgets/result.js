// The rows of one statement, as they arrive.

import { textOf } from "../data/api.js";
import { button, fill, h } from "../dom.js";
import { duration, plural } from "../format.js";
import { columnHeading, frame, valueCell } from "./table.js";

/** @import { Column, Outcome, Value } from "../data/api.js" */

/** A table of many more cells than this makes typing slow, so further rows are drawn when asked for. */
const cellsAtOnce = 5000;

export class Result {
  /** @type {Value[][]} */
  #rows = [];
  #body = h("tbody");
  #columns;
  #step;
  #more = button("Show more rows", () => this.#draw(this.#body.childElementCount + this.#step));
  #footer = h("footer");
  element = h("section", { class: "card result" });

  /** @param {Column[]} [columns] are missing if the statement returns no rows. */
  constructor(columns) {
    this.#columns = columns;
    this.#step = Math.ceil(cellsAtOnce / (columns?.length || 1));
    fill(this.element, columns && frame("Result", columns.map(columnHeading), this.#body), this.#footer);
  }

  /** @param {Value[]} row */
  add(row) {
    this.#rows.push(row);
    this.#draw(this.#step);
  }

  /** @param {Outcome} outcome */
  finish({ tag, truncated, seconds }) {
    const rows = plural(this.#rows.length, "row");
    const summary = !this.#columns ? tag : /^(SELECT|SHOW|EXPLAIN|FETCH)/.test(tag) ? rows : `${tag}, ${rows}`;
    fill(
      this.#footer,
      h("strong", {}, summary),
      h("small", {}, duration(seconds)),
      truncated && h("span", { class: "badge warning" }, "there are more rows than these"),
      h("div", { class: "toolbar" }, this.#more, this.#rows.length > 0 && button("Download CSV", () => this.#download())),
    );
    this.#draw(0);
  }

  /** Ends a result whose statement has failed. */
  abandon() {
    if (this.#rows.length === 0) this.element.remove();
    fill(this.#footer, h("span", { class: "badge warning" }, `incomplete: ${plural(this.#rows.length, "row")} came`));
  }

  /** @param {number} rows */
  #draw(rows) {
    for (const row of this.#rows.slice(this.#body.childElementCount, rows)) {
      this.#body.append(h("tr", {}, ...(this.#columns ?? []).map((column, i) => valueCell(column, row[i]))));
    }
    this.#more.hidden = this.#body.childElementCount === this.#rows.length;
  }

  /** As in COPY's CSV, NULL is nothing at all and an empty string is quoted. */
  #download() {
    const field = (/** @type {string | null} */ text) =>
      text !== null && /^$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    const lines = [(this.#columns ?? []).map(({ name }) => name), ...this.#rows].map(
      (row) => `${row.map(textOf).map(field).join(",")}\n`,
    );
    const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
    h("a", { href, download: "result.csv" }).click();
    URL.revokeObjectURL(href);
  }
}

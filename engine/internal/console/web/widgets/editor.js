// A text area whose own text is invisible, over a coloured copy. So typing, undoing, input methods and
// screen readers are all the browser's, and Tab moves on as it does everywhere.

import { fill, h } from "../dom.js";
import { highlight } from "./highlight.js";

export class Editor {
  input = h("textarea", {
    "aria-label": "SQL",
    placeholder: "SELECT name, state, verdict FROM weir.views;",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    wrap: "off",
  });
  #copy = h("pre", { "aria-hidden": "true" });
  #numbers = h("pre", { class: "numbers", "aria-hidden": "true" });
  element = h("div", { class: "editor" }, this.#numbers, h("div", {}, this.#copy, this.input));

  constructor() {
    this.input.addEventListener("input", () => this.#paint());
    this.input.addEventListener("scroll", () => this.#follow());
    this.#paint();
  }

  /** Returns what is selected, or else all the text, and where that starts. */
  selection() {
    const { value, selectionStart: start, selectionEnd: end } = this.input;
    return value.slice(start, end).trim() ? { sql: value.slice(start, end), start } : { sql: value, start: 0 };
  }

  /**
   * Adds a statement after what is there, and selects it, so that it alone would run.
   * @param {string} text
   */
  add(text) {
    const sql = text.replace(/\r\n?/g, "\n").trim(); // as the text area will have it
    const before = this.input.value.trimEnd();
    if (!before.endsWith(`\n${sql}`) && before !== sql) this.input.value = before ? `${before}\n\n${sql}` : sql;
    const end = this.input.value.trimEnd().length;
    this.input.setSelectionRange(before ? end - sql.length : end, end);
    this.input.focus();
    this.input.scrollTop = this.input.scrollHeight;
    this.#paint();
  }

  /**
   * Marks the token at an index until the next edit. With none, it clears the mark.
   * @param {number} [index]
   */
  mark(index) {
    this.#paint(index);
  }

  /** @param {number} index */
  moveTo(index) {
    this.input.setSelectionRange(index, index);
    this.input.blur(); // so that focusing scrolls to the caret
    this.input.focus();
  }

  /** @param {number} [fault] */
  #paint(fault) {
    const { value } = this.input;
    fill(this.#copy, highlight(value, fault));
    fill(
      this.#numbers,
      value
        .split("\n")
        .map((_, i) => i + 1)
        .join("\n"),
    );
    this.#follow();
  }

  #follow() {
    this.#copy.style.translate = `${-this.input.scrollLeft}px ${-this.input.scrollTop}px`;
    this.#numbers.style.translate = `0 ${-this.input.scrollTop}px`;
  }
}

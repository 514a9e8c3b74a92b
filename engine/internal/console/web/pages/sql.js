// The editor and its results. The text and the history stay in memory only, since SQL can hold passwords.

import { Failure, post } from "../data/api.js";
import { hasRows } from "../data/flow.js";
import * as monitor from "../data/monitor.js";
import { label } from "../data/names.js";
import { button, fill, h, offer } from "../dom.js";
import { Editor } from "../widgets/editor.js";
import { Result } from "../widgets/result.js";
import { callout, empty, failure } from "../widgets/states.js";

/** @import { Page } from "../navigation.js" */

const historyLength = 30;

/** @returns {Page} */
export function sqlPage() {
  const editor = new Editor();
  const runButton = button("Run", run, { class: "primary", title: "Runs the selection, or else all the text" });
  const cancelButton = button("Cancel", () => running?.abort(), { disabled: "" });
  const limit = offer(
    h("select", { "aria-label": "Most rows" }),
    [1000, 10000, 100000].map((n) => [`${n}`, `${n.toLocaleString("en")} rows`]),
  );
  const [relations, recent] = [menu("Relations"), menu("History")];
  const status = h("small", { role: "status" });
  const output = h(
    "div",
    { class: "stack output" },
    empty(
      "Results appear here",
      "Select some of the text to run only that. Each run has a session of its own, which SET and BEGIN do not outlast.",
    ),
  );
  const keys = h("small", {}, h("kbd", {}, "Ctrl"), " ", h("kbd", {}, "Enter"));
  const actions = h("div", { class: "toolbar" }, runButton, keys, cancelButton, status);
  const footer = h("footer", {}, actions, h("div", { class: "toolbar" }, relations.element, recent.element, limit));
  const element = h("div", { class: "stack" }, h("section", { class: "card sheet" }, editor.element, footer), output);

  /** @type {AbortController | undefined} */
  let running;
  /** @type {string[]} */
  let history = [];

  /**
   * Makes a list whose choice goes into the editor. That waits for a button, since arrow keys change the choice.
   * @param {string} name
   */
  function menu(name) {
    const select = h("select", { "aria-label": name });
    const insert = button("Add", () => editor.add(select.value), { "aria-label": `${name}: add to the editor`, disabled: "" });
    const allow = () => (insert.disabled = !select.value);
    select.addEventListener("change", allow);
    /** @param {[sql: string, label: string][]} options */
    const list = (options) => {
      offer(select, [["", `${name}…`], ...options]);
      allow();
    };
    list([]);
    return { element: h("div", { class: "joined" }, select, insert), list };
  }

  /** @param {AbortController | undefined} controller */
  function setRunning(controller) {
    running = controller;
    if (!controller && document.activeElement === cancelButton) runButton.focus();
    runButton.ariaDisabled = String(Boolean(controller));
    cancelButton.disabled = !controller;
    output.ariaBusy = String(Boolean(controller));
    fill(status, controller && "Running…");
  }

  async function run() {
    const [{ sql, start }, text] = [editor.selection(), editor.input.value];
    if (running || !sql.trim()) return;
    history = [sql, ...history.filter((earlier) => earlier !== sql)].slice(0, historyLength);
    recent.list(history.map((earlier) => [earlier, earlier.replace(/\s+/g, " ").slice(0, 80)]));
    const controller = new AbortController();
    setRunning(controller);
    editor.mark();
    fill(output);
    /** @type {Result | undefined} */
    let result;
    try {
      await post("sql", { sql, max_rows: Number(limit.value) }, controller.signal, ({ columns, row, done, notice }) => {
        if (notice) output.append(callout(notice.warning ? "warning" : "plain", notice.message, notice.hint));
        if (columns || (done && !result)) output.append((result = new Result(columns)).element);
        if (row) result?.add(row);
        if (done) {
          result?.finish(done);
          result = undefined;
        }
      });
      if (!output.hasChildNodes()) output.append(empty("Nothing was run", "The text has no statement."));
    } catch (error) {
      result?.abandon();
      const position = error instanceof Failure && error.report.position;
      // The server counts characters, and a string is indexed by UTF-16 units.
      const place = position ? locate(text, start + [...sql].slice(0, position - 1).join("").length) : [];
      const cancelled = callout(
        "warning",
        "Cancelled",
        "Statements that had ended stay in effect, and so does a write that was already committing.",
      );
      const shown = controller.signal.aborted ? cancelled : failure(error, ...place);
      output.append(shown);
      shown.scrollIntoView({ block: "nearest" });
    } finally {
      setRunning(undefined);
    }
  }

  /**
   * Shows where an error is, and marks that in the editor unless the text has changed since.
   * @param {string} text
   * @param {number} index
   */
  function locate(text, index) {
    if (editor.input.value === text) editor.mark(Math.min(index, text.trimEnd().length - 1));
    const lines = text.slice(0, index).split("\n");
    const [before, after] = [lines.at(-1) ?? "", text.slice(index).split("\n", 1)[0]];
    const [, culprit, rest] = /^(\w+|.?)([^]*)$/u.exec(after) ?? [];
    const excerpt = h("pre", {}, before.slice(-60), h("mark", {}, culprit || " "), rest.slice(0, 60));
    return [
      excerpt,
      button(`Line ${lines.length}, column ${[...before].length + 1}`, () => editor.moveTo(index), { class: "link" }),
    ];
  }

  element.addEventListener("keydown", (event) => {
    if (event.key === "Escape") running?.abort();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      run();
    }
  });
  return {
    element,
    show(signal, intent) {
      monitor.watch(({ sample }) => {
        const readable = [...(sample?.relations.values() ?? [])].filter(hasRows);
        relations.list(readable.map((relation) => [`SELECT * FROM ${relation.key} LIMIT 100;`, label(relation)]));
      }, signal);
      editor.input.focus();
      if (intent.sql) editor.add(intent.sql);
      if (intent.run) run();
    },
  };
}

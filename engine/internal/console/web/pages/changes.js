// A relation's changes as they commit, newest first. Watching makes a subscription on the server, which
// keeps the relation from being dropped, so it ends when the page is left.

import { numberOf, post, textOf } from "../data/api.js";
import { hasRows } from "../data/flow.js";
import * as monitor from "../data/monitor.js";
import { label } from "../data/names.js";
import { button, fill, h, offer, refresh } from "../dom.js";
import { instant, plural } from "../format.js";
import { badge, callout, empty, failure } from "../widgets/states.js";
import { columnHeading, frame, valueCell } from "../widgets/table.js";

/** @import { Column, Value } from "../data/api.js" */
/** @import { Relation } from "../data/flow.js" */
/** @import { Page } from "../navigation.js" */

const kept = 200;
const drawingPause = 200;
/** A subscription's rows end with op, rw_timestamp and epoch. */
const labelColumns = 3;

const ops = new Map([
  ["Insert", { text: "+ insert", style: "added" }],
  ["Delete", { text: "− delete", style: "removed" }],
  ["UpdateInsert", { text: "+ update", style: "added" }],
  ["UpdateDelete", { text: "− update", style: "removed" }],
]);

/** @returns {Page} */
export function changesPage() {
  const select = h("select", { "aria-label": "Relation" });
  const full = h("input", { type: "checkbox" });
  const toggle = button("Watch", () => (watching ? watching.abort() : watch(relations.get(select.value))), { class: "primary" });
  const [status, tally, trouble] = [h("span", { role: "status" }), h("small"), h("div")];
  const feed = h(
    "div",
    {},
    empty("Choose a table or a materialized view", "Its inserts, updates and deletes appear here as they commit."),
  );
  const controls = h("div", { class: "toolbar" }, select, toggle, h("label", {}, full, "Start with the present rows"));
  const header = h("header", {}, controls, h("div", { class: "toolbar" }, tally, status));
  const element = h("div", { class: "stack" }, trouble, h("section", { class: "card feed" }, header, feed));

  /** @type {Map<string, Relation>} */
  let relations = new Map();
  /** @type {AbortController | undefined} */
  let watching;

  /** @param {AbortController | undefined} controller */
  function setWatching(controller) {
    watching = controller;
    select.disabled = full.disabled = Boolean(controller);
    fill(toggle, controller ? "Stop" : "Watch");
    fill(status, badge(controller ? "starting" : "not watching"));
  }

  /** @param {Relation | undefined} relation */
  async function watch(relation) {
    if (!relation) return;
    const controller = new AbortController();
    setWatching(controller);
    [trouble, feed, tally].forEach((part) => fill(part));
    const body = h("tbody");
    const quiet = empty("No changes yet", `${label(relation)} has not changed since watching began.`);
    /** @type {Column[]} */
    let fields = [];
    /** @type {Value[][]} */
    let arrived = [];
    let total = 0;
    const draw = () => {
      if (arrived.length === 0) return;
      quiet.remove();
      for (const row of arrived.slice(-kept)) body.prepend(changeRow(fields, row));
      while (body.childElementCount > kept) body.lastChild?.remove();
      refresh(tally, plural(total, "change"), total > kept && `, the last ${kept} shown`);
      arrived = [];
    };
    const drawing = setInterval(draw, drawingPause);
    try {
      await post(
        "changes",
        { schema: relation.schema, name: relation.name, full: full.checked },
        controller.signal,
        ({ columns, row, notice }) => {
          if (notice) trouble.append(callout("plain", notice.message, notice.hint));
          if (columns) {
            fields = columns.slice(0, -labelColumns);
            const headings = [
              h("th", {}, "Change"),
              ...fields.map(columnHeading),
              h("th", { class: "number" }, "Epoch"),
              h("th", {}, "At"),
            ];
            fill(feed, frame("Changes", headings, body), quiet);
            fill(status, badge("live"));
          }
          if (row) {
            total++;
            if (arrived.push(row) > 2 * kept) arrived = arrived.slice(-kept);
          }
        },
      );
    } catch (error) {
      if (!controller.signal.aborted) fill(trouble, failure(error));
    } finally {
      clearInterval(drawing);
      draw();
      setWatching(undefined);
    }
  }

  return {
    element,
    show(signal, intent) {
      signal.addEventListener("abort", () => watching?.abort());
      monitor.watch(({ sample }) => {
        relations = sample?.relations ?? relations;
        const choices = [...relations.values()].filter(hasRows);
        if (!watching)
          offer(select, choices.length > 0 ? choices.map((one) => [one.key, label(one)]) : [["", "No tables or views"]]);
        toggle.disabled = !watching && choices.length === 0;
      }, signal);
      if (intent.relation) select.value = intent.relation.key;
      watch(intent.relation);
    },
  };
}

/**
 * @param {Column[]} fields
 * @param {Value[]} row
 */
function changeRow(fields, row) {
  const [op, milliseconds, epoch] = row.slice(-labelColumns).map(textOf);
  const { text, style } = ops.get(op ?? "") ?? { text: op, style: "" };
  const at = numberOf(milliseconds);
  return h(
    "tr",
    { class: style },
    h("td", { class: "op" }, text),
    ...fields.map((column, i) => valueCell(column, row[i])),
    h("td", { class: "number faint" }, epoch),
    h("td", { class: "faint" }, at === null ? "present row" : instant(at / 1000)),
  );
}

// All that is known of the relation that was chosen in the graph.

import { numberOf, query } from "../data/api.js";
import { hasRows } from "../data/flow.js";
import { label } from "../data/names.js";
import { button, fill, h, refresh } from "../dom.js";
import { bytes, count, duration, percent, rate } from "../format.js";
import { go } from "../navigation.js";
import { highlight } from "./highlight.js";
import { badge, callout, failure, toneOf } from "./states.js";
import { keepShowing, table } from "./table.js";

/** @import { Relation } from "../data/flow.js" */
/** @import { Field } from "./table.js" */

const operatorsSQL = `
  SELECT line, operator, count(*) AS actors, sum(rows_in) AS rows_in, sum(rows_out) AS rows_out,
    max(busy) AS busy, max(backpressure) AS backpressure
  FROM weir.operators WHERE schema = $1 AND relation = $2 GROUP BY line, operator ORDER BY line`;

/** @type {Field[]} */
const operatorFields = [
  ["Operator", (row) => row.operator],
  ["Actors", (row) => row.actors, "number"],
  ["Rows in", (row) => count(numberOf(row.rows_in)), "number"],
  ["Rows out", (row) => count(numberOf(row.rows_out)), "number"],
  ["Busy", (row) => percent(numberOf(row.busy)), "number"],
  ["Blocked", (row) => percent(numberOf(row.backpressure)), "number"],
];

/**
 * Fills an element, and returns what brings its figures up to date.
 * @param {HTMLElement} element
 * @param {Relation} relation
 * @param {AbortSignal} signal
 */
export function showDetails(element, relation, signal) {
  const { key, kind, facts } = relation;
  const [title, figures, operators, definition] = [h("div", { class: "title" }), h("div"), h("div"), h("div")];
  const actions = [
    hasRows(relation) && button("Query", () => go("sql", { sql: `SELECT * FROM ${key} LIMIT 100;`, run: true })),
    hasRows(relation) && button("Watch changes", () => go("changes", { relation })),
    "dead_letters" in facts && button("Dead letters", () => go("dead-letters", { relation })),
  ];
  fill(
    element,
    h("header", {}, title, h("div", { class: "toolbar" }, ...actions)),
    figures,
    h("div", { class: "halves" }, definition, operators),
  );

  query(`SHOW CREATE ${kind.toUpperCase()} ${key}`, signal).then(
    ([[row]]) => fill(definition, h("pre", { class: "sql", tabindex: "0" }, highlight(row.definition ?? ""))),
    (error) => fill(definition, failure(error)),
  );
  const names = [relation.schema, relation.name];
  keepShowing(operators, signal, operatorsSQL, (rows) => rows.length > 0 && table("Operators", operatorFields, rows), names);

  return (/** @type {Relation} */ now) => {
    refresh(title, h("h2", {}, label(now)), h("small", {}, kind), now.facts.state && badge(now.facts.state));
    refresh(figures, h("div", {}, ...troubles(now)), h("dl", { class: "facts" }, ...measures(now)));
  };
}

/** @param {Relation} relation */
function troubles({ facts }) {
  return [
    facts.held_by && callout(toneOf(facts.state) === "bad" ? "bad" : "warning", `Held back by: ${facts.held_by}`, facts.verdict),
    facts.last_error && !facts.verdict?.includes(facts.last_error) && callout("plain", "Its last error", facts.last_error),
    facts.error_sample && callout("warning", `Expressions that failed and gave NULL: ${facts.error_count}`, facts.error_sample),
  ];
}

/** @param {Relation} relation */
function measures({ facts, ...relation }) {
  /** @type {(value: number | null, format: (value: number) => string) => string | null} */
  const known = (value, format) => (value === null ? null : format(value));
  const all = {
    Rate: known(relation.rate, rate),
    "Rows in": known(numberOf(facts.rows_in), count),
    "Rows out": known(numberOf(facts.rows_out), count),
    Lag: known(relation.lag, count),
    Freshness: known(relation.freshness, duration),
    Busy: known(relation.busy, percent),
    Backpressure: known(relation.backpressure, percent),
    Backfilled: known(numberOf(facts.backfilled_rows) || null, count),
    Topic: facts.topic,
    Partitions: facts.partitions,
    Watermark: facts.watermark,
    "Dead letters": facts.dead_letters,
    Connector: facts.connector,
    Backlog: known(numberOf(facts.backlog_changes), (n) => `${count(n)} in ${bytes(numberOf(facts.backlog_bytes))}`),
  };
  return Object.entries(all).map(([name, value]) => (value ? h("div", {}, h("dt", {}, name), h("dd", {}, value)) : null));
}

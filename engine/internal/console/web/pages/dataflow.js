// The graph, under the four figures that say whether all is well.

import { greatest, lineage } from "../data/flow.js";
import * as monitor from "../data/monitor.js";
import { label } from "../data/names.js";
import { button, h, refresh } from "../dom.js";
import { bytes, count, duration, plural, rate } from "../format.js";
import { go } from "../navigation.js";
import { showDetails } from "../widgets/details.js";
import { Graph } from "../widgets/graph.js";
import { empty, tile } from "../widgets/states.js";

/** @import { Page } from "../navigation.js" */
/** @import { Relation } from "../data/flow.js" */

const example = `CREATE TABLE visits (page text, at timestamptz DEFAULT now());
CREATE MATERIALIZED VIEW visits_by_page AS SELECT page, count(*) FROM visits GROUP BY page;
INSERT INTO visits (page) VALUES ('/'), ('/'), ('/about');
SELECT * FROM visits_by_page;`;

/** @returns {Page} */
export function dataflowPage() {
  const tiles = h("div", { class: "tiles" });
  const graph = new Graph((key) => choose(key === chosen?.key ? undefined : key));
  const filter = h("input", { type: "search", placeholder: "Find a relation", "aria-label": "Find a relation" });
  const heldOnly = h("input", { type: "checkbox" });
  const [summary, absence] = [h("small"), h("div")];
  const start = button("Start with an example", () => go("sql", { sql: example }), { class: "primary" });
  const nothing = h("div", { class: "absence", hidden: "" }, absence, start);
  const details = h("section", { class: "card details", "aria-label": "Details", hidden: "" });
  const controls = h("div", { class: "toolbar" }, h("label", {}, heldOnly, "Only what is held back"), filter, graph.controls);
  const heading = h("header", {}, summary, controls);
  const element = h(
    "div",
    { class: "stack" },
    tiles,
    h("section", { class: "card graph" }, heading, graph.element, nothing),
    details,
  );

  /** @type {monitor.Sample | undefined} */
  let sample;
  /** @type {{key: string, shown: AbortController, update: (relation: Relation) => void} | undefined} */
  let chosen;

  /** @param {string | undefined} key */
  function choose(key) {
    chosen?.shown.abort();
    const [relation, shown] = [sample?.relations.get(key ?? ""), new AbortController()];
    chosen = relation && { key: relation.key, shown, update: showDetails(details, relation, shown.signal) };
    details.hidden = !chosen;
    draw();
  }

  function draw() {
    if (!sample) return;
    const relation = chosen && sample.relations.get(chosen.key);
    if (chosen && !relation) return choose(undefined);
    if (relation) chosen?.update(relation);

    const [all, sought] = [[...sample.relations.values()], filter.value.trim().toLowerCase()];
    const found = all.filter((one) => label(one).toLowerCase().includes(sought) && (!heldOnly.checked || one.facts.held_by));
    const wanted = lineage(sample, found);
    const shown = all.filter(({ key }) => wanted.has(key));
    const edges = [...sample.edges.values()].filter(({ from, to }) => wanted.has(from) && wanted.has(to));
    [graph.element.hidden, nothing.hidden, start.hidden] = [shown.length === 0, shown.length > 0, all.length > 0];
    if (shown.length > 0) graph.update(shown, edges, chosen?.key);
    else refresh(absence, explainAbsence(all.length, sought));
    const invitation = shown.length > 0 && ". Choose one for its details.";
    refresh(summary, shown.length < all.length && `${shown.length} of `, plural(all.length, "relation"), invitation);
    refresh(tiles, ...headlines(sample));
  }

  controls.addEventListener("input", draw);
  element.addEventListener("keydown", ({ key, target }) => key === "Escape" && target !== filter && choose(undefined));
  return {
    element,
    show(signal) {
      signal.addEventListener("abort", () => chosen?.shown.abort());
      choose(chosen?.key);
      monitor.watch((state) => {
        sample = state.sample;
        draw();
      }, signal);
    },
  };
}

/**
 * @param {number} relations
 * @param {string} sought
 */
function explainAbsence(relations, sought) {
  if (relations === 0) return empty("Nothing flows yet", "Sources, tables, materialized views and sinks appear here.");
  if (sought) return empty("No relation matches", "Clear the search to see them all.");
  return empty("Nothing is held back", "Every source, view and sink is up to date.");
}

/** @param {monitor.Sample} sample */
function headlines({ relations, budget }) {
  const all = [...relations.values()];
  const sources = all.filter(({ facts }) => "topic" in facts);
  /** @param {"rate" | "lag"} measure */
  const total = (measure) =>
    sources.some((one) => one[measure] !== null) ? sources.reduce((sum, one) => sum + (one[measure] ?? 0), 0) : null;
  const age = greatest(all, ({ freshness }) => freshness);
  const stalest = age && all.find(({ freshness }) => freshness === age);
  const { bytes: resident = null, limit = null } = budget.get("process") ?? {};
  return [
    tile(
      "Reading",
      rate(total("rate")),
      sources.length > 0 ? `rows from ${plural(sources.length, "source")}` : "no Kafka source",
    ),
    tile("Lag", count(total("lag")), "offsets yet to be read"),
    tile(
      "Freshness",
      duration(age),
      stalest ? `at worst, in ${label(stalest)}` : age === null ? "no relation to measure" : "all is up to date",
    ),
    tile("Memory", bytes(resident), `of a budget of ${bytes(limit)}`),
  ];
}

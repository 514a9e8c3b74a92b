// Lag, freshness, rates, backpressure and memory over the last minutes.

import { numberOf } from "../data/api.js";
import * as monitor from "../data/monitor.js";
import { label } from "../data/names.js";
import { h, offer, refresh } from "../dom.js";
import { bytes, count, duration, percent, rate } from "../format.js";
import { Chart } from "../widgets/chart.js";
import { bar, card } from "../widgets/states.js";
import { keepShowing, table } from "../widgets/table.js";

/** @import { Page } from "../navigation.js" */
/** @import { Field } from "../widgets/table.js" */

const noViews = "It is measured for sources, materialized views and sinks.";

/** @type {Field[]} */
const consumerFields = [
  ["Owner", (row) => row.owner, "wrap"],
  ["Pool", (row) => row.pool],
  ["Holds", (row) => bytes(numberOf(row.bytes)), "number"],
];

/** @returns {Page} */
export function chartsPage() {
  /** @type {(measure: keyof monitor.Measures, note: string, options: ConstructorParameters<typeof Chart>[0]) => {measure: keyof monitor.Measures, chart: Chart, card: HTMLElement}} */
  const of = (measure, note, options) => {
    const chart = new Chart(options);
    return { measure, chart, card: card(options.name, note, chart.element) };
  };
  const charts = [
    of("lag", "offsets yet to be read", {
      name: "Lag",
      format: count,
      least: 10,
      steps: "whole",
      absent: "It is measured once a Kafka topic is read.",
    }),
    of("freshness", "age of the oldest change that may be missing", {
      name: "Freshness",
      format: duration,
      least: 1,
      absent: noViews,
    }),
    of("rate", "changes given in a second", { name: "Rate", format: rate, least: 10, absent: noViews }),
    of("backpressure", "share of time spent waiting for a reader", {
      name: "Backpressure",
      format: percent,
      least: 1,
      absent: noViews,
    }),
  ];
  const memory = new Chart({
    name: "Memory",
    format: bytes,
    least: 1,
    steps: "binary",
    absent: "It comes with the first sample.",
  });
  const [pools, consumers] = [h("div", { class: "pools" }), h("div")];
  const span = offer(h("select", { "aria-label": "Time span" }), [
    ["60", "Last minute"],
    ["300", "Last 5 minutes"],
    [`${monitor.historySeconds}`, `Last ${monitor.historySeconds / 60} minutes`],
  ]);
  const element = h(
    "div",
    { class: "stack" },
    h("div", { class: "lead" }, h("p", {}, "Sampled while this tab is visible. For a longer history, collect /metrics."), span),
    h(
      "div",
      { class: "cards" },
      charts[0].card,
      charts[1].card,
      card("Memory", "against the budget", memory.element),
      card("Pools", "each against its share; the store reserves all of its own", pools),
      charts[2].card,
      charts[3].card,
    ),
    card("Largest consumers", "of the pools", consumers),
  );

  /** @type {monitor.Sample | undefined} */
  let sample;

  function draw() {
    if (!sample) return;
    const [seconds, { time, relations, budget }] = [Number(span.value), sample];
    const points = monitor.history.filter((point) => point.time >= time - seconds);
    const times = points.map((point) => point.time);
    for (const { measure, chart } of charts) {
      const series = Array.from(relations.values(), (relation) => ({
        key: relation.key,
        name: label(relation),
        values: points.map((point) => point.relations.get(relation.key)?.[measure] ?? null),
      }));
      chart.update(times, series, seconds);
    }
    const shares = [...budget].filter(([name]) => name !== "process");
    const pooled = (/** @type {monitor.Point} */ point) =>
      shares.reduce((sum, [name]) => sum + (point.budget.get(name)?.bytes ?? 0), 0);
    memory.update(
      times,
      [
        { key: "resident", name: "resident", values: points.map((point) => point.budget.get("process")?.bytes ?? null) },
        { key: "pools", name: "in the pools", values: points.map((point) => (point.budget.size > 0 ? pooled(point) : null)) },
        { key: "budget", name: "budget", limit: true, values: points.map((point) => point.budget.get("process")?.limit ?? null) },
      ],
      seconds,
    );
    refresh(
      pools,
      ...shares.flatMap(([name, share]) => [
        h("span", {}, name),
        bar((share.bytes ?? 0) / share.limit),
        h("small", {}, `${bytes(share.bytes)} of ${bytes(share.limit)}`),
      ]),
    );
  }

  span.addEventListener("change", draw);
  return {
    element,
    show(signal) {
      monitor.watch((state) => {
        sample = state.sample;
        draw();
      }, signal);
      const sql = "SELECT owner, pool, bytes FROM weir.memory ORDER BY bytes DESC, owner LIMIT 10";
      keepShowing(consumers, signal, sql, (rows) => table("Largest consumers", consumerFields, rows));
    },
  };
}

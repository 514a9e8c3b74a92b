// The dataflow at one moment, as the system views describe it.

import { numberOf } from "./api.js";
import { label, qualified } from "./names.js";

/** @import { Row } from "./api.js" */

/**
 * @typedef {object} Relation
 * @property {string} key is its name as SQL.
 * @property {string} schema
 * @property {string} name
 * @property {string} kind
 * @property {Row} facts merges its rows in the system views. A table may be in none.
 * @property {number | null} rate is the changes that it gives in a second.
 * @property {number | null} lag
 * @property {number | null} freshness in seconds
 * @property {number | null} busy
 * @property {number | null} backpressure
 */

/** @typedef {{key: string, from: string, to: string, rows: number | null, rate: number | null, backpressure: number}} Edge */

/**
 * @typedef {object} Flow
 * @property {number} time in seconds since 1970
 * @property {Map<string, Relation>} relations in the order of their names
 * @property {Map<string, Edge>} edges
 */

const measures = `schema, name, state, lag, rows_in, rows_out, busy, backpressure, held_by, verdict,
  extract(epoch FROM freshness) AS freshness`;

/** A later row's columns prevail: weir.sinks has the truer state of a sink. */
export const flowSQL = `
  SELECT table_schema AS schema, table_name AS name, 'table' AS kind FROM information_schema.tables
    WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('pg_catalog', 'information_schema', 'weir');
  SELECT ${measures}, kind, reason, error_count, error_sample, backfilled_rows FROM weir.views;
  SELECT ${measures}, topic, partitions, dead_letters, watermark, last_error FROM weir.sources;
  SELECT schema, name, 'sink' AS kind, state, connector, backlog_changes, backlog_bytes, last_error FROM weir.sinks;
  SELECT * FROM weir.dependencies`;

/**
 * @param {Row[][]} results of flowSQL
 * @param {number} time
 * @param {Flow} [before] is what rates are measured from.
 * @returns {Flow}
 */
export function readFlow([tables, views, sources, sinks, dependencies], time, before) {
  /** @type {(now: number | null, then: number | null | undefined) => number | null} A count that fell has begun again. */
  const rate = (now, then) =>
    before && now !== null && typeof then === "number" && now >= then ? (now - then) / (time - before.time) : null;

  /** @type {Map<string, Row>} */
  const merged = new Map();
  /** @param {Row} row */
  const note = (row) => {
    const key = qualified({ schema: row.schema ?? "", name: row.name ?? "" });
    merged.set(key, { ...merged.get(key), ...row });
    return key;
  };
  [...tables, ...views, ...sources, ...sinks].forEach(note);

  /** @type {Map<string, Edge>} */
  const edges = new Map();
  for (const row of dependencies) {
    const from = note({ schema: row.input_schema, name: row.input, kind: row.input_kind });
    const to = note({ schema: row.schema, name: row.name, kind: row.kind });
    const [key, rows] = [`${from} ${to}`, numberOf(row.rows)];
    edges.set(key, {
      key,
      from,
      to,
      rows,
      rate: rate(rows, before?.edges.get(key)?.rows),
      backpressure: Number(row.backpressure),
    });
  }

  const outputs = Map.groupBy(edges.values(), (edge) => edge.from);
  const relations = Array.from(merged, ([key, facts]) => ({
    key,
    facts,
    schema: facts.schema ?? "",
    name: facts.name ?? "",
    kind: facts.kind ?? "source",
    // A table has no measures of its own, so its edges speak for it.
    rate:
      rate(numberOf(facts.rows_out), numberOf(before?.relations.get(key)?.facts.rows_out)) ??
      greatest(outputs.get(key), (edge) => edge.rate),
    backpressure: numberOf(facts.backpressure) ?? greatest(outputs.get(key), (edge) => edge.backpressure),
    lag: numberOf(facts.lag),
    freshness: numberOf(facts.freshness),
    busy: numberOf(facts.busy),
  }));
  relations.sort((a, b) => label(a).localeCompare(label(b)));
  return { time, edges, relations: new Map(relations.map((relation) => [relation.key, relation])) };
}

/**
 * @template T
 * @param {Iterable<T> | undefined} items
 * @param {(item: T) => number | null | undefined} measure
 */
export function greatest(items, measure) {
  /** @type {number | null} */
  let most = null;
  for (const item of items ?? []) {
    const value = measure(item) ?? null;
    if (value !== null && (most === null || value > most)) most = value;
  }
  return most;
}

/**
 * Returns the keys of some relations, of all that feeds them, and of all that they feed.
 * @param {Flow} flow
 * @param {Relation[]} relations
 */
export function lineage(flow, relations) {
  const keys = relations.map(({ key }) => key);
  /** @type {(near: "from" | "to", far: "from" | "to") => string[]} */
  const reach = (near, far) => {
    const [found, edges] = [new Set(keys), Map.groupBy(flow.edges.values(), (edge) => edge[near])];
    for (const key of found) edges.get(key)?.forEach((edge) => found.add(edge[far]));
    return [...found];
  };
  return new Set([...reach("from", "to"), ...reach("to", "from")]);
}

/**
 * Reports whether a relation stores rows, which can be queried and followed.
 * @param {Relation} relation
 */
export function hasRows({ kind }) {
  return kind === "table" || kind === "materialized view";
}

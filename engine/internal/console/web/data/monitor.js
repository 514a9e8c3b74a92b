// Samples the server for all the pages, and keeps the history that the charts draw. The server keeps none.

import { numberOf, query } from "./api.js";
import { flowSQL, readFlow } from "./flow.js";
import { poll } from "./poll.js";

/** @import { Flow } from "./flow.js" */

/** @typedef {{bytes: number | null, limit: number}} Share */
/** @typedef {Flow & {user: string, paused: boolean, budget: Map<string, Share>}} Sample */
/** @typedef {{sample?: Sample, error?: unknown}} State The last sample stays while there is an error. */
/** @typedef {{rate: number | null, lag: number | null, freshness: number | null, backpressure: number | null}} Measures */
/** @typedef {{time: number, budget: Map<string, Share>, relations: Map<string, Measures>}} Point */

export const historySeconds = 900;
/** Samples further apart than this have a gap between them, over which no line is drawn and no rate taken. */
const gapSeconds = 20;
/** A rate spans this many samples, which evens out the bursts in which batches arrive. */
const rateSpan = 3;

/** @type {Point[]} */
export const history = [];
/** @type {Sample[]} */
let recent = [];
/** @type {State} */
let state = {};
/** @type {Set<(state: State) => void>} */
const watchers = new Set();

export function start() {
  poll(undefined, takeSample, (error) => publish({ sample: state.sample, error }));
}

/**
 * Calls a watcher with the present state, if there is one yet, and with each later one.
 * @param {(state: State) => void} watcher
 * @param {AbortSignal} [signal]
 */
export function watch(watcher, signal) {
  watchers.add(watcher);
  signal?.addEventListener("abort", () => watchers.delete(watcher));
  if (state.sample || state.error) watcher(state);
}

/** @param {State} next */
function publish(next) {
  state = next;
  watchers.forEach((watcher) => watcher(next));
}

async function takeSample() {
  const sql = `SELECT current_user AS name, state FROM weir.database; SELECT * FROM weir.budget; ${flowSQL}`;
  const [[database], shares, ...flow] = await query(sql, AbortSignal.timeout(gapSeconds * 1000));
  const time = Date.now() / 1000;
  const last = recent.at(-1);
  if (last && time <= last.time) {
    history.length = recent.length = 0; // the clock was put back
  } else if (last && time - last.time > gapSeconds) {
    history.push({ time: last.time + 1, budget: new Map(), relations: new Map() });
    recent = [];
  }
  const budget = new Map(shares.map((row) => [row.name ?? "", { bytes: numberOf(row.bytes), limit: Number(row.limit_bytes) }]));
  const sample = { ...readFlow(flow, time, recent[0]), budget, user: database.name ?? "", paused: database.state === "paused" };
  recent = [...recent, sample].slice(-rateSpan);

  const relations = new Map();
  for (const { key, rate, lag, freshness, backpressure } of sample.relations.values()) {
    relations.set(key, { rate, lag, freshness, backpressure });
  }
  history.push({ time, budget, relations });
  while (history[0].time < time - historySeconds) history.shift();
  publish({ sample });
}

// The members of the cluster, with whatever columns weir.nodes has.

import { numberOf, query } from "../data/api.js";
import { poll } from "../data/poll.js";
import { h, refresh } from "../dom.js";
import { bytes } from "../format.js";
import { badge, callout, empty, failure } from "../widgets/states.js";
import { table } from "../widgets/table.js";

/** @import { Row } from "../data/api.js" */
/** @import { Page } from "../navigation.js" */
/** @import { Field } from "../widgets/table.js" */

/** @returns {Page} */
export function nodesPage() {
  const element = h("section", { class: "card" });
  /** @param {AbortSignal} signal */
  const load = async (signal) => refresh(element, ...describe((await query("SELECT * FROM weir.nodes ORDER BY 1", signal))[0]));
  /** @param {unknown} error */
  const fail = (error) => refresh(element, failure(error));
  return { element, show: (signal) => poll(signal, () => load(signal), fail) };
}

/**
 * A server that is in no cluster has no name.
 * @param {Row[]} rows
 */
function describe(rows) {
  if (rows.some(({ name }) => name)) return [table("Nodes", Object.keys(rows[0]).map(field), rows)];
  const troubles = rows.map(({ state, detail }) => detail && callout("warning", `It is ${state}`, detail));
  return [empty("This server runs alone", "It is not part of a cluster, and does all the work itself."), ...troubles];
}

/**
 * @param {string} column
 * @returns {Field}
 */
function field(column) {
  const heading = column[0].toUpperCase() + column.slice(1).replaceAll("_", " ");
  if (column === "state") return [heading, (row) => badge(row.state)];
  if (column === "leader") return [heading, ({ leader }) => (leader === "t" ? "yes" : leader === "f" ? "no" : leader)];
  if (column.includes("bytes")) return [heading, (row) => bytes(numberOf(row[column])), "number"];
  return [heading, (row) => row[column], column === "vnodes" || column === "detail" ? "wrap" : undefined];
}

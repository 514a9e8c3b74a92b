// Tables: of a statement's result, and of the console's own queries.

import { query } from "../data/api.js";
import { poll } from "../data/poll.js";
import { h, refresh } from "../dom.js";
import { bytes } from "../format.js";
import { failure } from "./states.js";

/** @import { Column, Row, Value } from "../data/api.js" */
/** @import { Child } from "../dom.js" */
/** @typedef {[heading: string, cell: (row: Row) => Child, style?: "number" | "code" | "wrap"]} Field */

const numeric = /^(smallint|integer|bigint|numeric|real|double precision)$/;

/**
 * Puts rows in a frame that scrolls, also by keyboard.
 * @param {string} name
 * @param {HTMLElement[]} headings
 * @param {HTMLElement} body
 */
export function frame(name, headings, body) {
  const table = h("table", {}, h("thead", {}, h("tr", {}, ...headings)), body);
  return h("div", { class: "table", tabindex: "0", role: "group", "aria-label": name }, table);
}

/**
 * @param {string} name
 * @param {Field[]} fields
 * @param {Row[]} rows
 */
export function table(name, fields, rows) {
  const body = h("tbody");
  for (const row of rows) body.append(h("tr", {}, ...fields.map(([, cell, style = ""]) => h("td", { class: style }, cell(row)))));
  const headings = fields.map(([heading, , style]) => h("th", { class: style === "number" ? style : "" }, heading));
  return frame(name, headings, body);
}

/** @param {Column} column */
export function columnHeading({ name, type }) {
  return h("th", { class: numeric.test(type) ? "number" : "" }, h("bdi", {}, name), h("small", {}, type));
}

/**
 * @param {Column} column
 * @param {Value} value
 */
export function valueCell({ type }, value) {
  const cell = h("td", { class: numeric.test(type) ? "value number" : "value" });
  if (value === null) cell.append(h("i", {}, "NULL"));
  else if (typeof value === "string") cell.append(h("div", {}, value));
  else cell.append(h("div", {}, value.start), h("i", {}, `cut short: ${bytes(value.bytes)} in all`));
  return cell;
}

/**
 * Keeps an element showing what a query gives, or why it fails, until the signal ends.
 * @param {Element} element
 * @param {AbortSignal} signal
 * @param {string} sql
 * @param {(...results: Row[][]) => Child} render
 * @param {string[]} [params]
 */
export function keepShowing(element, signal, sql, render, params) {
  const show = async () => refresh(element, render(...(await query(sql, signal, params))));
  return poll(signal, show, (error) => refresh(element, failure(error)));
}

// The small things that every page shows: states, errors, figures and empty places.

import { Failure } from "../data/api.js";
import { h, svg } from "../dom.js";

/** @import { Child } from "../dom.js" */
/** @typedef {"good" | "warning" | "bad" | "plain"} Tone */

/** @type {[Tone, string[]][]} */
const tones = [
  ["good", ["running", "done", "live", "on", "ready"]],
  ["warning", ["creating", "rebuilding", "paused", "retrying", "held", "off", "starting", "recovering", "draining", "stopping"]],
  ["bad", ["suspended", "stopped", "failed", "unavailable", "unreachable"]],
];

/** @param {string | null | undefined} state */
export function toneOf(state) {
  return tones.find(([, states]) => states.includes(state ?? ""))?.[0] ?? "plain";
}

/** @param {string | null} state */
export function badge(state) {
  return h("span", { class: `badge ${toneOf(state)}` }, state);
}

/**
 * @param {Tone} tone
 * @param {string} title
 * @param {Child[]} lines
 */
export function callout(tone, title, ...lines) {
  const paragraphs = lines.map((line) => (typeof line === "string" ? h("p", {}, line) : line));
  return h("div", { class: `callout ${tone}`, role: tone === "bad" ? "alert" : "status" }, h("strong", {}, title), ...paragraphs);
}

/**
 * Shows an error with all that the server said of it.
 * @param {unknown} error
 * @param {Child[]} more
 */
export function failure(error, ...more) {
  if (error instanceof DOMException && error.name === "TimeoutError")
    return callout("bad", "The server is slow to answer", ...more);
  if (!(error instanceof Failure)) return callout("bad", String(error), ...more);
  const { code, message, detail, hint, context } = error.report;
  return callout("bad", message, ...more, detail, context, hint && `Hint: ${hint}`, code && h("small", {}, `SQLSTATE ${code}`));
}

/**
 * Says that there is nothing to show, and what would appear.
 * @param {string} title
 * @param {string} text
 */
export function empty(title, text) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, text));
}

/**
 * @param {string} name
 * @param {Child} value
 * @param {string} note
 */
export function tile(name, value, note) {
  return h("div", { class: "card tile" }, h("span", {}, name), h("strong", {}, value), h("small", { title: note }, note));
}

/**
 * Shows a share from 0 to 1 as a bar. It is for the eye: the figure must be beside it.
 * @param {number} share
 * @param {Tone} [tone]
 */
export function bar(share, tone = "plain") {
  const width = `${Math.round(Math.min(share, 1) * 100)}%`;
  return svg("svg", { class: `bar ${tone}`, "aria-hidden": "true" }, svg("rect", { width, height: "100%" }));
}

/**
 * @param {string} title
 * @param {string} note
 * @param {Child[]} content
 */
export function card(title, note, ...content) {
  return h(
    "section",
    { class: "card", "aria-label": title },
    h("header", {}, h("h2", {}, title), h("small", {}, note)),
    ...content,
  );
}

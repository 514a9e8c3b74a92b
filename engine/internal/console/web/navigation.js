// The address names a page and nothing more, so a link from elsewhere cannot have anything run or
// filled in. What one page asks of another goes through memory.

/** @import { Relation } from "./data/flow.js" */

/**
 * @typedef {object} Intent
 * @property {string} [sql] is for the editor, which does not run it unless told to.
 * @property {boolean} [run]
 * @property {Relation} [relation]
 */

/**
 * A page is made at its first visit, and keeps its state from then on.
 * @typedef {object} Page
 * @property {HTMLElement} element
 * @property {(signal: AbortSignal, intent: Intent) => unknown} show is called at each visit, whose end the signal tells.
 */

/** @type {Intent} */
let pending = {};

/**
 * Goes to another page.
 * @param {string} page
 * @param {Intent} [intent]
 */
export function go(page, intent = {}) {
  pending = intent;
  location.hash = page;
}

export function takeIntent() {
  const intent = pending;
  pending = {};
  return intent;
}

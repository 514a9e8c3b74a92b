// Who waits for what, and who holds it.

import { h } from "../dom.js";
import { duration } from "../format.js";
import { empty } from "../widgets/states.js";
import { keepShowing, table } from "../widgets/table.js";

/** @import { Page } from "../navigation.js" */
/** @import { Field } from "../widgets/table.js" */

/** The server logs a wait that has lasted this long. */
const longSeconds = 30;
const sql =
  "SELECT waiter, kind, object, holder, extract(epoch FROM age) AS seconds FROM weir.waits ORDER BY since, waiter LIMIT 500";

/** @type {Field[]} */
const fields = [
  ["Waiter", (row) => row.waiter, "wrap"],
  ["Kind", (row) => row.kind],
  ["Waits for", (row) => row.object, "wrap"],
  ["Held by", (row) => row.holder, "wrap"],
  [
    "Waited",
    ({ seconds }) => h("span", { class: Number(seconds) >= longSeconds ? "badge warning" : "" }, duration(Number(seconds))),
    "number",
  ],
];

/** @returns {Page} */
export function waitsPage() {
  const list = h("section", { class: "card" });
  const lead = h("p", { class: "lead" }, "The longest come first. Waits of milliseconds are the ordinary work of an epoch.");
  const none = () =>
    empty("Nothing is waiting", "A statement or an actor that waits for a lock, a permit, a commit or a reader appears here.");
  return {
    element: h("div", { class: "stack" }, lead, list),
    show: (signal) => keepShowing(list, signal, sql, (rows) => (rows.length > 0 ? table("Waits", fields, rows) : none())),
  };
}

// The schedule, the backups that this process has taken, and a way to take one.

import { numberOf, query } from "../data/api.js";
import { literal } from "../data/names.js";
import { button, fill, h, refresh } from "../dom.js";
import { bytes, duration, instant, percent } from "../format.js";
import { badge, bar, callout, card, empty, failure, tile } from "../widgets/states.js";
import { keepShowing, table } from "../widgets/table.js";

/** @import { Row } from "../data/api.js" */
/** @import { Page } from "../navigation.js" */
/** @import { Field } from "../widgets/table.js" */

const databaseSQL = `SELECT *, extract(epoch FROM last_backup_at) AS at, extract(epoch FROM now() - last_backup_at) AS age FROM weir.database`;
const backupsSQL = `
  SELECT *, extract(epoch FROM started_at) AS at, extract(epoch FROM finished_at - started_at) AS seconds
  FROM weir.backups ORDER BY started_at DESC`;

const schedules = new Map([
  ["on", "PAUSE BACKUPS turns it off"],
  ["off", "RESUME BACKUPS turns it on"],
  ["none", "set backup-to and backup-interval"],
]);

/** @type {Field[]} */
const fields = [
  ["Started", (row) => instant(numberOf(row.at))],
  ["State", progress],
  [
    "Backup",
    (row) => h("div", {}, row.id, h("small", {}, row.destination), row.error && h("span", { class: "error" }, row.error)),
    "wrap",
  ],
  ["Epoch", (row) => row.epoch, "number"],
  ["Size", (row) => bytes(numberOf(row.bytes)), "number"],
  ["Copied", (row) => bytes(numberOf(row.copied_bytes)), "number"],
  ["Took", (row) => duration(numberOf(row.seconds)), "number"],
];

/** @param {Row} row */
function progress(row) {
  const share = Number(row.done_bytes) / (Number(row.bytes) || 1);
  return row.state === "running" ? h("span", { class: "load" }, bar(share), percent(share)) : badge(row.state);
}

/** @returns {Page} */
export function backupsPage() {
  const [summary, list] = [h("div"), h("div")];
  const element = h("div", { class: "stack" }, summary, backupForm(), card("Recent backups", "since the server started", list));
  const none = () => empty("No backup since the server started", "weir backup list --from URL shows all that a location holds.");
  return {
    element,
    show(signal) {
      keepShowing(summary, signal, databaseSQL, ([row]) => headlines(row));
      keepShowing(list, signal, backupsSQL, (rows) => (rows.length > 0 ? table("Backups", fields, rows) : none()));
    },
  };
}

/** @param {Row} row */
function headlines(row) {
  const last = row.last_backup ? `${duration(Math.max(Number(row.age), 0))} ago` : "never";
  return h(
    "div",
    { class: "tiles" },
    tile("Last backup", last, row.last_backup ? instant(numberOf(row.at)) : "this database has not been backed up"),
    tile("Schedule", row.backup_schedule, schedules.get(row.backup_schedule ?? "") ?? ""),
    tile("Lineage", row.lineage, row.restored_from ? `restored from ${row.restored_from}` : "not restored from a backup"),
  );
}

/** A backup goes on while other pages are shown. Closing the tab cancels it. */
function backupForm() {
  const location = h("input", {
    type: "text",
    required: "",
    "aria-label": "Location",
    autocomplete: "off",
    spellcheck: "false",
    placeholder: "/var/backups/weir or s3://bucket/prefix?endpoint=…",
  });
  const start = h("button", { class: "primary" }, "Back up");
  const cancel = button("Cancel", () => running?.abort(), { disabled: "" });
  const outcome = h("div");
  const form = h("form", { class: "toolbar" }, location, start, cancel);
  /** @type {AbortController | undefined} */
  let running;

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { signal } = (running = new AbortController());
    [start.disabled, cancel.disabled] = [true, false];
    fill(outcome);
    try {
      const [[row]] = await query(`BACKUP TO ${literal(location.value.trim())}`, signal);
      refresh(outcome, callout("good", `Backup ${row.id} is complete`));
    } catch (error) {
      refresh(outcome, signal.aborted ? callout("warning", "Cancelled") : failure(error));
    }
    [start.disabled, cancel.disabled] = [false, true];
  });
  return card("Take a backup", "to a directory of the server, or to S3. Closing this tab cancels it.", form, outcome);
}

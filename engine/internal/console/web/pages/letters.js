// The records that were refused. A query reads them all, so it runs when asked and not on a timer.

import { numberOf, query } from "../data/api.js";
import * as monitor from "../data/monitor.js";
import { label, qualified } from "../data/names.js";
import { button, fill, h, offer } from "../dom.js";
import { bytes, decodeBytes, instant, plural } from "../format.js";
import { go } from "../navigation.js";
import { empty, failure } from "../widgets/states.js";
import { table } from "../widgets/table.js";

/** @import { Row } from "../data/api.js" */
/** @import { Relation } from "../data/flow.js" */
/** @import { Page } from "../navigation.js" */
/** @import { Field } from "../widgets/table.js" */

const pageRows = 50;
const matching = `FROM weir.dead_letters
  WHERE ($1::text IS NULL OR schema = $1::text AND source = $2::text) AND strpos(lower(reason), lower($3::text)) > 0`;
const lettersSQL = `
  SELECT count(*) AS letters ${matching};
  SELECT schema, source, partition, "offset", reason, raw, length, extract(epoch FROM recorded_at) AS at ${matching}
    ORDER BY recorded_at DESC, schema, source, partition, "offset" DESC LIMIT ${pageRows} OFFSET $4::bigint;
  SELECT schema, source, count(*) AS letters FROM weir.dead_letters GROUP BY schema, source ORDER BY schema, source`;

/** @param {Row} row */
const sourceOf = (row) => ({ schema: row.schema ?? "", name: row.source ?? "" });

/** @type {Field[]} */
const fields = [
  ["Refused at", (row) => instant(numberOf(row.at))],
  ["Source", (row) => label(sourceOf(row))],
  ["Partition", (row) => row.partition, "number"],
  ["Offset", (row) => row.offset, "number"],
  ["Reason", (row) => row.reason, "wrap"],
  ["Record", (row) => (row.raw === null ? h("i", {}, "NULL") : h("div", {}, decodeBytes(row.raw))), "code"],
  ["Size", (row) => bytes(numberOf(row.length)), "number"],
];

/** @returns {Page} */
export function lettersPage() {
  const select = offer(h("select", { "aria-label": "Source" }), [["", "All sources"]]);
  const search = h("input", { type: "search", placeholder: "Reason contains", "aria-label": "Reason contains" });
  const [newer, older] = [button("Newer", () => load(skipped - pageRows)), button("Older", () => load(skipped + pageRows))];
  const replay = button("Replay…", () => {
    const { kind, key } = /** @type {Relation} */ (relations.get(select.value));
    go("sql", { sql: `ALTER ${kind.toUpperCase()} ${key} REPLAY DEAD LETTERS;` });
  });
  const [list, range] = [h("div"), h("small", { role: "status" })];
  const paging = h("div", { class: "joined" }, newer, older);
  const header = h(
    "header",
    {},
    h(
      "div",
      { class: "toolbar" },
      select,
      search,
      button("Refresh", () => load(0)),
      replay,
    ),
    h("div", { class: "toolbar" }, range, paging),
  );
  const lead = h(
    "p",
    { class: "lead" },
    "Records that did not fit their columns, or came late. Choose a source to replay its own once they fit.",
  );
  const element = h("div", { class: "stack" }, lead, h("section", { class: "card" }, header, list));

  /** @type {Map<string, Relation>} */
  let relations = new Map();
  /** @type {Map<string, {schema: string, name: string}>} */
  let sources = new Map();
  let loading = new AbortController();
  let skipped = 0;

  const allowReplay = () => (replay.disabled = !relations.get(select.value)?.facts.topic);

  /**
   * @param {number} skip
   * @param {{schema: string, name: string}} [source]
   */
  async function load(skip, source = sources.get(select.value)) {
    loading.abort();
    const { signal } = (loading = new AbortController());
    try {
      const [[{ letters }], rows, counts] = await query(lettersSQL, signal, [
        source?.schema ?? null,
        source?.name ?? null,
        search.value,
        `${skip}`,
      ]);
      const total = Number(letters);
      if (rows.length === 0 && skip > 0) return load(0, source);
      const listed = counts.map((row) => ({ ...sourceOf(row), letters: row.letters }));
      if (source && !listed.some((one) => qualified(one) === qualified(source))) listed.push({ ...source, letters: "0" });
      sources = new Map(listed.map((one) => [qualified(one), one]));
      offer(select, [
        ["", "All sources"],
        ...listed.map((one) => /** @type {[string, string]} */ ([qualified(one), `${label(one)} (${one.letters})`])),
      ]);
      select.value = source ? qualified(source) : "";
      skipped = skip;
      [newer.disabled, older.disabled, paging.hidden] = [skip === 0, skip + pageRows >= total, total <= pageRows];
      fill(range, total > pageRows && `${skip + 1} to ${skip + rows.length} of `, plural(total, "letter"));
      if (total > 0) fill(list, table("Dead letters", fields, rows));
      else if (counts.length > 0) fill(list, empty("No dead letter matches", "Try another source or reason."));
      else fill(list, empty("No dead letters", "A record that a source refuses is kept here, with the reason."));
    } catch (error) {
      if (!signal.aborted) fill(list, failure(error));
    }
    allowReplay();
  }

  select.addEventListener("change", () => load(0));
  search.addEventListener("change", () => load(0));
  search.addEventListener("input", () => search.value || load(0));
  paging.hidden = replay.disabled = true;
  return {
    element,
    show(signal, intent) {
      signal.addEventListener("abort", () => loading.abort());
      monitor.watch(({ sample }) => {
        relations = sample?.relations ?? relations;
        allowReplay();
      }, signal);
      load(0, intent.relation);
    },
  };
}

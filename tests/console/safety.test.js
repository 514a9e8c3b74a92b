// Users' text stays text, and users see only what they may.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expectText, open, press, screenshot, startBroker, startServer, visit } from "./harness.js";

const name = `<img src=/x onerror=alert(1)>"';--`;
const value = `</td><script>alert(2)</script><a href="/y">&amp;`;

test("markup and quotes in names and rows stay text on every page", async (t) => {
  const [broker, server] = await Promise.all([startBroker(t), startServer(t)]);
  const quoted = (/** @type {string} */ suffix) => `"${name.replaceAll('"', '""')}${suffix}"`;
  const kafka = `connector = 'kafka', topic = 'rows', properties.bootstrap.server = '${broker}'`;
  const table = `${quoted("")}.__proto__`;
  await server.sql(`
    CREATE SCHEMA ${quoted("")};
    CREATE TABLE ${table} (${quoted("")} text, n text) APPEND ONLY;
    CREATE MATERIALIZED VIEW ${quoted("v")} AS SELECT ${quoted("")}, ${quoted("")}::int AS failing FROM ${table};
    CREATE SINK constructor FROM ${table} WITH (${kafka}) FORMAT PLAIN ENCODE JSON;
    INSERT INTO ${table} VALUES ('${value}', '${value}');
    FLUSH SINKS;
    CREATE SOURCE ${quoted("s")} (n int) WITH (${kafka}, scan.startup.mode = 'earliest') FORMAT PLAIN ENCODE JSON;
    CREATE MATERIALIZED VIEW reader AS SELECT * FROM ${quoted("s")}`);
  const page = await open(t, server);
  /**
   * @param {string} selector
   * @param {string} text
   */
  async function shows(selector, text) {
    await page.locator(selector, { hasText: text }).first().waitFor();
    assert.equal(await page.locator("main :is(img, script, a)").count(), 0);
  }

  await shows(".node strong", `${name}.__proto__`);
  await page.locator(".node", { hasText: `${name}v` }).click();
  await shows(".details h2", `${name}v`);
  await shows(".details pre", quoted("v"));
  await shows(".details .callout", "<script>alert(2)</script>");
  await shows(".details td", "Project");
  await screenshot(page, "hostile");

  await press(page, "Query");
  await shows(".result th", name);
  await expectText(page.locator(".result td"), [value, "NULL"]);
  await page.getByLabel("SQL").fill(`SELECT ${quoted("?")}`);
  await press(page, "Run");
  await shows("[role=alert] strong", "<img src=/x onerror=alert(1)>");

  await visit(page, "Dataflow");
  await press(page, "Watch changes");
  await page.getByText("No changes yet").waitFor();
  await server.sql(`INSERT INTO ${table} VALUES ('${value}', '1')`);
  await shows("td", value);

  await visit(page, "Charts");
  await shows(".legend span", `${name}v`);

  await visit(page, "Dataflow");
  await page.locator(".node", { hasText: `${name}s` }).click();
  await press(page, "Dead letters");
  await shows("td", `${name}s`);
  await shows("td.code", "alert(2)");
  await press(page, "Replay…");
  await press(page, "Run");
  await expectText(page.locator(".result footer strong"), ["ALTER SOURCE"]);
});

test("the policy keeps the page from making markup of text", async (t) => {
  const page = await open(t, await startServer(t), "nodes");
  page.removeAllListeners("console"); // where the breach is reported
  await assert.rejects(page.evaluate("document.body.innerHTML = '<b>text</b>'"), /TrustedHTML/);
});

test("a user sees and does only what SQL allows", async (t) => {
  const server = await startServer(t, "secret");
  await server.sql(`
    CREATE USER ann PASSWORD 'hers';
    CREATE TABLE salaries (amount int);
    CREATE TABLE notes (note text);
    CREATE MATERIALIZED VIEW total AS SELECT sum(amount) FROM salaries;
    GRANT SELECT ON notes, total TO ann`);
  const page = await open(t, server, "", { httpCredentials: { username: "ann", password: "hers" } });
  await page.getByText("as ann").waitFor();
  await expectText(page.locator(".node strong"), ["notes", "total"]);
  await page.locator(".node", { hasText: "total" }).click();
  await press(page, "Watch changes");
  await page.getByText("No changes yet").waitFor();
  await server.sql("INSERT INTO salaries VALUES (7)");
  await expectText(page.locator("tbody tr").first(), /^\+ update7/);

  await visit(page, "SQL");
  await page.getByLabel("SQL").fill("SELECT * FROM salaries");
  await press(page, "Run");
  await expectText(page.getByRole("alert"), /permission denied for table/);
  await visit(page, "Backups");
  await expectText(page.getByRole("alert"), /permission denied/);
});

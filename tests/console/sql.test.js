// The editor and the live view.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { eventually, expectText, open, press, screenshot, startServer, visit } from "./harness.js";

test("the editor", async (t) => {
  const server = await startServer(t);
  const page = await open(t, server, "sql");
  const [editor, summaries, cells] = [page.getByLabel("SQL"), page.locator(".result footer strong"), page.locator(".result td")];
  /** @param {string} sql */
  async function run(sql) {
    await page.locator("button.primary:not([aria-disabled=true])").waitFor();
    await editor.fill(sql);
    await page.keyboard.press("Control+Enter");
  }

  await t.test("gives each statement's notices and result", async () => {
    await run(`DROP TABLE IF EXISTS t; -- a notice
CREATE TABLE t (id bigint PRIMARY KEY, note text);
INSERT INTO t VALUES (9007199254740993, NULL), (2, 'a, "b"'), (3, '');
SELECT * FROM t ORDER BY id;`);
    await expectText(summaries, ["DROP TABLE", "CREATE TABLE", "INSERT 0 3", "3 rows"]);
    await expectText(cells, ["2", 'a, "b"', "3", "", "9007199254740993", "NULL"]);
    await expectText(page.locator(".callout"), /does not exist, skipping/);
    await screenshot(page, "sql");
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
    assert.equal(await readFile(await download.path(), "utf8"), 'id,note\n2,"a, ""b"""\n3,""\n9007199254740993,\n');
  });

  await t.test("runs only the selection, and places its error in the whole text", async () => {
    await editor.fill("DROP TABLE t;\nSELECT '😀', nope FROM t");
    await page.keyboard.press("Shift+Home");
    await page.keyboard.press("Control+Enter");
    await expectText(page.getByRole("alert"), /column "nope" does not exist.*Line 2, column 13.*SQLSTATE 42703/s);
    await expectText(page.locator("mark"), ["nope", "nope"]);
    await screenshot(page, "sql-error");
    await press(page, "Line 2, column 13");
    await page.keyboard.type("x");
    assert.match(await editor.inputValue(), /xnope/);
    assert.deepEqual(await server.sql("SELECT count(*) FROM t"), [["3"]]);
  });

  await t.test("gives hints", async () => {
    await run("BEGIN");
    await expectText(page.getByRole("alert"), /rolled back.*Hint: Each request has a session of its own/s);
  });

  await t.test("bounds a result", async () => {
    await page.getByLabel("Most rows").selectOption("10000");
    await run("SELECT * FROM generate_series(1, 1000000000000)");
    await expectText(page.locator(".result footer"), /^10,000 rows.*there are more rows than these/);
    assert.equal(await cells.count(), 5000);
    await press(page, "Show more rows");
    assert.equal(await cells.last().textContent(), "10000");
    await run("SELECT repeat('x', 102400)");
    await expectText(cells, /cut short: 100 KiB in all$/);
  });

  await t.test("cancels a statement on the server, while another's wait for it shows", async () => {
    await run("BEGIN; DELETE FROM t; SELECT count(*) FROM generate_series(1, 1000000000000000); COMMIT");
    await expectText(summaries, ["BEGIN", "DELETE 3"]);
    const waiting = server.sql("UPDATE t SET note = 'mine' RETURNING id");
    await visit(page, "Waits");
    await expectText(page.locator("tbody tr"), /session \d+exclusive lock.*session \d+/);
    await screenshot(page, "waits");
    await visit(page, "SQL");
    await page.keyboard.press("Escape");
    await page.getByText("Cancelled").waitFor();
    assert.equal((await waiting).length, 3);
  });

  await t.test("recalls earlier statements, and stores none", async () => {
    await editor.fill("SELECT 1;");
    await page.getByLabel("History", { exact: true }).selectOption({ label: "BEGIN" });
    await press(page, "History: add to the editor");
    assert.equal(await editor.inputValue(), "SELECT 1;\n\nBEGIN");
    assert.equal(await page.evaluate("localStorage.length + sessionStorage.length"), 0);
  });
});

test("the live view", async (t) => {
  const server = await startServer(t);
  await server.sql("CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')");
  const page = await open(t, server, "changes");
  await page.getByLabel("Relation").selectOption({ label: "t" });
  await page.getByLabel("Start with the present rows").check();
  await press(page, "Watch");
  await expectText(page.locator("tbody tr"), /^\+ insert1a\d+present row$/);
  await server.sql("UPDATE t SET v = 'b'; DELETE FROM t");
  await expectText(page.locator("td.op"), ["− delete", "+ update", "− update", "+ insert"]);

  await visit(page, "Nodes");
  await eventually(async () => assert.deepEqual(await server.sql("SELECT name FROM weir.subscriptions"), []));

  await visit(page, "Changes");
  await press(page, "Watch");
  await page.getByText("No changes yet").waitFor();
  await server.sql("DROP TABLE t CASCADE");
  await expectText(page.getByRole("alert"), /dropped/);
});

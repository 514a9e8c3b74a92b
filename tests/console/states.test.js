// A server that is empty, paused or down, and the pages that need no dataflow.

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { expectText, open, press, screenshot, startServer, substitute, visit } from "./harness.js";

test("a new server", async (t) => {
  const server = await startServer(t);
  const page = await open(t, server);

  await t.test("has each page say what would appear there", async () => {
    for (const [name, text] of [
      ["Charts", "It is measured once a Kafka topic is read."],
      ["Changes", "Choose a table or a materialized view"],
      ["Dead letters", "No dead letters"],
      ["Waits", "Nothing is waiting"],
      ["Nodes", "This server runs alone"],
      ["Backups", "No backup since the server started"],
      ["Dataflow", "Nothing flows yet"],
    ]) {
      await visit(page, name);
      await page.getByText(text).waitFor();
    }
    await screenshot(page, "empty");
  });

  await t.test("offers an example, which runs by keyboard", async () => {
    await page.getByRole("button", { name: "Start with an example" }).press("Enter");
    await page.locator("textarea:focus").waitFor();
    await page.keyboard.press("Control+Enter");
    await expectText(page.locator(".result footer strong").last(), ["2 rows"]);
    await page.keyboard.press("Tab");
    await expectText(page.locator(":focus"), ["Run"]);
    await page.goBack();
    await expectText(page.locator(".node strong"), ["visits", "visits_by_page"]);
    await page.getByLabel("Only what is held back").press("Space");
    await page.getByText("Nothing is held back").waitFor();
    await page.keyboard.press("Space");
  });

  await t.test("takes a backup, and reports one that fails", async () => {
    const location = join(server.dir, "it's here");
    await visit(page, "Backups");
    await page.getByLabel("Location").fill(location);
    await press(page, "Back up");
    await expectText(page.locator(".callout.good"), /Backup .* is complete/);
    await expectText(page.locator("tbody .badge"), ["done"]);
    await expectText(page.locator(".tile").first(), /s ago/);
    assert.notDeepEqual(await readdir(location), []);
    await page.getByLabel("Location").fill(join(server.dir, "data", "FORMAT", "within a file"));
    await press(page, "Back up");
    await page.getByRole("alert").waitFor();
    await screenshot(page, "backups");
  });

  await t.test("says that it is paused", async () => {
    await server.sql("PAUSE");
    await page.getByText("The database is paused").waitFor();
    await server.sql("RESUME");
  });

  await t.test("says that it is down, and goes on once it is back", async () => {
    await visit(page, "Dataflow");
    await server.stop();
    await expectText(page.getByRole("alert"), /The server does not answer/);
    assert.equal(await page.locator(".node").count(), 2);
    await screenshot(page, "down");
    await server.restart();
    await page.getByRole("alert").waitFor({ state: "detached" });
  });

  await t.test("lists nodes by whatever columns they have", async () => {
    await substitute(
      page,
      "weir.nodes",
      "SELECT * FROM (VALUES ('b', 'recovering', false, 2048), ('a', 'ready', true, 0)) n (name, state, leader, bytes_to_fetch)",
    );
    await visit(page, "Nodes");
    await expectText(page.locator("th"), ["Name", "State", "Leader", "Bytes to fetch"]);
    await expectText(page.locator("td"), ["a", "ready", "yes", "0 B", "b", "recovering", "no", "2 KiB"]);
  });
});

test("the theme follows the system's until one is chosen", async (t) => {
  const page = await open(t, await startServer(t), "", { colorScheme: "dark" });
  const isDark = async () => Number(/\d+/.exec(await page.evaluate("getComputedStyle(document.body).backgroundColor"))) < 128;
  assert.equal(await isDark(), true);
  await page.getByLabel("Theme").selectOption("light");
  await page.reload();
  assert.equal(await isDark(), false);
});

// The pages that watch a running dataflow.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, expectText, open, press, screenshot, startBroker, startServer, substitute, visit } from "./harness.js";

/** @import { TestContext } from "node:test" */

/**
 * Starts a shop whose orders keep arriving from Kafka. A second server puts them there, and some do not fit.
 * @param {TestContext} t
 */
async function startShop(t) {
  const [broker, till, shop] = await Promise.all([startBroker(t), startServer(t), startServer(t)]);
  const kafka = `connector = 'kafka', topic = 'orders', properties.bootstrap.server = '${broker}'`;
  await till.sql(`
    CREATE TABLE orders (product_id int, quantity bigint, city text) APPEND ONLY;
    CREATE SINK sent FROM orders WITH (${kafka}) FORMAT PLAIN ENCODE JSON;
    INSERT INTO orders SELECT 1, CASE WHEN n % 2 = 0 THEN 5000000000 + n ELSE 1 END, 'Oslo' FROM generate_series(1, 121) n;
    FLUSH SINKS`);
  await shop.sql(`
    CREATE SOURCE orders (product_id int, quantity int, city text) WITH (${kafka}, scan.startup.mode = 'earliest') FORMAT PLAIN ENCODE JSON;
    CREATE TABLE products (id int PRIMARY KEY, name text, price numeric);
    INSERT INTO products VALUES (1, 'Coffee beans', 14.50), (2, 'Mug', 11.00), (3, 'Kettle', 42.00);
    CREATE MATERIALIZED VIEW sales AS SELECT p.name AS product, o.city, count(*) AS orders, sum(o.quantity * p.price) AS revenue
      FROM orders o JOIN products p ON p.id = o.product_id GROUP BY p.name, o.city;
    CREATE MATERIALIZED VIEW large_orders AS SELECT * FROM orders WHERE quantity > 8;
    CREATE MATERIALIZED VIEW top_products AS SELECT product, sum(revenue) AS revenue FROM sales GROUP BY product ORDER BY 2 DESC LIMIT 2;
    CREATE SINK to_warehouse FROM large_orders WITH (connector = 'blackhole')`);
  const order = `INSERT INTO orders SELECT 1 + n % 3, 1 + n % 10, (ARRAY['Oslo', 'Lima', 'Pune', 'Kyoto'])[1 + n % 4] FROM generate_series(1, $1::int) n`;
  let ordering = true;
  const traffic = (async () => {
    for (let i = 0; ordering; i++)
      await Promise.all([till.sql(order, { params: [`${Math.round(300 + 150 * Math.sin(i / 9))}`] }), sleep(200)]);
  })();
  return { ...shop, close: () => ((ordering = false), traffic) };
}

test("a shop at work", async (t) => {
  const shop = await startShop(t);
  const page = await open(t, shop);
  const node = (/** @type {string} */ name) => page.locator(".node", { has: page.getByText(name, { exact: true }) });
  const details = page.getByRole("region", { name: "Details" });

  await t.test("the graph runs from left to right, with rates", async () => {
    await expectText(node("orders"), /source60 refused.*[1-9][\d.]*K?\/s/);
    await expectText(page.locator(".tile").first(), /Reading[1-9].*\/srows from 1 source/);
    await expectText(page.locator(".tile").last(), /MiBof a budget of 512 MiB/);
    assert.equal(await page.locator(".node").count(), 6);
    assert.equal(await page.locator(".edge").count(), 5);
    await eventually(async () => assert.equal(await page.locator(".edge.flowing").count(), 4)); // products is still
    const lefts = await Promise.all(
      ["orders", "sales", "top_products"].map(async (name) => (await node(name).boundingBox())?.x ?? NaN),
    );
    assert.ok(lefts[0] < lefts[1] && lefts[1] < lefts[2], `${lefts}`);
  });

  await t.test("a relation is chosen by keyboard, and keeps the focus while the graph changes", async () => {
    await node("sales").focus();
    await page.keyboard.press("Enter");
    await expectText(details.locator("pre"), /^CREATE MATERIALIZED VIEW sales AS SELECT/);
    await expectText(details.getByRole("group", { name: "Operators" }), /Join/);
    await screenshot(page, "dataflow");
    await shop.sql("CREATE TABLE extra (n int)");
    await node("extra").waitFor();
    await expectText(page.locator(":focus strong"), ["sales"]);
    await shop.sql("DROP TABLE extra");
    await page.keyboard.press("Escape");
    await details.waitFor({ state: "hidden" });
  });

  await t.test("a search keeps what feeds a relation and what it feeds", async () => {
    await page.getByRole("searchbox").fill("LARGE");
    await expectText(page.locator(".node strong"), ["orders", "large_orders", "to_warehouse"]);
    await page.getByRole("searchbox").fill("nothing");
    await page.getByText("No relation matches").waitFor();
    await page.getByRole("searchbox").fill("");
  });

  await t.test("a source that falls behind shows, and so does what holds a view back", async () => {
    await shop.sql("ALTER SOURCE orders SET source_rate_limit = 100");
    // A paused source hears of no more records, so its lag must be too large to drain before the pause.
    await eventually(async () =>
      assert.deepEqual(await shop.sql("SELECT name FROM weir.sources WHERE lag > 2000"), [["orders"]]),
    );
    await expectText(node("sales"), /lag [1-9]/);
    await shop.sql("ALTER SOURCE orders PAUSE");
    await expectText(node("orders"), /paused/);
    await page.getByLabel("Only what is held back").check();
    await node("sales").click();
    await expectText(details.locator(".callout"), /Held back by.*orders/s);
    await page.getByLabel("Theme").selectOption("dark");
    await screenshot(page, "dataflow-dark");
    await page.getByLabel("Only what is held back").uncheck();
    await page.getByLabel("Theme").selectOption("light");
  });

  await t.test("the charts have what was sampled on other pages", async () => {
    await visit(page, "Charts");
    const legend = (/** @type {string} */ name) => page.getByRole("region", { name, exact: true }).locator(".legend button");
    await expectText(legend("Lag"), /^sales[1-9]/m);
    await expectText(legend("Freshness"), /^sales[\d.]+ m?s/m);
    await expectText(legend("Memory"), /^resident[\d.]+ MiB\nin the pools.*\nbudget512 MiB$/);
    await expectText(page.locator(".pools span"), ["store", "segments", "caches", "flight", "queries", "connections"]);
    await expectText(page.getByRole("group", { name: "Largest consumers" }), /store/);
    assert.equal(await page.locator("canvas").count(), 5);
    await shop.sql("ALTER SOURCE orders SET source_rate_limit = DEFAULT; ALTER SOURCE orders RESUME");
    await expectText(legend("Lag"), /^sales0/m);
    await legend("Lag").first().click();
    assert.equal(await legend("Lag").first().getAttribute("aria-pressed"), "false");
    await screenshot(page, "charts");
    await page.getByLabel("Theme").selectOption("dark");
    await screenshot(page, "charts-dark");
    await page.getByLabel("Theme").selectOption("light");
  });

  await t.test("dead letters are paged, searched and replayed", async () => {
    await visit(page, "Dead letters");
    await page.getByText("1 to 50 of 60 letters").waitFor();
    await expectText(page.locator("td.code").first(), /"quantity": ?50000\d+/);
    await screenshot(page, "dead-letters");
    await press(page, "Older");
    await page.getByText("51 to 60 of 60 letters").waitFor();
    await page.getByRole("searchbox").fill("no such ' reason");
    await page.keyboard.press("Enter");
    await page.getByText("No dead letter matches").waitFor();
    await page.getByRole("searchbox").fill("");
    await page.getByLabel("Source").selectOption({ label: "orders (60)" });
    await press(page, "Replay…");
    await eventually(async () =>
      assert.equal(await page.getByLabel("SQL").inputValue(), `ALTER SOURCE "public"."orders" REPLAY DEAD LETTERS;`),
    );
    await press(page, "Run");
    await expectText(page.locator(".result footer strong"), ["ALTER SOURCE"]);
  });

  await t.test("a view's changes stream in, and only the last are kept", async () => {
    await visit(page, "Changes");
    await page.getByLabel("Relation").selectOption({ label: "sales" });
    await press(page, "Watch");
    await page.getByText("the last 200 shown").waitFor();
    assert.equal(await page.locator("tbody tr").count(), 200);
    await screenshot(page, "changes");
  });

  await t.test("a blocked edge says so", async () => {
    const blocked = "CASE WHEN name = 'sales' AND input = 'orders' THEN 0.72 ELSE 0 END AS backpressure";
    await substitute(
      page,
      "weir.dependencies",
      `SELECT name, kind, schema, input, input_kind, input_schema, rows, ${blocked} FROM weir.dependencies`,
    );
    await visit(page, "Dataflow");
    await expectText(page.locator(".caption.bad b"), ["72% blocked"]);
    assert.equal(await page.locator(".edge.bad").count(), 1);
    await page.setViewportSize({ width: 420, height: 800 });
    await eventually(async () => assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 420));
    await screenshot(page, "narrow");
  });
  await shop.close();
});

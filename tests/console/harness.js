// Gives each test a weir of its own on loopback, and a page in headless Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */
/** @import { Locator, Page } from "playwright-core" */

const patience = 30000;
const binary = process.env.WEIR_TEST_BINARY ?? assert.fail("WEIR_TEST_BINARY is not set");

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/**
 * Runs a command of weir until it is stopped or the test ends, and waits for it to print its address.
 * @param {TestContext} t
 * @param {string[]} args
 * @param {RegExp} ready
 * @param {Record<string, string>} [env]
 */
async function launch(t, args, ready, env) {
  const child = spawn(binary, args, { env: { ...process.env, ...env } });
  const exited = once(child, "exit");
  const stop = () => (child.kill(), exited);
  t.after(stop);
  let log = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (text) => (log += text));
  await eventually(async () => assert.match(log, ready));
  return { address: ready.exec(log)?.[1] ?? "", stop };
}

/**
 * Returns the address of a new Kafka broker.
 * @param {TestContext} t
 */
export async function startBroker(t) {
  return (await launch(t, ["broker", "--listen", "127.0.0.1:0"], /ready on (\S+)\. /)).address;
}

/**
 * @param {TestContext} t
 * @param {string} [password] of root
 */
export async function startServer(t, password = "") {
  const dir = await mkdtemp(join(tmpdir(), "weir-console-"));
  /** @param {string} http */
  const start = (http) =>
    launch(
      t,
      ["serve", "--data", join(dir, "data"), "--memory", "512MiB", "--listen", "127.0.0.1:0", "--http", http],
      /msg=ready .*http=(\S+) /,
      {
        WEIR_ROOT_PASSWORD: password,
      },
    );
  let running = await start("127.0.0.1:0");
  t.after(async () => {
    await running.stop();
    await rm(dir, { recursive: true });
  });
  const origin = `http://${running.address}`;

  /**
   * Runs SQL as root, and returns all its rows.
   * @param {string} sql
   * @param {{params?: string[], signal?: AbortSignal}} [options]
   * @returns {Promise<(string | null)[][]>}
   */
  async function sql(sql, { params, signal } = {}) {
    const headers = { "Content-Type": "application/json", Authorization: `Basic ${btoa(`root:${password}`)}` };
    const text = await (
      await fetch(`${origin}/api/sql`, { method: "POST", headers, body: JSON.stringify({ sql, params }), signal })
    ).text();
    const lines = text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.equal(lines.at(-1).error, undefined);
    return lines.filter((line) => line.row).map((line) => line.row);
  }
  return { origin, dir, sql, stop: () => running.stop(), restart: async () => (running = await start(running.address)) };
}

/** @typedef {Awaited<ReturnType<typeof startServer>>} Server */

/**
 * Opens the console. Whatever the test does then, it fails if the page throws, opens a dialog, breaks its
 * policy or asks for anything of another origin.
 * @param {TestContext} t
 * @param {Server} server
 * @param {string} [name] of a page
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function open(t, { origin }, name = "", options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(patience);
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("dialog", (dialog) => (faults.push(`a dialog: ${dialog.message()}`), dialog.dismiss()));
  // The browser reports a breach of the policy as an error. It reports a server that is down so too.
  page.on(
    "console",
    (line) => line.type() === "error" && !/net::ERR_|status of 503/.test(line.text()) && faults.push(line.text()),
  );
  context.on("request", (request) => new URL(request.url()).origin !== origin && faults.push(`a request for ${request.url()}`));
  t.after(() => context.close());
  checks.set(t, [...(checks.get(t) ?? []), faults]);
  await page.goto(`${origin}/#${name}`);
  return page;
}

/** @type {Map<TestContext, string[][]>} The faults of each test's pages. */
const checks = new Map();
after(() =>
  assert.deepEqual(
    [...checks].flatMap(([t, faults]) => faults.flat().map((fault) => `${t.name}: ${fault}`)),
    [],
  ),
);

/**
 * Repeats a check until it passes.
 * @param {() => Promise<unknown>} check
 */
export async function eventually(check) {
  for (const deadline = Date.now() + patience; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/**
 * Waits until an element's text matches, or until there are elements with just these texts.
 * @param {Locator} locator
 * @param {RegExp | string[]} want
 */
export function expectText(locator, want) {
  return eventually(async () => {
    const texts = await locator.allTextContents();
    if (want instanceof RegExp) assert.match(texts.join("\n"), want);
    else assert.deepEqual(texts, want);
  });
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function visit(page, name) {
  await page.getByRole("link", { name, exact: true }).click();
  await page.getByRole("heading", { name, level: 1 }).waitFor();
}

/**
 * Has the page read a query in the place of a system view, to show it what a test cannot bring about at will.
 * @param {Page} page
 * @param {string} view
 * @param {string} query
 */
export function substitute(page, view, query) {
  return page.route("**/api/sql", (route) => {
    const body = route.request().postDataJSON();
    return route.continue({ postData: { ...body, sql: body.sql.replace(view, `(${query}) AS substitute`) } });
  });
}

/**
 * Saves a picture if WEIR_TEST_SCREENSHOTS names a directory.
 * @param {Page} page
 * @param {string} name
 */
export async function screenshot(page, name) {
  const dir = process.env.WEIR_TEST_SCREENSHOTS;
  if (dir) await page.screenshot({ path: join(dir, `${name}.png`) });
}

// The client of the server's two routes, which docs/console.md describes.

/** @typedef {string | null | {start: string, bytes: number}} Value Of a very long one only the start is sent. */
/** @typedef {{name: string, type: string}} Column */
/** @typedef {{tag: string, truncated: boolean, seconds: number}} Outcome */
/** @typedef {{warning: boolean, message: string, hint?: string}} Notice */
/** @typedef {{code?: string, message: string, detail?: string, hint?: string, context?: string, position?: number}} Report */
/** @typedef {{columns?: Column[], row?: Value[], done?: Outcome, notice?: Notice, error?: Report}} Line */
/** @typedef {Record<string, string | null>} Row */

/** A failure that the server reported, or with no code, a failure to reach it. */
export class Failure extends Error {
  /** @param {Report} report */
  constructor(report) {
    super(report.message);
    this.report = report;
  }
}

/**
 * Posts a request, and passes on each line of the answer as it arrives. An error line is thrown, as a Failure.
 * @param {"sql" | "changes"} route
 * @param {object} request
 * @param {AbortSignal | undefined} signal cancels the statement.
 * @param {(line: Line) => void} take
 */
export async function post(route, request, signal, take) {
  /** @returns {never} */
  const lost = () => {
    signal?.throwIfAborted();
    throw new Failure({ message: "The server does not answer" });
  };
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request), signal };
  const response = await fetch(new URL(`api/${route}`, location.href), options).catch(lost);
  if (response.headers.get("Content-Type") !== "application/x-ndjson" || !response.body) {
    const detail = (await response.text().catch(lost)).slice(0, 500);
    throw new Failure({ message: `The request was refused with status ${response.status}`, detail });
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { done, value } = await reader.read().catch(lost);
    signal?.throwIfAborted();
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    for (const text of lines.filter(Boolean)) {
      /** @type {Line} */
      const line = JSON.parse(text);
      if (line.error) throw new Failure(line.error);
      take(line);
    }
  }
}

/**
 * Runs the console's own queries, and returns the rows of each by their columns' names.
 * @param {string} sql
 * @param {AbortSignal} [signal]
 * @param {(string | null)[]} [params]
 */
export async function query(sql, signal, params = []) {
  /** @type {Row[][]} */
  const results = [];
  /** @type {Column[]} */
  let names = [];
  await post("sql", { sql, params, max_rows: 100000 }, signal, ({ columns, row }) => {
    if (columns) {
      names = columns;
      results.push([]);
    }
    if (row) results.at(-1)?.push(Object.fromEntries(names.map(({ name }, i) => [name, textOf(row[i])])));
  });
  return results;
}

/** @param {Value} value */
export function textOf(value) {
  return value === null || typeof value === "string" ? value : `${value.start}…`;
}

/** @param {string | null | undefined} text */
export function numberOf(text) {
  return text === null || text === undefined ? null : Number(text);
}

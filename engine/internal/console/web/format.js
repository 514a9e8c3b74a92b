// Quantities as people read them. Each function gives a dash for what is not known.

const unknown = "–";
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @typedef {(value: number | null) => string} Format */

/** @type {Format} */
export const count = (n) => (n === null ? unknown : compact.format(n));

/** @type {Format} */
export const rate = (n) => (n === null ? unknown : `${count(n < 10 ? Math.round(n * 10) / 10 : Math.round(n))}/s`);

/** @type {Format} */
export const percent = (share) => (share === null ? unknown : `${Math.round(share * 100)}%`);

/** @type {Format} */
export function bytes(n) {
  if (n === null) return unknown;
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; n >= 999.5 && unit < units.length - 1; unit++) n /= 1024;
  return `${rounded.format(n)} ${units[unit]}`;
}

/** @type {Format} */
export function duration(seconds) {
  if (seconds === null) return unknown;
  if (seconds < 0.9995) return `${seconds < 0.01 ? Math.round(seconds * 10000) / 10 : Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${rounded.format(seconds)} s`;
  if (seconds < 7200) return `${rounded.format(seconds / 60)} min`;
  return seconds < 172800 ? `${rounded.format(seconds / 3600)} h` : `${rounded.format(seconds / 86400)} d`;
}

/**
 * Gives an instant in the browser's time zone.
 * @param {number | null} seconds since 1970
 */
export function instant(seconds) {
  // Swedish dates are ISO 8601's.
  return seconds === null ? unknown : new Date(seconds * 1000).toLocaleString("sv");
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function plural(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * Gives the text that a bytea holds. In one that is not printable UTF-8, all but ASCII is escaped.
 * @param {string} hex as SQL prints it
 */
export function decodeBytes(hex) {
  const raw = Uint8Array.from(hex.slice(2).match(/../g) ?? [], (pair) => parseInt(pair, 16));
  // Streaming leaves out a last character that was cut in two.
  const text = new TextDecoder().decode(raw, { stream: true });
  if (!/\uFFFD|[^\P{Cc}\t\r\n]/u.test(text)) return text;
  return Array.from(raw, (b) => (b >= 32 && b < 127 ? String.fromCharCode(b) : `\\x${b.toString(16).padStart(2, "0")}`)).join("");
}

// A chart of some series over time. Its legend is made of buttons, which hide a series, and has the
// values under the pointer, or else the latest.

import { greatest } from "../data/flow.js";
import { fill, h, refresh } from "../dom.js";
import { empty } from "./states.js";

/** @import Plot from "uplot" */
/** @import { Format } from "../format.js" */
/** @typedef {{key: string, name: string, values: (number | null)[], limit?: boolean}} Series A limit is a dashed line. */

/** As many as the style sheet has colours. More could not be told apart. */
const maxSeries = 8;
const height = 190;
const binarySteps = Array.from({ length: 48 }, (_, i) => 2 ** i);
const wholeSteps = Array.from({ length: 45 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));

export class Chart {
  #canvas = h("div", { class: "plot", role: "img" });
  #legend = h("div", { class: "legend" });
  #note = h("div");
  element = h("div", { class: "chart" }, this.#canvas, this.#legend, this.#note);
  #options;
  /** @type {Plot | undefined} */
  #plot;
  /** @type {Series[]} */
  #series = [];
  /** @type {Map<string, number>} A series keeps its colour for as long as it is drawn. */
  #colours = new Map();
  /** @type {Set<string>} */
  #hidden = new Set();
  /** @type {[number, number]} */
  #span = [0, 1];

  /**
   * @param {object} options
   * @param {string} options.name
   * @param {Format} options.format
   * @param {number} options.least is the lowest that the top of the scale may be, so that noise looks flat.
   * @param {"binary" | "whole"} [options.steps]
   * @param {string} options.absent says when there will be something to draw.
   */
  constructor(options) {
    this.#options = options;
    const repaint = () => this.#plot?.redraw(false);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
    new MutationObserver(repaint).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    this.#canvas.ariaLabel = `${options.name} over time`;
    new ResizeObserver(
      ([{ contentRect }]) => contentRect.width && this.#plot?.setSize({ width: contentRect.width, height }),
    ).observe(this.#canvas);
  }

  /**
   * Draws the series that reach highest.
   * @param {number[]} times
   * @param {Series[]} all
   * @param {number} seconds that the axis spans
   */
  update(times, all, seconds) {
    const peaks = all
      .map((series) => ({ series, peak: greatest(series.values, (value) => value) }))
      .filter(({ peak }) => peak !== null);
    const top = new Set(
      peaks
        .sort((a, b) => Number(b.peak) - Number(a.peak))
        .slice(0, maxSeries)
        .map(({ series }) => series),
    );
    const series = all.filter((one) => top.has(one));
    const same = series.length === this.#series.length && series.every(({ key }, i) => key === this.#series[i].key);
    const end = times.at(-1) ?? 0;
    [this.#series, this.#span] = [series, [end - seconds, end]];
    this.#canvas.hidden = series.length === 0;
    if (!same) this.#rebuild();
    this.#plot?.setData([times, ...series.map(({ values }) => values)]);
    this.#showValues();
    const omitted = peaks.length > maxSeries && h("small", {}, `The highest ${maxSeries} of ${peaks.length}`);
    refresh(this.#note, series.length === 0 ? empty("Nothing to draw", this.#options.absent) : omitted);
  }

  #rebuild() {
    for (const key of this.#colours.keys()) if (!this.#series.some((series) => series.key === key)) this.#colours.delete(key);
    for (const { key } of this.#series.filter(({ key, limit }) => !limit && !this.#colours.has(key))) {
      const taken = new Set(this.#colours.values());
      this.#colours.set(key, [...Array(maxSeries).keys()].find((colour) => !taken.has(colour)) ?? 0);
    }
    fill(this.#legend, ...this.#series.map((series, i) => this.#entry(series, i)));
    this.#plot?.destroy();
    this.#plot = this.#series.length > 0 ? new uPlot(this.#configuration(), undefined, this.#canvas) : undefined;
  }

  /**
   * @param {Series} series
   * @param {number} index
   */
  #entry({ key, name }, index) {
    const swatch = h("i");
    swatch.style.color = `var(--series-${this.#colours.get(key) ?? "limit"})`;
    const entry = h(
      "button",
      { type: "button", "aria-pressed": String(!this.#hidden.has(key)), title: name },
      swatch,
      h("span", {}, name),
      h("b"),
    );
    entry.addEventListener("click", () => {
      const show = this.#hidden.delete(key);
      if (!show) this.#hidden.add(key);
      entry.ariaPressed = String(show);
      this.#plot?.setSeries(index + 1, { show });
    });
    return entry;
  }

  /** @returns {Plot.Options} */
  #configuration() {
    const { format, least, steps } = this.#options;
    // A canvas cannot read the theme, so each drawing asks an element that has the colour.
    const colourOf = (/** @type {Element | null} */ element) => () => getComputedStyle(element ?? this.element).color;
    const axis = { stroke: colourOf(this.#canvas), font: "11px system-ui, sans-serif", ticks: { show: false } };
    const swatches = this.#legend.querySelectorAll("i");
    return {
      width: this.#canvas.clientWidth,
      height,
      padding: [10, 12, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { size: 6 } },
      hooks: { setCursor: [() => this.#showValues()] },
      scales: { x: { range: () => this.#span }, y: { range: (_plot, _min, max) => [0, Math.max(max ?? 0, least) * 1.05] } },
      axes: [
        {
          ...axis,
          size: 26,
          space: 80,
          grid: { show: false },
          values: (_, ticks) => ticks.map((t) => new Date(t * 1000).toLocaleTimeString("sv")),
        },
        {
          ...axis,
          size: 64,
          grid: { stroke: "#8882", width: 1 },
          values: (_, ticks) => ticks.map(format),
          ...(steps && { incrs: steps === "binary" ? binarySteps : wholeSteps }),
        },
      ],
      series: [
        {},
        ...this.#series.map(({ key, limit }, i) => ({
          stroke: colourOf(swatches[i]),
          width: 1.75,
          dash: limit ? [6, 4] : [],
          points: { show: false },
          show: !this.#hidden.has(key),
        })),
      ],
    };
  }

  #showValues() {
    const at = this.#plot?.cursor.idx ?? -1;
    this.#legend
      .querySelectorAll("b")
      .forEach((value, i) => refresh(value, this.#options.format(this.#series[i].values.at(at) ?? null)));
  }
}

// The drawing of the dataflow. Relations are buttons, so the keyboard reaches them, over curves for the edges.
// It is laid out again only when they change.

import { label } from "../data/names.js";
import { fill, h, refresh, svg } from "../dom.js";
import { count, duration, percent, rate } from "../format.js";
import { badge, bar, toneOf } from "./states.js";
import { Viewport } from "./viewport.js";

/** @import { Edge, Relation } from "../data/flow.js" */
/** @typedef {{x: number, y: number}} Point */

const box = { width: 184, height: 88 };
/** A larger graph is laid out from the top, since the middle of it, where its sources would be, is out of sight. */
const manyRelations = 12;
/** Below this share of an actor's time, waiting is the ordinary traffic of batches. */
const notableBackpressure = 0.1;

/** @param {number} backpressure */
function pressureTone(backpressure) {
  return backpressure >= 0.5 ? "bad" : backpressure >= notableBackpressure ? "warning" : "plain";
}

export class Graph {
  #viewport = new Viewport();
  #shape = "";
  /** @type {Map<string, HTMLElement>} */
  #nodes = new Map();
  /** @type {Map<string, {line: SVGGElement, caption: HTMLElement}>} */
  #edges = new Map();
  #choose;
  element = this.#viewport.element;
  controls = this.#viewport.controls;

  /** @param {(key: string) => void} choose hears of a click on a relation. */
  constructor(choose) {
    this.#choose = choose;
  }

  /**
   * @param {Relation[]} relations
   * @param {Edge[]} edges
   * @param {string | undefined} chosen
   */
  update(relations, edges, chosen) {
    const shape = [...relations, ...edges].map(({ key }) => key).join("\n");
    if (shape !== this.#shape) this.#layOut(relations, edges);
    this.#shape = shape;
    for (const relation of relations) {
      const node = /** @type {HTMLElement} */ (this.#nodes.get(relation.key));
      node.className = `node ${toneOf(relation.facts.state)}`;
      node.dataset.kind = relation.kind;
      node.title = [label(relation), relation.facts.verdict].filter(Boolean).join("\n");
      node.ariaPressed = String(relation.key === chosen);
      refresh(node, ...describe(relation));
    }
    for (const edge of edges) {
      const { line, caption } = /** @type {{line: SVGGElement, caption: HTMLElement}} */ (this.#edges.get(edge.key));
      const tone = pressureTone(edge.backpressure);
      line.setAttribute("class", `edge ${tone} ${edge.rate ? "flowing" : ""}`);
      line.style.strokeWidth = `${1.5 + Math.round(Math.log10(1 + (edge.rate ?? 0))) / 3}px`;
      caption.hidden = edge.rate === null && tone === "plain";
      caption.className = `caption ${tone}`;
      refresh(caption, rate(edge.rate), tone !== "plain" && h("b", {}, `${percent(edge.backpressure)} blocked`));
    }
  }

  /**
   * @param {Relation[]} relations
   * @param {Edge[]} edges
   */
  #layOut(relations, edges) {
    // dagre keeps its nodes in plain objects, so it is given numbers and not users' names.
    const ids = new Map(relations.map(({ key }, i) => [key, `n${i}`]));
    const id = (/** @type {string} */ key) => ids.get(key) ?? "";
    const layout = new dagre.graphlib.Graph();
    const align = relations.length > manyRelations ? "UL" : undefined;
    layout.setGraph({ rankdir: "LR", align, nodesep: 24, ranksep: 44, edgesep: 16, marginx: 24, marginy: 24 });
    for (const { key } of relations) layout.setNode(id(key), { ...box });
    for (const { from, to } of edges) layout.setEdge(id(from), id(to), { width: 64, height: 28, labelpos: "c" });
    dagre.layout(layout, { useDynamic: false });

    const focused = document.activeElement;
    const place = (/** @type {string} */ key) => /** @type {Point} */ (layout.node(id(key)));
    const inOrder = relations.map(({ key }) => key).sort((a, b) => place(a).x - place(b).x || place(a).y - place(b).y);
    this.#nodes = new Map(inOrder.map((key) => [key, centre(this.#nodes.get(key) ?? this.#makeNode(key), place(key))]));
    const routes = edges.map((edge) => {
      const { x = 0, y = 0, points = [] } = layout.edge(id(edge.from), id(edge.to));
      return { ...edge, middle: { x, y }, through: points.slice(1, -1) };
    });
    this.#edges = new Map();
    // The edges into one relation arrive side by side, in the order from which they come.
    for (const inputs of Map.groupBy(routes, ({ to }) => to).values()) {
      inputs.sort((a, b) => (a.through.at(-1)?.y ?? 0) - (b.through.at(-1)?.y ?? 0));
      const spacing = Math.min(14, (box.height - 20) / inputs.length);
      inputs.forEach(({ key, from, to, middle, through }, i) => {
        const end = { x: place(to).x, y: place(to).y + (i - (inputs.length - 1) / 2) * spacing };
        this.#edges.set(key, { line: drawEdge(place(from), through, end), caption: centre(h("span"), middle) });
      });
    }
    const { width = 0, height = 0 } = layout.graph();
    const drawn = [...this.#edges.values()];
    const lines = svg("svg", { width: `${width}`, height: `${height}`, "aria-hidden": "true" }, ...drawn.map(({ line }) => line));
    fill(this.#viewport.content, lines, ...drawn.map(({ caption }) => caption), ...this.#nodes.values());
    this.#viewport.resize(width, height);
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  }

  /** @param {string} key */
  #makeNode(key) {
    const node = h("button", { type: "button" });
    Object.assign(node.style, { width: `${box.width}px`, height: `${box.height}px` });
    node.addEventListener("click", () => {
      this.#choose(key);
      node.scrollIntoView({ block: "nearest", inline: "nearest" }); // the details may have taken its room
    });
    return node;
  }
}

/** @param {Relation} relation */
function describe(relation) {
  const { kind, facts, lag, freshness, busy } = relation;
  const unusual = facts.state && facts.state !== "running" && facts.state !== "idle";
  const letters = Number(facts.dead_letters);
  const refused = letters > 0 && h("span", { class: "badge warning" }, `${count(letters)} refused`);
  const behind = lag ? `lag ${count(lag)}` : freshness !== null && `${duration(freshness)} old`;
  return [
    h("span", { class: "kind" }, h("span", {}, kind), unusual ? badge(facts.state) : refused),
    h("strong", {}, label(relation)),
    h("span", { class: "figures" }, h("b", {}, rate(relation.rate)), h("span", {}, behind)),
    busy !== null && h("span", { class: "load" }, bar(busy, busy >= 0.8 ? "warning" : "plain"), `${percent(busy)} busy`),
  ];
}

/**
 * @param {HTMLElement} element
 * @param {Point} at
 */
function centre(element, { x, y }) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px` });
  return element;
}

/**
 * Draws a curve that is level at each of its points, and an arrowhead. On a cycle an edge runs leftwards.
 * @param {Point} from
 * @param {Point[]} through
 * @param {Point} to
 */
function drawEdge(from, through, to) {
  const way = to.x >= from.x ? 1 : -1;
  const tip = to.x - (way * box.width) / 2;
  const points = [{ x: from.x + (way * box.width) / 2, y: from.y }, ...through, { x: tip - way * 7, y: to.y }];
  const steps = points
    .slice(1)
    .map(({ x, y }, i) => `C${(points[i].x + x) / 2} ${points[i].y} ${(points[i].x + x) / 2} ${y} ${x} ${y}`);
  const curve = svg("path", { class: "curve", d: `M${points[0].x} ${points[0].y}${steps.join("")}` });
  return svg("g", {}, curve, svg("path", { class: "head", d: `M${tip} ${to.y}l${-way * 8} -4.5v9z` }));
}

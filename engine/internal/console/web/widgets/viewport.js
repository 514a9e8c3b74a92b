// A window on a drawing. It scrolls natively, so keys, wheels, touch and focus all move it as they should.

import { button, h } from "../dom.js";

const step = 1.25;
/** Fitting stops here, where names can still be read. Zooming out by hand goes further. */
const leastFit = 0.6;

export class Viewport {
  content = h("div", { class: "drawing" });
  #extent = h("div", { class: "extent" }, this.content);
  element = h("div", { class: "viewport", tabindex: "0", role: "group", "aria-label": "Dataflow graph" }, this.#extent);
  controls = h(
    "div",
    { class: "joined" },
    button("−", () => this.#zoom(this.#scale / step), { "aria-label": "Zoom out" }),
    button("Fit", () => this.#zoom(undefined)),
    button("+", () => this.#zoom(this.#scale * step), { "aria-label": "Zoom in" }),
  );
  #size = { width: 1, height: 1 };
  #scale = 1;
  /** @type {number | undefined} Without a scale of the user's choice, the drawing fits the width. */
  #chosen;

  constructor() {
    const { element } = this;
    // A change of size within the observer's own call would count as a loop.
    new ResizeObserver(() => requestAnimationFrame(() => this.#zoom(this.#chosen))).observe(element);
    element.addEventListener("pointerdown", ({ pointerType, pointerId, target, offsetX, offsetY }) => {
      const onScrollbar = target === element && (offsetX > element.clientWidth || offsetY > element.clientHeight);
      const onButton = target instanceof Element && target.closest("button");
      if (pointerType === "mouse" && !onButton && !onScrollbar) element.setPointerCapture(pointerId);
    });
    element.addEventListener("pointermove", ({ pointerType, pointerId, movementX, movementY }) => {
      if (pointerType === "mouse" && element.hasPointerCapture(pointerId)) element.scrollBy(-movementX, -movementY);
    });
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    this.#size = { width, height };
    this.#zoom(this.#chosen);
  }

  /** @param {number | undefined} chosen */
  #zoom(chosen) {
    const { width, height } = this.#size;
    const fitting = Math.max(Math.min(this.element.clientWidth / width, 1), leastFit);
    this.#chosen = chosen && Math.min(Math.max(chosen, 0.1), 2);
    this.#scale = this.#chosen ?? fitting;
    this.content.style.scale = `${this.#scale}`;
    Object.assign(this.#extent.style, {
      width: `${Math.floor(width * this.#scale)}px`,
      height: `${Math.floor(height * this.#scale)}px`,
    });
  }
}

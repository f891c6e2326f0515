// What the colours mean, gathered from the drawings that are shown.

import { el, fill } from "../shared/dom.js";
import { roleColour, swatch } from "../shared/figures.js";
import { rgb } from "../shared/format.js";
import { arrangementsOf } from "./arrangements.js";

export class Legend {
  constructor() {
    this.node = el("p", { class: "legend" });
    this.colours = new Map(); // by name
    this.hasDashes = false;
  }

  /** The colours of outcomes. */
  add(drawing) {
    for (const [role, meaning] of Object.entries(drawing.legend))
      this.colours.set(meaning, roleColour(role));
    this.hasDashes ||= arrangementsOf(drawing.panels).some(
      ({ scenes: [scene] }) => scene.hasBothSides && scene.outlines.length > 0,
    );
    this.show();
  }

  addClasses(drawing) {
    for (const [name, colour] of drawing.class_key) this.colours.set(name, rgb(colour));
    this.show();
  }

  show() {
    fill(
      this.node,
      [...this.colours].map(([name, colour]) =>
        el("span", {}, swatch(colour), el("bdi", {}, name)),
      ),
      this.hasDashes && [
        el("span", {}, el("i", { class: "stroke dashed" }), "truth"),
        el("span", {}, el("i", { class: "stroke" }), "prediction"),
      ],
    );
  }
}

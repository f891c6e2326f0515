// What the colours mean, gathered from the drawings that are shown.

import { el, fill } from "../shared/dom.js";
import { roleColour, swatch } from "../shared/figures.js";
import { rgb } from "../shared/format.js";
import { arrangementsOf } from "./arrangements.js";

export class Legend {
  constructor() {
    this.node = el("p", { class: "legend" });
    this.meanings = new Map();
    this.hasDashes = false;
  }

  add(drawing) {
    for (const [role, meaning] of Object.entries(drawing.legend)) this.meanings.set(role, meaning);
    this.hasDashes ||= arrangementsOf(drawing.panels).some(
      ({ scenes: [scene] }) => scene.hasBothSides && scene.outlines.length > 0,
    );
    fill(
      this.node,
      [...this.meanings].map(([role, meaning]) =>
        el("span", {}, swatch(roleColour(role)), meaning),
      ),
      this.hasDashes && [
        el("span", {}, el("i", { class: "stroke dashed" }), "truth"),
        el("span", {}, el("i", { class: "stroke" }), "prediction"),
      ],
    );
  }
}

/** The colours of the classes in some drawings. */
export function classKey(drawings) {
  const colours = new Map(drawings.flatMap((drawing) => drawing.class_key));
  const entries = [...colours].map(([name, colour]) =>
    el("span", {}, swatch(rgb(colour)), el("bdi", {}, name)),
  );
  return entries.length > 0 && el("p", { class: "legend" }, entries);
}

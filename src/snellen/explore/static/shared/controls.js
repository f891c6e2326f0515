// Controls that several parts of the page use.

import { el } from "./dom.js";

export function button(label, title, onclick, attributes = {}) {
  return el("button", { type: "button", title, "data-key": label, onclick, ...attributes }, label);
}

/** A button that shows a symbol, and so needs a name for screen readers. */
export function iconButton(symbol, title, onclick) {
  return button(symbol, title, onclick, { class: "icon", "aria-label": title });
}

/** One of a few choices, each a `{value, label}`. */
export function segments(name, choices, chosen, choose) {
  const buttons = choices.map(({ value, label }) =>
    button(label, null, () => choose(value), { "aria-pressed": value === chosen }),
  );
  return el("div", { class: "segments", role: "group", "aria-label": name }, buttons);
}

export function dropdown(name, choices, chosen, choose) {
  const options = choices.map(({ value, label }) =>
    el("option", { value, selected: value === chosen ? "" : null }, label),
  );
  const onchange = (event) => choose(event.target.value);
  const select = el("select", { "data-key": name, "aria-label": name, onchange }, options);
  return el("label", { class: "field" }, el("span", {}, name), select);
}

/** `choose` gets a number, or null when the field is emptied. */
export function numberField(name, placeholder, choose) {
  const onchange = ({ target }) => choose(target.value === "" ? null : target.valueAsNumber);
  return el("input", { type: "number", step: "any", "aria-label": name, placeholder, onchange });
}

/** A slider, and a field for the exact value. */
export class Slider {
  constructor(name, choose) {
    const oninput = ({ target }) => choose(target.valueAsNumber);
    this.range = el("input", { type: "range", "aria-label": name, oninput });
    this.field = numberField(`${name}, exactly`, "", choose);
    this.node = el("div", { class: "slider" }, this.range, this.field);
  }

  show(value, [min, max], step) {
    Object.assign(this.range, { min, max, step, value });
    this.field.value = value;
  }
}

/** A round step that cuts a range into a hundred or more. */
export function stepOf([low, high]) {
  return high > low ? Number(`1e${Math.floor(Math.log10((high - low) / 100))}`) : 1;
}

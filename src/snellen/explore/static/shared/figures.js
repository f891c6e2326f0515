// The numbers and words that describe one sample or one error.

import { el } from "./dom.js";

/** From `{name: text}`. */
export function figureList(figures) {
  const pairs = Object.entries(figures).map(([name, text]) =>
    el("span", {}, el("span", { class: "faint" }, name), " ", el("bdi", {}, text)),
  );
  return el("p", { class: "figures" }, pairs);
}

/** How a sample differs from the other run's. */
export function changeTag(change) {
  return (
    change && el("span", { class: `tag ${change.verdict}`, title: change.verdict }, change.text)
  );
}

export function swatch(colour) {
  return el("i", { class: "swatch", "--colour": colour });
}

export function roleColour(role) {
  return `var(--${role})`;
}

export function caseTag(found) {
  return el("span", { class: "tag" }, swatch(roleColour(found.role)), found.kind);
}

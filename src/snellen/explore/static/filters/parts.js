// What the sidebar's sections are made of.

import { el } from "../shared/dom.js";

export function section(title, aside, ...children) {
  return el(
    "section",
    {},
    el("header", {}, el("h2", {}, title), el("span", { class: "faint" }, aside)),
    children,
  );
}

/** A row that turns a filter on and off, over a bar whose length is `share`. */
export function filterRow({ key, isChosen, share, title, onclick, style = "" }, ...children) {
  const attributes = { type: "button", class: `row ${style}`, "data-key": key, title, onclick };
  return el("button", { ...attributes, "aria-pressed": isChosen, "--share": share || 0 }, children);
}

// One sample's cases, the errors first. A click singles one out.

import { el } from "../shared/dom.js";
import { caseTag, figureList } from "../shared/figures.js";
import { whole } from "../shared/format.js";

const keyText = JSON.stringify;

/** `chosen` is a case's key, and `choose` gets one, or null. */
export function caseList({ cases, left_out: leftOut }, chosen, choose) {
  const isChosen = (found) => keyText(found.key) === keyText(chosen);
  const rows = cases.map((found) =>
    el(
      "button",
      {
        type: "button",
        class: "case",
        "data-key": keyText(found.key),
        "aria-pressed": isChosen(found),
        onclick: () => choose(isChosen(found) ? null : found.key),
      },
      el(
        "span",
        { class: "title" },
        el("bdi", { title: found.title }, found.title),
        caseTag(found),
      ),
      figureList(found.figures),
    ),
  );
  return [
    rows,
    leftOut > 0 &&
      el("p", { class: "faint" }, `${whole(leftOut)} more are not listed here. The CSV has them.`),
  ];
}

// The filters that are on, each as a button that turns it off.

import * as address from "../shared/address.js";
import { button } from "../shared/controls.js";
import { el } from "../shared/dom.js";
import { SLICE, activeFilters, clearFilters } from "../shared/state.js";

const TITLES = { min_score: "score from", max_score: "score up to", kind: "outcome" };

export function filterChips() {
  const chips = activeFilters().map(([name, value]) =>
    el(
      "button",
      {
        type: "button",
        class: "chip",
        title: "Remove this filter",
        onclick: () => address.change({ [name]: null }),
      },
      el("span", { class: "faint" }, TITLES[name] ?? name.replace(SLICE, "")),
      el("bdi", {}, value),
      "×",
    ),
  );
  return [chips, chips.length > 1 && button("Clear all", null, clearFilters, { class: "link" })];
}

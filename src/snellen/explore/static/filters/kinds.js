// Outcomes, with the kinds of error under each.

import * as address from "../shared/address.js";
import { el, fill } from "../shared/dom.js";
import { roleColour, swatch } from "../shared/figures.js";
import { compact, whole } from "../shared/format.js";
import { filterRow, section } from "./parts.js";

export class KindFilter {
  constructor(cases) {
    this.meanings = cases.meanings;
    this.list = el("div", { id: "kinds" });
    this.node = section("Outcome", cases.scope, this.list);
  }

  showCounts({ outcomes }) {
    const rows = outcomes.map((outcome) => [
      kindRow(outcome, 0, "outcome", swatch(roleColour(outcome.role))),
      isUnfolded(outcome) &&
        outcome.kinds.map((kind) =>
          kindRow(
            { ...kind, title: this.meanings[kind.label] },
            kind.count / outcome.count,
            "kind",
          ),
        ),
    ]);
    fill(this.list, rows);
  }
}

/** The kinds of suspect labels take room only while they are looked at. */
function isUnfolded({ value }) {
  return value !== "suspect" || address.get("kind")?.startsWith(value);
}

function kindRow({ value, label, title, count }, share, style, mark = null) {
  const onclick = () => address.toggle("kind", value);
  return filterRow(
    { key: value, isChosen: address.get("kind") === value, share, title, onclick, style },
    mark,
    el("span", { class: "name" }, label),
    el("span", { class: "count", title: whole(count) }, compact(count)),
  );
}

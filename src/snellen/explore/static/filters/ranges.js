// Keep the cases of some scores, or of one size.

import * as address from "../shared/address.js";
import { dropdown, numberField } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { section } from "./parts.js";

const ENDS = { min_score: "Lowest score", max_score: "Highest score" };

export class RangeFilters {
  constructor(cases) {
    this.sizes = cases.sizes;
    this.size = el("div");
    this.ends = Object.entries(ENDS).map(([name, title]) =>
      numberField(title, "any", (value) => address.change({ [name]: value })),
    );
    const [low, high] = this.ends;
    const scores = el("div", { class: "field" }, el("span", {}, "Score"), low, "to", high);
    this.node = section("Only", "", cases.score_range && scores, this.size);
  }

  show() {
    Object.keys(ENDS).forEach((name, end) => {
      this.ends[end].value = address.getNumber(name) ?? "";
    });
    const choices = [{ value: "", label: "any" }, ...this.sizes];
    const choose = (size) => address.change({ size: size || null });
    fill(
      this.size,
      this.sizes.length > 0 && dropdown("Size", choices, address.get("size") ?? "", choose),
    );
  }
}

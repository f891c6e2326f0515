// The score from which predictions count, and the precision and recall that it gives.

import * as address from "../shared/address.js";
import { Slider, button, stepOf } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { section } from "./parts.js";

export class ThresholdFilter {
  constructor(cases) {
    this.cases = cases;
    this.slider = new Slider("Score threshold", (threshold) =>
      address.change({ threshold }, "threshold"),
    );
    this.rates = el("dl", { class: "rates" });
    const reset = () => address.change({ threshold: null });
    this.reset = button("best F1", "Each run at the threshold of its best F1", reset, {
      class: "link",
    });
    this.node = section("Score threshold", this.reset, this.slider.node, this.rates);
  }

  show() {
    const chosen = address.getNumber("threshold");
    const range = this.cases.score_range;
    this.slider.show(chosen ?? this.cases.threshold, range, stepOf(range));
    this.reset.disabled = chosen === null;
  }

  showCounts({ rates }) {
    const figures = Object.entries(rates).map(([name, text]) =>
      el("div", {}, el("dt", {}, name), el("dd", {}, text)),
    );
    fill(this.rates, figures);
  }
}

// The sidebar. It has only the sections that the run's data can fill.

import { button } from "../shared/controls.js";
import { fill } from "../shared/dom.js";
import { currentRun } from "../shared/state.js";
import { ClassFilter } from "./classes.js";
import { KindFilter } from "./kinds.js";
import { RangeFilters } from "./ranges.js";
import { SliceFilters } from "./slices.js";
import { ThresholdFilter } from "./threshold.js";

export class Filters {
  constructor(node) {
    this.node = node;
    this.run = null;
    this.sections = [];
  }

  /** Set the controls from the address. */
  show() {
    if (this.run !== currentRun()) this.build(currentRun());
    for (const section of this.sections) section.show?.();
  }

  showCounts(facets) {
    for (const section of this.sections) section.showCounts?.(facets);
  }

  build(run) {
    const { cases } = run;
    this.run = run;
    this.sections = [
      cases && cases.threshold !== null && new ThresholdFilter(cases),
      cases && new KindFilter(cases),
      cases?.classes.length > 1 && new ClassFilter(run),
      (cases?.score_range || cases?.sizes.length > 0) && new RangeFilters(cases),
      run.slices.length > 0 && new SliceFilters(run.slices),
    ].filter(Boolean);
    const close = () => document.body.classList.remove("shows-filters");
    const done = button("Show the results", null, close, { class: "narrow-only done" });
    fill(
      this.node,
      this.sections.map((section) => section.node),
      done,
    );
    document.body.classList.toggle("has-filters", this.sections.length > 0);
  }
}

// The classes, each with its metric and its count of errors.

import * as address from "../shared/address.js";
import { button } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { changeTag } from "../shared/figures.js";
import { capitalised, compact, plural, whole } from "../shared/format.js";
import { listsErrors, otherRun } from "../shared/state.js";
import { filterRow, section } from "./parts.js";

const MOST_ROWS = 100;
const SEARCHED_FROM = 12; // classes

export class ClassFilter {
  constructor(run) {
    this.run = run;
    this.counts = [];
    this.order = run.class_metric ? "metric" : "errors";
    this.head = el("div", { class: "row head" });
    this.list = el("div", { id: "classes" });
    const name = `Find a ${run.class_noun}`;
    this.search = el("input", {
      type: "search",
      placeholder: name,
      "aria-label": name,
      oninput: () => this.showRows(),
    });
    const isLong = run.cases.classes.length >= SEARCHED_FROM;
    this.node = section(
      capitalised(plural(run.class_noun)),
      "",
      isLong && this.search,
      this.head,
      this.list,
    );
  }

  showCounts({ classes }) {
    this.counts = classes;
    this.showRows();
  }

  showRows() {
    const wanted = this.search.value.toLowerCase();
    const orders = {
      name: (a, b) => a.name.localeCompare(b.name, "en", { numeric: true }),
      metric: (a, b) => a.score.place - b.score.place,
      errors: (a, b) => b.count - a.count,
    };
    const scores = this.run.cases.class_scores[(otherRun() ?? this.run).number];
    const found = this.run.cases.classes
      .map((each, number) => ({ ...each, score: scores[number], count: this.counts[number] ?? 0 }))
      .filter((each) => each.occurs && each.name.toLowerCase().includes(wanted))
      .sort(orders[this.order]);
    const most = found.reduce((largest, each) => Math.max(largest, each.count), 0);
    const metricTitle = otherRun() ? `${this.run.class_metric} change` : this.run.class_metric;
    const rest = found.length - MOST_ROWS;
    fill(
      this.head,
      this.heading("name", "name", "name"),
      this.run.class_metric && this.heading("metric", metricTitle, "count"),
      this.heading("errors", listsErrors() ? "errors" : "chosen", "count"),
    );
    fill(
      this.list,
      found.slice(0, MOST_ROWS).map((each) => this.row(each, most)),
      rest > 0 && el("p", { class: "faint" }, `${whole(rest)} more. Type a name to find one.`),
    );
  }

  heading(order, label, style) {
    const choose = () => {
      this.order = order;
      this.showRows();
    };
    return button(label, `Sort by ${label}`, choose, {
      class: `link ${style}`,
      "aria-pressed": order === this.order,
    });
  }

  row({ name, score, count }, most) {
    const onclick = () => address.toggle("class", name);
    return filterRow(
      {
        key: name,
        isChosen: address.get("class") === name,
        share: count / most,
        title: name,
        onclick,
      },
      el("bdi", { class: "name" }, name),
      score && (score.verdict ? changeTag(score) : el("span", { class: "count" }, score.text)),
      el("span", { class: "count" }, compact(count)),
    );
  }
}

// True classes against predicted ones. A click on a cell lists its cases.

import * as address from "../shared/address.js";
import { ask } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { compact, counted, whole } from "../shared/format.js";
import { views } from "../shared/state.js";

const STRONG = 0.55; // the strength of colour from which a cell's text is white

export async function confusion(query) {
  const data = await ask("confusion", query);
  if (data.rows.length === 0)
    return el("div", { class: "empty" }, el("p", {}, "Nothing to count."));
  const about = [
    `Each cell counts ${data.unit}s. A stronger colour is a larger share of its row.`,
    data.left_out > 0 &&
      ` The least confused, ${counted(data.left_out, "class")}, are left out: choose one to see it.`,
  ];
  return el(
    "div",
    { class: "confusion" },
    el(
      "section",
      { class: "card" },
      el("h2", {}, "Confusion matrix"),
      el("p", { class: "faint" }, about),
      matrix(data),
    ),
    data.largest.length > 0 &&
      el("section", { class: "card" }, el("h2", {}, "Largest confusions"), largest(data.largest)),
  );
}

function showCases(truth, predicted) {
  const view = views().includes("errors") ? "errors" : "samples";
  address.change({ view, truth, predicted, class: null, kind: null, sort: null });
}

function matrix({ columns, rows, unit }) {
  const head = columns.map((name) => el("th", { scope: "col", title: name }, el("bdi", {}, name)));
  const body = rows.map((row) =>
    el(
      "tr",
      {},
      el("th", { scope: "row", title: row.name }, el("bdi", {}, row.name)),
      row.counts.map((count, place) =>
        el("td", {}, count > 0 && cell(row, columns[place], count, unit)),
      ),
    ),
  );
  const corner = el(
    "td",
    { class: "faint corner" },
    el("div", {}, "predicted →"),
    el("div", {}, "truth ↓"),
  );
  const table = el(
    "table",
    { class: "matrix", "--columns": columns.length },
    el("thead", {}, el("tr", {}, corner, head)),
    el("tbody", {}, body),
  );
  return el("div", { class: "scrolls" }, table);
}

function cell(row, predicted, count, unit) {
  const share = count / row.total;
  const strength = Math.sqrt(share); // so that a rare confusion still shows
  const title = `${row.name}, predicted as ${predicted}: ${counted(count, unit)}, ${(100 * share).toFixed(1)}% of the row`;
  const style = `${row.name === predicted ? "right" : "wrong"} ${strength > STRONG ? "strong" : ""}`;
  const onclick = () => showCases(row.name, predicted);
  return el(
    "button",
    { type: "button", class: style, title, "aria-label": title, "--strength": strength, onclick },
    compact(count),
  );
}

function largest(cells) {
  return cells.map(({ truth, predicted, count }) =>
    el(
      "button",
      {
        type: "button",
        class: "row",
        "--share": count / cells[0].count,
        onclick: () => showCases(truth, predicted),
      },
      el(
        "span",
        { class: "name" },
        el("bdi", {}, truth),
        el("span", { class: "faint" }, " as "),
        el("bdi", {}, predicted),
      ),
      el("span", { class: "count" }, whole(count)),
    ),
  );
}

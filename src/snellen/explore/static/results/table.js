// The listing as rows of figures.

import * as address from "../shared/address.js";
import { button } from "../shared/controls.js";
import { el } from "../shared/dom.js";
import { caseTag, changeTag } from "../shared/figures.js";
import { paged } from "./paging.js";

export async function table(listing, scroller) {
  const first = await listing.item(0);
  const { columns } = listing;
  const head = el(
    "tr",
    {},
    first.case ? [el("th", {}, "case"), el("th", {}, "outcome")] : el("th", {}, "id"),
    columns.map((name) => el("th", {}, heading(name, listing))),
    first.change && el("th", {}, "change"),
  );
  const row = (item) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, el("bdi", {}, item.case?.title ?? item.id)),
      item.case && el("td", {}, caseTag(item.case)),
      columns.map((name) => el("td", {}, el("bdi", {}, item.figures[name]))),
      item.change && el("td", {}, changeTag(item.change)),
    );
  const body = el("tbody");
  const marker = await paged(listing, scroller, body, row);
  return [el("table", { class: "listing" }, el("thead", {}, head), body), marker];
}

/** A column that the list can be sorted by sorts it on a click, and in reverse on a second. */
function heading(name, { sort, sorts }) {
  const [high, low] = [`high ${name}`, `low ${name}`];
  if (!sorts.some(({ value }) => value === high)) return el("bdi", {}, name);
  const arrow = { [high]: " ↓", [low]: " ↑" }[sort] ?? "";
  const choose = () => address.change({ sort: sort === high ? low : high });
  return button(name + arrow, `Sort by ${name}`, choose, {
    class: "link",
    "data-key": name,
    "aria-pressed": arrow !== "",
  });
}

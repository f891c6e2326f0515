// Above the results: the view, search, order and export, then what is listed.

import { filterChips } from "./filters/chips.js";
import * as address from "./shared/address.js";
import { apiAddress } from "./shared/api.js";
import { button, dropdown, segments } from "./shared/controls.js";
import { el, fill } from "./shared/dom.js";
import { capitalised, counted, plural, whole } from "./shared/format.js";
import {
  currentLayout,
  currentQuery,
  currentRun,
  currentView,
  listsErrors,
  overview,
  views,
} from "./shared/state.js";

const LAYOUTS = [
  { value: "grid", label: "Grid" },
  { value: "large", label: "Large" },
  { value: "table", label: "Table" },
];

export class Toolbar {
  constructor(node, status) {
    this.status = status;
    this.tabs = el("div");
    this.options = el("div", { class: "options" });
    this.search = el("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search ids and text",
      oninput: ({ target }) => address.change({ search: target.value || null }, "search"),
    });
    const toggleFilters = () => document.body.classList.toggle("shows-filters");
    fill(
      node,
      this.tabs,
      button("Filters", null, toggleFilters, { class: "narrow-only" }),
      this.search,
      this.options,
    );
  }

  show() {
    const choices = views().map((value) => ({
      value,
      label: capitalised(value === "samples" ? plural(overview.noun) : value),
    }));
    const choose = (view) => address.change({ view, sort: null });
    fill(this.tabs, segments("View", choices, currentView(), choose));
    this.search.hidden = currentView() === "charts";
    const text = address.get("search") ?? "";
    if (this.search.value !== text) this.search.value = text;
  }

  showListing(listing) {
    const isList = ["samples", "errors"].includes(currentView());
    fill(this.options, isList && this.listOptions(listing));
    const count = isList && el("strong", { role: "status" }, totalText(listing.total));
    const hint = el("span", { class: "faint" }, "The charts are of the whole run.");
    fill(
      this.status,
      count,
      currentView() === "charts" ? hint : filterChips(),
      isList && runHint(),
    );
  }

  listOptions(listing) {
    const exportLink = el(
      "a",
      {
        class: "button",
        href: apiAddress("export", currentQuery()),
        download: "",
        title: "Save all that is listed",
      },
      "CSV",
    );
    return [
      dropdown("Sort", listing.sorts, listing.sort, (sort) => address.change({ sort })),
      segments("Layout", LAYOUTS, currentLayout(), (layout) => address.change({ layout })),
      exportLink,
    ];
  }
}

function totalText(total) {
  if (currentView() === "errors") return counted(total, listsErrors() ? "error" : "object");
  const all = currentRun().samples;
  return total === all
    ? counted(all, overview.noun)
    : `${whole(total)} of ${counted(all, overview.noun)}`;
}

function runHint() {
  const { hint } = currentRun();
  return hint && el("span", { class: "faint hint" }, hint);
}

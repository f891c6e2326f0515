// The main area: a grid, a table, the confusion matrix or the charts.

import * as address from "../shared/address.js";
import { button } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import {
  activeFilters,
  clearFilters,
  currentLayout,
  currentQuery,
  currentView,
} from "../shared/state.js";
import { charts } from "./charts.js";
import { confusion } from "./confusion.js";
import { grid } from "./grid.js";
import { Listing } from "./listing.js";
import { table } from "./table.js";

const MOST_VISITS = 20; // that Back can return to in place

export class Results {
  constructor(node) {
    this.node = node;
    this.listing = null;
    this.shown = null; // says what is on the screen
    this.visits = new Map(); // each view that was left, with its listing and how far it was scrolled
  }

  /** Show what the address asks for, unless that is already there. */
  async load() {
    const query = currentQuery();
    const [view, layout] = [currentView(), currentLayout()];
    const wanted = JSON.stringify([query, view, layout, address.get("tiles")]);
    if (wanted === this.shown) return this.listing;
    const visit = address.isRevisited() ? this.visits.get(wanted) : null;
    this.leave();
    this.node.ariaBusy = "true";
    try {
      this.listing = visit?.listing ?? (await Listing.of(query));
      fill(this.node, await this.content(view, layout));
      this.node.scrollTop = visit?.scrollTop ?? 0;
      this.shown = wanted;
    } catch (error) {
      fill(
        this.node,
        emptyNote("This view cannot be shown.", button("Start again", null, address.clear)),
      );
      throw error;
    } finally {
      this.node.ariaBusy = "false";
    }
    return this.listing;
  }

  leave() {
    if (this.shown === null) return;
    this.visits.delete(this.shown); // so that it becomes the newest
    this.visits.set(this.shown, { listing: this.listing, scrollTop: this.node.scrollTop });
    if (this.visits.size > MOST_VISITS) this.visits.delete(this.visits.keys().next().value);
    this.shown = null;
  }

  content(view, layout) {
    const { listing, node } = this;
    if (view === "confusion") return confusion(listing.query);
    if (view === "charts") return charts({ run: listing.query.run });
    if (listing.total === 0) {
      const isFiltered = activeFilters().length > 0;
      return emptyNote(
        "Nothing to list.",
        isFiltered && button("Clear the filters", null, clearFilters),
      );
    }
    return layout === "table" ? table(listing, node) : grid(listing, node, layout);
  }

  focus(index) {
    this.node.querySelector(`[data-index="${index}"]`)?.focus();
  }

  /** Move the focus by some columns and rows. */
  move(columns, rows) {
    const items = [...this.node.querySelectorAll("[data-index]")];
    const current = items.indexOf(document.activeElement);
    if (current < 0) return this.focus(0);
    const width = items.filter((item) => item.offsetTop === items[0].offsetTop).length;
    return this.focus(current + columns + rows * width);
  }
}

function emptyNote(text, action) {
  return el("div", { class: "empty" }, el("p", {}, text), action);
}

// What the address means for the runs that are open.

import * as address from "./address.js";
import { ask } from "./api.js";

export const overview = await ask("overview");

const FILTERS = ["class", "kind", "truth", "predicted", "min_score", "max_score", "size", "search"];
export const SLICE = "slice."; // starts the name of a filter on one attribute

export function currentRun() {
  return overview.runs[address.get("run")] ?? overview.runs.at(-1);
}

/** The run that the current one is compared with, or null. */
export function otherRun() {
  const other = overview.runs[address.get("against")];
  return other && other !== currentRun() && overview.pairs_samples ? other : null;
}

/** The other run first, as a baseline. */
export function shownRuns() {
  return [otherRun(), currentRun()].filter(Boolean);
}

export function views() {
  const { cases } = currentRun();
  return [
    "samples",
    cases?.has_boxes && "errors",
    cases?.has_confusion && "confusion",
    "charts",
  ].filter(Boolean);
}

export function currentView() {
  return views().includes(address.get("view")) ? address.get("view") : "samples";
}

export function currentLayout() {
  return (
    address.get("layout") ?? (currentRun().has_pictures || currentRun().has_text ? "grid" : "table")
  );
}

export function activeFilters() {
  return address.entries().filter(([name]) => FILTERS.includes(name) || name.startsWith(SLICE));
}

/** Errors are listed and counted, unless an outcome or a cell of the confusion matrix is chosen. */
export function listsErrors() {
  return ["kind", "truth", "predicted"].every((name) => address.get(name) === null);
}

export function clearFilters() {
  address.change(Object.fromEntries(activeFilters().map(([name]) => [name, null])));
}

/** The parameters that decide what is listed, and in which order. */
export function currentQuery() {
  return {
    ...Object.fromEntries(activeFilters()),
    run: currentRun().number,
    against: otherRun()?.number,
    view: currentView() === "errors" ? "errors" : "samples",
    threshold: address.getNumber("threshold"),
    sort: address.get("sort"),
  };
}

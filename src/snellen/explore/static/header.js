// The top bar: which run is shown, and its headline metrics.

import { showHelp } from "./help.js";
import * as address from "./shared/address.js";
import { dropdown, iconButton } from "./shared/controls.js";
import { el, fill } from "./shared/dom.js";
import { changeTag } from "./shared/figures.js";
import { currentRun, otherRun, overview } from "./shared/state.js";
import { switchTheme } from "./theme.js";

const HEADLINES = 4;

export function showHeader(node) {
  const run = currentRun();
  document.title = `${run.name} · snellen`;
  const brand = el(
    "h1",
    {},
    el("img", { src: "static/icon.svg", alt: "" }),
    "snellen",
    el("span", { class: "faint" }, overview.task),
  );
  const buttons = el(
    "div",
    { class: "buttons" },
    iconButton("◐", "Switch between the light and the dark theme", switchTheme),
    iconButton("?", "Keys, notes and signature", showHelp),
  );
  fill(node, brand, el("div", { class: "runs" }, runChoices(run)), headlines(run), buttons);
}

function runChoices(run) {
  if (overview.runs.length === 1) return el("bdi", { class: "name" }, run.name);
  const choiceOf = (each) => ({ value: String(each.number), label: each.name });
  const others = overview.runs.filter((each) => each !== run).map(choiceOf);
  const chooseRun = (value) => {
    const trades = value === address.get("against");
    address.change(trades ? { run: value, against: run.number } : { run: value });
  };
  const chooseOther = (value) => address.change({ against: value || null, sort: null });
  return [
    dropdown("Run", overview.runs.map(choiceOf), String(run.number), chooseRun),
    overview.pairs_samples &&
      dropdown(
        "Against",
        [{ value: "", label: "none" }, ...others],
        String(otherRun()?.number ?? ""),
        chooseOther,
      ),
  ];
}

function headlines(run) {
  const defined = run.metrics.filter((metric) => metric.is_defined);
  const metrics = defined
    .slice(0, HEADLINES)
    .map((metric) =>
      el(
        "div",
        { title: metric.title },
        el("dt", {}, metric.name),
        el("dd", {}, metric.text, changeTag(metric.changes[otherRun()?.number])),
      ),
    );
  return el("dl", { class: "headlines" }, metrics);
}

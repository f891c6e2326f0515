// The list of keys, and how the run's numbers were made.

import { iconButton } from "./shared/controls.js";
import { el, fill } from "./shared/dom.js";
import { currentRun } from "./shared/state.js";

const KEYS = {
  "In the list": [
    ["← ↑ → ↓", "Move"],
    ["Enter", "Open"],
    ["/", "Search"],
    ["?", "Show this help"],
  ],
  "In the large view": [
    ["← →", "Previous, next"],
    ["↑ ↓", "Slice or frame"],
    ["T P", "Truth, predictions"],
    ["L M", "Labels, masks"],
    ["1 to 9", "Choose the panels"],
    ["[ ]", "Lower, raise the threshold"],
    ["+ − 0", "Zoom in, out, to fit"],
    ["Esc", "Close"],
  ],
};

export function showHelp() {
  const dialog = document.getElementById("help");
  const run = currentRun();
  const keyLists = Object.entries(KEYS).map(([place, keys]) => [
    el("h3", {}, place),
    el(
      "dl",
      {},
      keys.map(([key, action]) => [el("dt", {}, el("kbd", {}, key)), el("dd", {}, action)]),
    ),
  ]);
  fill(
    dialog,
    el(
      "header",
      {},
      el("h2", {}, "Keys"),
      iconButton("×", "Close", () => dialog.close()),
    ),
    keyLists,
    el("h2", {}, el("bdi", {}, run.name)),
    run.notes.map((note) => el("p", {}, note)),
    el("p", {}, el("code", {}, run.signature)),
  );
  dialog.showModal();
}

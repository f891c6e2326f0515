// Send each key to the part of the page that is in front. help.js lists them.

import { showHelp } from "./help.js";

export function listenToKeys({ viewer, results, toolbar }) {
  const listActions = {
    ArrowLeft: () => results.move(-1, 0),
    ArrowRight: () => results.move(1, 0),
    ArrowUp: () => results.move(0, -1),
    ArrowDown: () => results.move(0, 1),
    "/": () => toolbar.search.focus(),
  };
  addEventListener("keydown", (event) => {
    const isShortcut = event.metaKey || event.ctrlKey !== event.altKey; // both are AltGr
    if (isShortcut || needsKey(event) || document.getElementById("help").open) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const actions = { "?": showHelp, ...(viewer.isOpen ? viewer.keyActions() : listActions) };
    if (!actions[key]) return;
    event.preventDefault();
    actions[key]();
  });
}

/** Whether the control that has the focus uses this key itself. */
function needsKey({ target, key }) {
  if (target.matches("input[type=range]")) return key.startsWith("Arrow");
  return target.matches("input, select");
}

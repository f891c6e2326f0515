// The report's charts, of a whole run or of one sample.

import { ask } from "../shared/api.js";
import { el } from "../shared/dom.js";

/** `runName` goes before each title, where several runs are shown. */
export async function charts(parameters, runName = null) {
  const cards = (await ask("charts", parameters)).map(({ title, note, picture }) =>
    el(
      "figure",
      { class: "card" },
      el("h2", {}, runName && [el("bdi", {}, runName), ": "], title),
      el("img", { src: picture, alt: title }),
      note && el("figcaption", { class: "faint" }, note),
    ),
  );
  return el("div", { class: "charts" }, cards);
}

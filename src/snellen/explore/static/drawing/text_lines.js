// True and predicted text, with the differences marked.

import { el } from "../shared/dom.js";

/** Each line is a title, and pieces that each are marked or not. */
export function textLines(lines) {
  if (lines.length === 0) return null;
  const rows = lines.map(([title, pieces]) => [
    el("dt", { class: "faint" }, title),
    el(
      "dd",
      {},
      el(
        "bdi",
        {},
        pieces.map(([text, isMarked]) => (isMarked && text ? el("mark", {}, text) : text)),
      ),
    ),
  ]);
  return el("dl", { class: "lines" }, rows);
}

/** The figures that the lines do not show already. */
export function withoutLines(figures, lines) {
  const titles = lines.map(([title]) => title);
  return Object.fromEntries(Object.entries(figures).filter(([name]) => !titles.includes(name)));
}

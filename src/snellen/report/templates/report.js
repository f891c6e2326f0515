"use strict";

const runs = document.querySelectorAll("article");
const tabs = document.querySelectorAll("nav button");
tabs.forEach((tab, chosen) => tab.addEventListener("click", () => {
  runs.forEach((run, at) => { run.hidden = at !== chosen; });
  tabs.forEach((other, at) => other.setAttribute("aria-pressed", at === chosen));
}));

// Undefined values go last in either direction.
for (const heading of document.querySelectorAll("table.sortable th")) {
  heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const order = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      if (a.dataset.value === undefined) {
        return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
      }
      const [x, y] = [a, b].map((cell) => parseFloat(cell.dataset.value.replace("inf", "Infinity")));
      return isNaN(x) - isNaN(y) || sign * ((x > y) - (x < y));
    };
    body.append(...[...body.rows].sort(order));
  });
}

for (const explorer of document.querySelectorAll(".explorer")) {
  const data = JSON.parse(explorer.querySelector("script").textContent);
  const field = (name) => explorer.querySelector(`input[name="${name}"], select[name="${name}"]`);
  const price = (name) => (field(name).valueAsNumber >= 0 ? field(name).valueAsNumber : NaN);
  let selected;
  const choose = (threshold) => {
    selected = data.classes[field("class").selectedIndex];
    field("threshold").max = selected.thresholds.length - 1;
    field("threshold").value = selected.thresholds.filter((each) => each < threshold).length;
  };
  const figures = (at) => {
    const [TP, FP, FN] = [selected.TP[at], selected.FP[at], selected.positives - selected.TP[at]];
    const rates = { precision: TP / (TP + FP), recall: TP / (TP + FN), F1: 2 * TP / (2 * TP + FP + FN) };
    return { threshold: selected.thresholds[at], TP, FP, FN, ...rates, cost: FP * price("FP") + FN * price("FN") };
  };
  const show = () => {
    for (const [name, value] of Object.entries(figures(field("threshold").valueAsNumber))) {
      const digits = ["precision", "recall", "F1"].includes(name) ? 4 : 0;
      const places = { minimumFractionDigits: digits, maximumFractionDigits: 4 };
      const style = name === "threshold" ? { maximumSignificantDigits: 6 } : places;
      const text = isNaN(value) ? "undefined" : value.toLocaleString("en", style);
      explorer.querySelector(`[data-show="${name}"]`).textContent = text;
    }
  };
  for (const button of explorer.querySelectorAll(".action")) {
    button.addEventListener("click", () => {
      const merits = selected.thresholds.map((_, at) => (button.name === "cost" ? -figures(at).cost : figures(at).F1));
      const best = merits.lastIndexOf(Math.max(...merits.filter((merit) => !isNaN(merit))));
      if (best >= 0) field("threshold").value = best;
      show();
    });
  }
  field("class").addEventListener("input", () => choose(selected.thresholds[field("threshold").value]));
  explorer.addEventListener("input", show);
  choose(data.start);
  show();
}

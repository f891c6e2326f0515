// The figures follow from the fields alone, so they also agree with fields that Back restores.
for (const explorer of document.querySelectorAll(".explorer")) {
  const curves = JSON.parse(explorer.querySelector("script").textContent);
  const field = (name) => explorer.querySelector(`input[name="${name}"], select[name="${name}"]`);
  const curve = () => curves[field("class").selectedIndex];
  const price = (name) => (field(name).valueAsNumber >= 0 ? field(name).valueAsNumber : NaN);

  const figuresAt = (step) => {
    const TP = curve().TP[step];
    const FP = curve().FP[step];
    const FN = curve().positives - TP;
    return {
      TP,
      FP,
      FN,
      precision: TP / (TP + FP),
      recall: TP / (TP + FN),
      F1: (2 * TP) / (2 * TP + FP + FN),
      cost: FP * price("FP") + FN * price("FN"),
    };
  };

  // A curve with all its scores can count any threshold. Another has only its own.
  const stepOf = (threshold) => {
    const { scores, thresholds } = curve();
    const step = (scores ?? thresholds).findIndex((each) => each >= threshold);
    if (step < 0) return { step: thresholds.length - 1, isExact: true };
    const isExact = scores !== null || step === 0 || thresholds[step] === threshold;
    return { step, isExact };
  };

  // The highest of the steps with the most merit, or -1 if none has any.
  const bestStep = (meritOf) => {
    const merits = curve().thresholds.map((_, step) => meritOf(figuresAt(step)));
    const most = merits.reduce((best, merit) => (merit > best ? merit : best), -Infinity);
    return merits.lastIndexOf(most);
  };

  const stepForTarget = () => {
    const target = field("precision").valueAsNumber;
    return bestStep(({ precision, recall }) => (precision >= target && recall > 0 ? recall : NaN));
  };

  const goTo = (step) => {
    if (step >= 0) field("threshold").value = curve().thresholds[step];
  };

  const show = () => {
    const threshold = field("threshold").valueAsNumber;
    const { step, isExact } = stepOf(threshold);
    field("slider").max = curve().thresholds.length - 1;
    field("slider").value = step;
    for (const [name, value] of Object.entries(figuresAt(step))) {
      const digits = ["precision", "recall", "F1"].includes(name) ? 4 : 0;
      const places = { minimumFractionDigits: digits, maximumFractionDigits: 4 };
      const isUndefined = isNaN(value) || isNaN(threshold);
      const text = isUndefined ? "undefined" : value.toLocaleString("en", places);
      explorer.querySelector(`[data-show="${name}"]`).textContent = text;
    }
    const remarks = [];
    if (field("precision").value !== "" && stepForTarget() < 0) {
      remarks.push(`No threshold reaches a precision of ${field("precision").value}.`);
    }
    if (!isExact) {
      remarks.push(`These are the figures at ${curve().thresholds[step]}, the next threshold that`);
      remarks.push("this page holds. The command snellen threshold --at counts any other.");
    }
    const note = explorer.querySelector(".note");
    note.textContent = remarks.join(" ");
    note.hidden = !remarks.length;
  };

  explorer.addEventListener("input", ({ target: { name } }) => {
    if (name === "slider") goTo(field("slider").valueAsNumber);
    if (name === "slider" || name === "threshold") field("precision").value = "";
    if (name === "precision" || name === "class") goTo(stepForTarget());
    show();
  });
  for (const button of explorer.querySelectorAll(".action")) {
    button.addEventListener("click", () => {
      field("precision").value = "";
      goTo(bestStep(({ F1, cost }) => (button.name === "cost" ? -cost : F1)));
      show();
    });
  }
  field("threshold").defaultValue = curve().thresholds[bestStep(({ F1 }) => F1)];
  addEventListener("pageshow", show);
  show();
}

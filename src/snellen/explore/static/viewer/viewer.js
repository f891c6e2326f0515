// The large view of one item of the list.

import { fetchDrawings } from "../drawing/fetching.js";
import { Legend } from "../drawing/legend.js";
import { clamp } from "../drawing/regions.js";
import { withoutLines } from "../drawing/text_lines.js";
import { charts } from "../results/charts.js";
import * as address from "../shared/address.js";
import { ask, showFailure } from "../shared/api.js";
import { iconButton } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { figureList } from "../shared/figures.js";
import { whole } from "../shared/format.js";
import { shownRuns } from "../shared/state.js";
import { caseList } from "./case_list.js";
import { Controls } from "./controls.js";
import * as settings from "./settings.js";
import { Stage } from "./stage.js";

const LAYER_SIDE = 2048; // pixels

export class Viewer {
  /** `onClose` gets the place in the list of the last item shown. */
  constructor(dialog, onClose) {
    Object.assign(this, { dialog, onClose });
    this.stage = new Stage();
    this.controls = new Controls(this.stage.zoom);
    this.title = el("div", { class: "title" });
    this.place = el("span", { class: "faint place" });
    this.previous = iconButton("←", "Previous", () => this.step(-1));
    this.next = iconButton("→", "Next", () => this.step(1));
    this.aside = el("aside");
    this.charts = el("div", { class: "of-sample" });
    const close = iconButton("×", "Close", settings.close);
    const header = el("header", {}, this.title, this.place, this.previous, this.next, close);
    fill(dialog, header, this.controls.node, this.stage.node, this.charts, this.aside);
    dialog.tabIndex = -1;
    dialog.addEventListener("close", () => dialog.open || this.item === null || settings.close());
    this.item = null;
  }

  get isOpen() {
    return this.dialog.open;
  }

  /** Open, change or close, as the address says. */
  async show(listing) {
    const wanted = address.getNumber("open");
    if (wanted === null || listing.total === 0) return this.hide();
    this.total = listing.total;
    this.index = clamp(Math.round(wanted), 0, listing.total - 1);
    const item = await listing.item(this.index);
    const subject = JSON.stringify([item.sample, settings.chosenCase(item)]);
    await this.load(item);
    if (address.get("open") === null) return this.hide(); // it was closed meanwhile
    if (item !== this.item) this.select(item);
    if (!this.isOpen) {
      this.dialog.showModal();
      this.dialog.focus();
    }
    this.draw();
    if (subject !== this.subject) this.stage.zoomTo(this.parts.at(-1).drawing.marks);
    this.subject = subject;
    return undefined;
  }

  hide() {
    if (this.item === null) return;
    this.item = null;
    this.subject = null;
    this.dialog.close();
    this.onClose(this.index);
  }

  select(item) {
    this.item = item;
    this.aside.scrollTop = 0;
    const runs = this.parts.filter((part) => part.drawing.has_charts).map((part) => part.run);
    const subject = JSON.stringify([runs.map((run) => run.number), item.sample]);
    if (subject === this.charted) return;
    this.charted = subject;
    fill(this.charts);
    const chartsOf = (run) =>
      charts({ run: run.number, sample: item.sample }, this.parts.length > 1 ? run.name : null);
    Promise.all(runs.map(chartsOf))
      .then((nodes) => subject === this.charted && fill(this.charts, nodes))
      .catch(showFailure);
  }

  /** Fetch each run's drawing and details. A toggle needs none. */
  async load(item) {
    const request = {
      sample: item.sample,
      threshold: settings.threshold(),
      position: address.getNumber("position"),
      class: settings.onlyClass(item),
      side: LAYER_SIDE,
    };
    const runs = shownRuns();
    const chosen = settings.chosenCase(item);
    const key = JSON.stringify([request, chosen, runs.map((run) => run.number)]);
    if (key === this.loaded) return;
    const [drawings, ...details] = await Promise.all([
      fetchDrawings(runs, request, chosen),
      ...runs.map((run) => ask("details", { ...request, run: run.number })),
    ]);
    this.parts = runs.map((run, place) => ({
      run,
      drawing: drawings[place],
      details: details[place],
    }));
    this.loaded = key;
  }

  draw() {
    const { item, parts } = this;
    const { run, drawing, details } = parts.at(-1);
    const hasPicture = drawing.panels.length > 0 || drawing.lines.length > 0;
    const figures =
      parts.length === 1 && hasPicture && figureList(withoutLines(details.figures, drawing.lines));
    fill(this.title, el("h2", {}, el("bdi", {}, item.id)), figures);
    this.place.textContent = `${whole(this.index + 1)} of ${whole(this.total)}`;
    this.previous.ariaDisabled = this.index === 0;
    this.next.ariaDisabled = this.index === this.total - 1;
    this.controls.show(item, run, drawing);

    const [outcomes, classes] = [new Legend(), new Legend()];
    outcomes.add(drawing);
    for (const part of parts) classes.addClasses(part.drawing);
    fill(
      this.aside,
      [outcomes.node, classes.node].filter((node) => node.hasChildNodes()),
      parts.length > 1 && details.cases.length > 0 && el("h3", {}, el("bdi", {}, run.name)),
      caseList(details, settings.chosenCase(item), settings.chooseCase),
    );
    this.stage.show(parts, { panels: address.get("panels"), hidden: settings.hidden() });
  }

  step(direction) {
    const current = clamp(address.getNumber("open"), 0, this.total - 1);
    settings.open(clamp(current + direction, 0, this.total - 1));
  }

  keyActions() {
    return {
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      ...this.controls.keyActions(),
    };
  }
}

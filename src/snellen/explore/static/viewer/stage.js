// The pictures of the large view: each run's panels, as large as the room allows.

import { mainPanel, viewerArrangement } from "../drawing/arrangements.js";
import { regionAround } from "../drawing/regions.js";
import { Scene } from "../drawing/scene.js";
import { textLines } from "../drawing/text_lines.js";
import { el, fill } from "../shared/dom.js";
import { figureList } from "../shared/figures.js";
import { Zoom } from "./zoom.js";

const PHOTOGRAPH_SIDE = 4096; // pixels, at most
const MOST_FIGURES = 6; // above each of two runs, so that their pictures have room

export class Stage {
  constructor() {
    this.node = el("div", { class: "stage" });
    this.zoom = new Zoom(() => this.showRegions());
    this.kept = []; // scenes are used again, so that a photograph does not blink
    this.scenes = [];
    this.groups = [];
    new ResizeObserver(() => this.layOut()).observe(this.node);
  }

  /** Each of `parts` has a run, its drawing and its details. */
  show(parts, { panels, hidden }) {
    this.scenes = [];
    this.groups = [];
    const sections = parts.map(({ run, drawing, details }) => {
      const contents = viewerArrangement(drawing.panels, panels)?.scenes ?? [];
      const figures = contents.map((content) => {
        const scene = this.nextScene();
        const isOtherFrame =
          mainPanel(drawing) !== null && content.panels[0] !== drawing.panels[mainPanel(drawing)];
        scene.setContent(content, {
          marks: isOtherFrame ? [] : drawing.marks,
          hidden,
          photographSide: PHOTOGRAPH_SIDE,
        });
        return el("figure", {}, scene.node, content.title && el("figcaption", {}, content.title));
      });
      const group = figures.length > 0 && el("div", { class: "panels" }, figures);
      if (group) this.groups.push(group);
      const isBare = !group && drawing.lines.length === 0;
      return el(
        "section",
        {},
        parts.length > 1 &&
          el(
            "header",
            {},
            el("bdi", { class: "name" }, run.name),
            !isBare && figureList(firstFigures(details.figures)),
          ),
        group,
        textLines(drawing.lines),
        isBare && el("div", { class: "bare" }, figureList(details.figures)),
        drawing.remark && el("p", { class: "faint remark" }, drawing.remark),
      );
    });
    fill(this.node, sections);
    this.layOut();
  }

  nextScene() {
    if (this.scenes.length === this.kept.length) {
      this.kept.push(new Scene());
      this.zoom.listenTo(this.kept.at(-1));
    }
    this.scenes.push(this.kept[this.scenes.length]);
    return this.scenes.at(-1);
  }

  zoomTo(marks) {
    const [scene] = this.scenes;
    if (!scene || marks.length === 0) return this.zoom.reset();
    return this.zoom.fit(
      regionAround(marks, scene.size, scene.size[0] / scene.size[1]),
      scene.size,
    );
  }

  /** Choose the rows and columns that make the pictures largest. */
  layOut() {
    const [scene] = this.scenes;
    if (!scene) return;
    const { clientWidth: width, clientHeight: height } = this.node;
    const [runs, panels] = [this.groups.length, this.groups[0].children.length];
    const layouts = [1, runs].flatMap((runColumns) =>
      Array.from({ length: panels }, (_, place) => {
        const columns = panels - place;
        const rows = Math.ceil(panels / columns) * (runs / runColumns);
        const scale = Math.min(
          width / (columns * runColumns) / scene.size[0],
          height / rows / scene.size[1],
        );
        return { runColumns, columns, scale };
      }),
    );
    const best = layouts.reduce((a, b) => (b.scale > a.scale ? b : a));
    this.node.style.setProperty("--run-columns", best.runColumns);
    this.node.style.setProperty("--columns", best.columns);
    this.showRegions();
  }

  showRegions() {
    this.node.classList.toggle("zoomed", this.zoom.factor > 1);
    if (!this.node.clientWidth) return;
    for (const scene of this.scenes) scene.showRegion(this.zoom.regionOf(scene));
  }
}

function firstFigures(figures) {
  return Object.fromEntries(Object.entries(figures).slice(0, MOST_FIGURES));
}

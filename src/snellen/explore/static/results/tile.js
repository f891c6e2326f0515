// One sample, or the crop around one error, for one run or two.

import { tileArrangement } from "../drawing/arrangements.js";
import { fetchDrawings } from "../drawing/fetching.js";
import { regionAround } from "../drawing/regions.js";
import { Scene } from "../drawing/scene.js";
import { textLines, withoutLines } from "../drawing/text_lines.js";
import * as address from "../shared/address.js";
import { el, fill } from "../shared/dom.js";
import { caseTag, changeTag, figureList } from "../shared/figures.js";

const LAYER_SIDE = 320; // pixels
const CROPPED_LAYER_SIDE = 1024;

export class Tile {
  constructor(item, { query, briefColumns }, runs) {
    Object.assign(this, { item, query, briefColumns, runs });
    this.pictures = el("div", { class: "pictures" });
    this.figures = el("div", {}, this.figuresBeside([]));
    const title = el(
      "h3",
      {},
      el("bdi", { title: item.case?.title ?? item.id }, item.case?.title ?? item.id),
      item.is_wrong && el("span", { class: "tag worse" }, "wrong"),
      changeTag(item.change),
    );
    const caption = el(
      "div",
      { class: "caption" },
      title,
      item.case && caseTag(item.case),
      this.figures,
    );
    this.node = el("article", { class: "tile", "aria-busy": true }, this.pictures, caption);
  }

  figuresBeside(lines) {
    const brief = Object.entries(this.item.figures).filter(([name]) =>
      this.briefColumns.includes(name),
    );
    return figureList(withoutLines(Object.fromEntries(brief), lines));
  }

  /** Fetch and show the pictures. Returns the drawings. */
  async draw() {
    const { item, query } = this;
    const request = {
      sample: item.sample,
      threshold: query.threshold,
      class: item.case ? null : query.class,
      side: item.case ? CROPPED_LAYER_SIDE : LAYER_SIDE,
    };
    const drawings = await fetchDrawings(this.runs, request, item.case?.key);
    const cells = drawings.map((drawing, place) => this.cellOf(drawing, this.runs[place]));
    fill(
      this.pictures,
      cells.map((cell) => cell.node),
    );
    fill(this.figures, this.figuresBeside(drawings.at(-1).lines));
    this.node.ariaBusy = "false";
    for (const cell of cells) if (cell.scene) showScene(cell, drawings.at(-1).marks);
    return drawings;
  }

  cellOf(drawing, run) {
    const side = this.item.case?.role === "missed" ? "truth" : "prediction";
    const content = tileArrangement(drawing, address.get("tiles"), side)?.scenes[0];
    const scene = content && new Scene();
    const isEmpty = !scene && drawing.lines.length === 0;
    if (isEmpty && !drawing.remark) return {};
    const node = el(
      "div",
      { class: "cell" },
      scene?.node,
      textLines(drawing.lines),
      isEmpty && el("p", { class: "faint" }, drawing.remark),
      this.runs.length > 1 && el("bdi", { class: "run-name" }, run.name),
    );
    return { node, scene, content, marks: drawing.marks };
  }
}

/** Both runs' pictures are cropped to the same marks. */
function showScene({ scene, content, marks }, croppedTo) {
  const { width, height } = scene.node.getBoundingClientRect();
  if (!width || !height) return; // the list has been replaced
  const region =
    croppedTo.length > 0 ? regionAround(croppedTo, content.size, width / height) : null;
  const photographSide = Math.ceil(Math.max(width, height) * devicePixelRatio);
  scene.setContent(content, { marks, labels: "errors", photographRegion: region, photographSide });
  scene.showRegion(region);
}

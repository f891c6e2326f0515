// One picture as SVG: the photograph, layers over it, outlines and labels.

import { apiAddress } from "../shared/api.js";
import { fill, setAttributes, svg } from "../shared/dom.js";
import { placedLabels } from "./labels.js";
import { outlineNode, shownOutlines } from "./outlines.js";

const SHARP_FROM = 3; // screen pixels to one of the photograph's

export class Scene {
  constructor() {
    this.paper = svg("rect", { class: "paper" });
    this.photograph = svg("image", { class: "photograph", preserveAspectRatio: "none" });
    this.layers = svg("g");
    this.shapes = svg("g");
    this.labels = svg("g");
    this.node = svg(
      "svg",
      { class: "scene", role: "img" },
      this.paper,
      this.photograph,
      this.layers,
      this.shapes,
      this.labels,
    );
  }

  /**
   * `marks` are boxes to single out, and `hidden` names what to leave out: truth, prediction,
   * labels or masks. `labels` is "all" or "errors". The photograph may be fetched in part.
   */
  setContent(
    content,
    { marks = [], hidden = [], labels = "all", photographRegion = null, photographSide },
  ) {
    const [width, height] = content.size;
    this.size = content.size;
    this.node.ariaLabel = content.title || "truth and predictions";
    setAttributes(this.paper, { width, height });
    this.setPhotograph(content.photograph, photographRegion, photographSide);

    const isShown = (panel) =>
      panel.is_opaque || !(hidden.includes("masks") || hidden.includes(panel.kind));
    const layerNode = (panel) =>
      svg("image", {
        class: panel.is_opaque ? "opaque" : "layer",
        href: panel.layer,
        width,
        height,
        preserveAspectRatio: "none",
      });
    fill(this.layers, content.layers.filter(isShown).map(layerNode));

    const outlines = shownOutlines(content, marks, hidden);
    fill(this.shapes, outlines.map(outlineNode));
    const isError = (outline) => !["right", "ignored"].includes(outline.role);
    const isLabelled = (outline) =>
      outline.label &&
      !outline.isDimmed &&
      (labels === "all" || isError(outline) || outline.isMarked);
    const priority = (outline) => (outline.isMarked ? 2 : Number(isError(outline)));
    this.labelled = hidden.includes("labels")
      ? []
      : outlines.filter(isLabelled).sort((a, b) => priority(b) - priority(a));
  }

  setPhotograph(number, region, side) {
    const [x, y, width, height] = region ?? [0, 0, ...this.size];
    setAttributes(this.photograph, { x, y, width, height });
    const href =
      number === null ? null : apiAddress("photograph", { number, side, region: region?.join() });
    if (href === null) this.photograph.removeAttribute("href");
    else if (href !== this.photograph.getAttribute("href"))
      this.photograph.setAttribute("href", href);
    this.node.classList.toggle("has-photograph", href !== null);
  }

  /** Show a part of the picture, or with null all of it. Labels keep their size on the screen. */
  showRegion(given) {
    const region = given ?? [0, 0, ...this.size];
    const screen = this.node.getBoundingClientRect();
    if (!screen.width || !screen.height) return;
    const unit = Math.max(region[2] / screen.width, region[3] / screen.height); // of one screen pixel
    this.node.setAttribute("viewBox", region.join(" "));
    this.node.classList.toggle("magnified", 1 / unit >= SHARP_FROM);
    this.node.classList.toggle("enlarged", unit < 1);
    fill(this.labels, placedLabels(this.labelled, region, unit));
  }
}

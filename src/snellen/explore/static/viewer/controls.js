// The large view's panels, toggles and sliders, with the keys that work them.

import { arrangementsOf, viewerArrangement } from "../drawing/arrangements.js";
import { clamp } from "../drawing/regions.js";
import * as address from "../shared/address.js";
import { Slider, button, iconButton, segments, stepOf } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { capitalised } from "../shared/format.js";
import * as settings from "./settings.js";

const ZOOM_STEP = 1.5;
const KEY_STEPS = 5; // of the threshold's slider, for one key press
const TOGGLES = [
  { part: "truth", label: "Truth", key: "t" },
  { part: "prediction", label: "Predictions", key: "p" },
  { part: "labels", label: "Labels", key: "l" },
  { part: "masks", label: "Masks", key: "m" },
];

export class Controls {
  constructor(zoom) {
    this.zoom = zoom;
    this.buttons = el("div", { class: "group" });
    this.threshold = new Slider("Threshold", (value) => settings.change({ try_threshold: value }));
    this.position = new Slider("Slice or frame", (value) => this.goToPosition(value));
    this.positionName = el("span");
    this.thresholdField = el(
      "div",
      { class: "field" },
      el("span", {}, "Threshold"),
      this.threshold.node,
    );
    this.positionField = el("div", { class: "field" }, this.positionName, this.position.node);
    this.zoomButtons = el(
      "div",
      { class: "segments zoom" },
      iconButton("−", "Zoom out", () => zoom.scale(1 / ZOOM_STEP)),
      button("Fit", "Show the whole picture (0)", () => zoom.reset()),
      iconButton("+", "Zoom in", () => zoom.scale(ZOOM_STEP)),
    );
    this.node = el(
      "div",
      { class: "controls" },
      this.buttons,
      this.thresholdField,
      this.positionField,
      this.zoomButtons,
    );
  }

  show(item, run, drawing) {
    this.drawing = drawing;
    this.scoreRange = run.cases?.threshold === null ? null : run.cases?.score_range;
    fill(this.buttons, this.panelChoices(), this.toggles(), !item.case && classToggle());
    this.node.hidden = drawing.panels.length === 0;
    this.thresholdField.hidden = !this.scoreRange;
    if (this.scoreRange) {
      this.currentThreshold = () => settings.threshold() ?? run.cases.threshold;
      this.threshold.show(this.currentThreshold(), this.scoreRange, stepOf(this.scoreRange));
    }
    this.positionField.hidden = !drawing.position;
    if (drawing.position) {
      this.positionName.textContent = capitalised(drawing.position.noun);
      this.position.show(this.currentPosition(), this.positionRange(), 1);
    }
  }

  panelChoices() {
    const { panels } = this.drawing;
    if (panels.length < 2) return null;
    const chosen = viewerArrangement(panels, address.get("panels")).value;
    return segments("Panels", arrangementsOf(panels), chosen, (value) =>
      settings.change({ panels: value }),
    );
  }

  /** Only those that would change the picture. */
  toggles() {
    const { panels } = this.drawing;
    const masks = panels.filter((panel) => panel.layer && !panel.is_opaque);
    const isOutlined = panels.some((panel) => panel.outlines.length > 0) || this.scoreRange;
    const hasSides = isOutlined || masks.some((panel) => panel.kind === "truth");
    const matters = {
      truth: hasSides,
      prediction: hasSides,
      labels: isOutlined,
      masks: masks.length > 0,
    };
    return TOGGLES.filter(({ part }) => matters[part]).map(({ part, label, key }) =>
      button(label, `Show or hide (${key.toUpperCase()})`, () => settings.toggleHidden(part), {
        class: "toggle",
        "aria-pressed": !settings.hidden().includes(part),
      }),
    );
  }

  currentPosition() {
    return address.getNumber("position") ?? this.drawing.position.index;
  }

  positionRange() {
    const { first, count } = this.drawing.position;
    return [first, first + count - 1];
  }

  goToPosition(value) {
    const position = value === null ? null : clamp(Math.round(value), ...this.positionRange());
    settings.change({ position });
  }

  /** Frames without a box are passed over, unless the keys are ahead of the drawing. */
  stepPosition(direction) {
    const { index, neighbours } = this.drawing.position;
    const current = this.currentPosition();
    const knowsNeighbours = neighbours !== null && current === index;
    this.goToPosition(knowsNeighbours ? neighbours[direction < 0 ? 0 : 1] : current + direction);
  }

  moveThreshold(direction) {
    const step = KEY_STEPS * stepOf(this.scoreRange);
    const next = Number(
      ((Math.round(this.currentThreshold() / step) + direction) * step).toPrecision(12),
    );
    settings.change({ try_threshold: clamp(next, ...this.scoreRange) });
  }

  keyActions() {
    if (!this.drawing) return {};
    const actions = {
      "+": () => this.zoom.scale(ZOOM_STEP),
      "=": () => this.zoom.scale(ZOOM_STEP),
      "-": () => this.zoom.scale(1 / ZOOM_STEP),
      0: () => this.zoom.reset(),
    };
    for (const { part, key } of TOGGLES) actions[key] = () => settings.toggleHidden(part);
    arrangementsOf(this.drawing.panels).forEach(({ value }, place) => {
      actions[place + 1] = () => settings.change({ panels: value });
    });
    if (this.scoreRange) {
      actions["["] = () => this.moveThreshold(-1);
      actions["]"] = () => this.moveThreshold(1);
    }
    if (this.drawing.position) {
      actions.ArrowUp = () => this.stepPosition(1);
      actions.ArrowDown = () => this.stepPosition(-1);
    }
    return actions;
  }
}

function classToggle() {
  const name = address.get("class");
  const isOn = !address.get("all_classes");
  const flip = () => settings.change({ all_classes: isOn ? 1 : null });
  return (
    name !== null && button(`Only ${name}`, null, flip, { class: "toggle", "aria-pressed": isOn })
  );
}

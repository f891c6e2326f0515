// The ways to show a drawing's panels: on top of each other, side by side, or one alone.

import { capitalised } from "../shared/format.js";

/** Each has a `value`, a `label`, and `scenes`: the content of each picture. */
export function arrangementsOf(panels) {
  const alone = panels.map((panel, place) => ({
    value: String(place),
    label: capitalised(panel.kind || panel.title.split(":")[0] || "picture"),
    scenes: [sceneOf([panel], panel.title)],
  }));
  if (panels.length < 2) return alone;
  const sides = panels.filter((panel) => ["truth", "prediction"].includes(panel.kind));
  const overlay = { value: "overlay", label: "Overlay", scenes: [sceneOf(sides, "")] };
  const all = { value: "all", label: "Side by side", scenes: alone.map((each) => each.scenes[0]) };
  return canOverlay(sides) ? [overlay, all, ...alone] : [all, ...alone];
}

export function viewerArrangement(panels, chosen) {
  const arrangements = arrangementsOf(panels);
  return arrangements.find((each) => each.value === chosen) ?? arrangements[0];
}

/** A tile has room for one picture: by default, the one that shows the errors best. */
export function tileArrangement(drawing, chosen, side) {
  const { panels } = drawing;
  const single = arrangementsOf(panels).filter((each) => each.scenes.length === 1);
  const errors = panels.findIndex((panel) => panel.kind === "errors" && !panel.is_opaque);
  const ofSide = panels.findIndex((panel) => panel.kind === side);
  const preferred = [chosen, "overlay", errors, ofSide, mainPanel(drawing) ?? 0].map(String);
  return preferred.map((value) => single.find((each) => each.value === value)).find(Boolean);
}

/** Where the panels are successive frames: the place of the one at the drawing's position. */
export function mainPanel({ panels, position }) {
  const showsFrames =
    position !== null && panels.length > 1 && panels.every((panel) => !panel.kind);
  if (!showsFrames) return null;
  return position.earlier_frame === null ? 0 : 1;
}

/** Outlines can share a picture. Two maps that each fill it cannot. */
function canOverlay(sides) {
  const isOutlined = (panel) =>
    !panel.layer || panel.outlines.some((outline) => outline.shape === "polygon");
  return sides.length === 2 && sides.every(isOutlined);
}

function sceneOf(panels, title) {
  return {
    title,
    panels,
    size: panels[0]?.size,
    photograph: panels[0]?.photograph,
    layers: panels.filter((panel) => panel.layer),
    outlines: panels.flatMap((panel) => panel.outlines),
    hasBothSides: panels.length > 1 || !panels[0]?.kind,
  };
}

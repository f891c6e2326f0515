// The shapes of true and predicted objects.

import { svg } from "../shared/dom.js";
import { roleColour } from "../shared/figures.js";
import { rgb } from "../shared/format.js";
import { boundsOf, cornersOf, iou } from "./regions.js";

const SAME_OBJECT = 0.9; // the IoU from which an outline is a mark's own

/** A scene's outlines with their looks. With `marks`, all others are dimmed. */
export function shownOutlines(content, marks, hidden) {
  const outlines = content.outlines
    .filter((outline) => outline.points.length > 0)
    .map((outline) => ({
      ...outline,
      bounds: boundsOf(outline.points),
      isDimmed: marks.length > 0,
    }));
  for (const mark of marks) {
    const own = closestOutline(outlines, mark);
    const marked = { isDimmed: false, isMarked: true };
    if (own) Object.assign(own, marked, { label: own.label || mark.label });
    else
      outlines.push({
        ...mark,
        ...marked,
        shape: "polygon",
        points: cornersOf(mark.box),
        bounds: mark.box,
      });
  }
  const showsPredictions = content.hasBothSides && !hidden.includes("prediction");
  return outlines
    .filter((outline) => !hidden.includes(outline.side))
    .map((outline) => {
      const isTruth = outline.side === "truth";
      const isNamedTwice =
        showsPredictions && isTruth && outline.role === "right" && !outline.isMarked;
      return {
        ...outline,
        isDashed: isTruth && (content.hasBothSides || outline.isMarked),
        label: isNamedTwice ? "" : outline.label,
        colour: outline.colour ? rgb(outline.colour) : roleColour(outline.role),
      };
    });
}

function closestOutline(outlines, mark) {
  const overlap = (outline) => iou(outline.bounds, mark.box);
  return outlines
    .filter((outline) => outline.side === mark.side && overlap(outline) >= SAME_OBJECT)
    .sort((a, b) => overlap(b) - overlap(a))[0];
}

export function outlineNode({
  shape,
  points,
  side,
  role,
  label,
  colour,
  isDashed,
  isDimmed,
  isMarked,
}) {
  if (shape === "tag") return null;
  const paths = {
    polygon: () => `M${points.join("L")}Z`,
    line: () => `M${points.join("L")}`,
    dots: () => points.map((point) => `M${point}h0`).join(""),
  };
  const looks = [
    "outline",
    shape,
    side,
    role,
    isDashed && "dashed",
    isDimmed && "dimmed",
    isMarked && "marked",
  ];
  const attributes = {
    class: looks.filter(Boolean).join(" "),
    d: paths[shape](),
    "--colour": colour,
  };
  return svg("path", attributes, label && svg("title", {}, label));
}

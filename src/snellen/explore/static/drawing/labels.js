// Put labels beside their outlines, inside the picture and never on each other.

import { svg } from "../shared/dom.js";
import { clamp, sharedArea } from "./regions.js";

const FONT = "600 11px system-ui, sans-serif"; // as in drawing.css
const HEIGHT = 16; // screen pixels
const PADDING = 4;
const LONGEST = 32; // characters
const MOST_COVERED = 0.12; // of the picture; zooming in makes room for more labels
const LEAST_LABELS = 2;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = FONT;

/** Earlier outlines get the better places. `unit` is a screen pixel in the picture's units. */
export function placedLabels(outlines, region, unit) {
  const taken = [];
  const nodes = [];
  let room = MOST_COVERED * region[2] * region[3];
  for (const outline of outlines) {
    if (room <= 0 && nodes.length >= LEAST_LABELS) break;
    const [x, y, width, height] = outline.bounds;
    if (!sharedArea([x, y, width + unit, height + unit], region)) continue;
    const text = shortened(outline.label);
    const textWidth = ruler.measureText(text).width + 2 * PADDING;
    const place = placesFor(outline, [textWidth * unit, HEIGHT * unit], region).find((candidate) =>
      taken.every((other) => !sharedArea(candidate, other)),
    );
    if (!place) continue;
    taken.push(place);
    room -= place[2] * place[3];
    nodes.push(
      svg(
        "g",
        {
          class: "label",
          transform: `translate(${place[0]} ${place[1]}) scale(${unit})`,
          "--colour": outline.colour,
        },
        svg("rect", { width: textWidth, height: HEIGHT, rx: 2 }),
        svg("text", { x: PADDING, y: HEIGHT / 2 }, text),
      ),
    );
  }
  return nodes;
}

/** A prediction's label goes above it if it can, and a true object's below. */
function placesFor(
  { bounds: [x, y, , height], shape, isDashed },
  [labelWidth, labelHeight],
  region,
) {
  const [above, below] = [y - labelHeight, y + height];
  const corners =
    shape === "tag"
      ? [[x - labelWidth / 2, y - labelHeight / 2]]
      : (isDashed ? [below, above, y] : [above, below, y]).map((top) => [x, top]);
  return corners.map(([left, top]) => [
    clamp(left, region[0], Math.max(region[0] + region[2] - labelWidth, region[0])),
    clamp(top, region[1], region[1] + region[3] - labelHeight),
    labelWidth,
    labelHeight,
  ]);
}

function shortened(label) {
  const letters = [...label];
  return letters.length > LONGEST
    ? `${letters.slice(0, LONGEST - 9).join("")}…${letters.slice(-8).join("")}`
    : label;
}

// One zoom for all the pictures of the large view: by wheel, drag, pinch or double click.

import { clamp } from "../drawing/regions.js";

const MOST = 200;
const WHEEL_SPEED = 0.002;
const DOUBLE_CLICK = 3;

export class Zoom {
  constructor(onChange) {
    this.onChange = onChange;
    this.factor = 1;
    this.centre = [0.5, 0.5]; // as fractions of the picture
  }

  reset() {
    this.set(1, [0.5, 0.5]);
  }

  set(factor, centre) {
    this.factor = clamp(factor, 1, MOST);
    this.centre = centre.map((share) => clamp(share, 0.5 / this.factor, 1 - 0.5 / this.factor));
    this.onChange();
  }

  /** The point `anchor` stays where it is on the screen. */
  scale(ratio, anchor = this.centre) {
    const done = clamp(this.factor * ratio, 1, MOST) / this.factor;
    this.set(
      this.factor * done,
      anchor.map((share, axis) => share + (this.centre[axis] - share) / done),
    );
  }

  fit([x, y, width, height], size) {
    this.set(Math.min(size[0] / width, size[1] / height), [
      (x + width / 2) / size[0],
      (y + height / 2) / size[1],
    ]);
  }

  /** The part of a scene to show. It fills the scene's room as far as the picture reaches. */
  regionOf({ node, size }) {
    const screen = node.getBoundingClientRect();
    const unit = Math.max(size[0] / screen.width, size[1] / screen.height) / this.factor;
    const sides = [Math.min(screen.width * unit, size[0]), Math.min(screen.height * unit, size[1])];
    const starts = sides.map((side, axis) =>
      clamp(this.centre[axis] * size[axis] - side / 2, 0, size[axis] - side),
    );
    return [...starts, ...sides];
  }

  listenTo(scene) {
    const { node } = scene;
    const pointers = new Map();
    const shareAt = (x, y) => {
      const point = new DOMPoint(x, y).matrixTransform(node.getScreenCTM().inverse());
      return [point.x / scene.size[0], point.y / scene.size[1]];
    };
    const onWheel = (event) => {
      event.preventDefault();
      this.scale(Math.exp(-event.deltaY * WHEEL_SPEED), shareAt(event.clientX, event.clientY));
    };
    node.addEventListener("wheel", onWheel, { passive: false });
    node.addEventListener("dblclick", (event) => {
      if (this.factor > 1) this.reset();
      else this.scale(DOUBLE_CLICK, shareAt(event.clientX, event.clientY));
    });
    node.addEventListener("pointerdown", (event) => {
      node.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    node.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
    node.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      const now = [event.clientX, event.clientY];
      const other = [...pointers.values()].find((point) => point !== before);
      pointers.set(event.pointerId, now);
      if (other) this.scale(distance(now, other) / distance(before, other), shareAt(...other));
      else this.drag(shareAt(...before), shareAt(...now));
    });
  }

  drag(from, to) {
    this.set(
      this.factor,
      this.centre.map((share, axis) => share + from[axis] - to[axis]),
    );
  }
}

function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
}

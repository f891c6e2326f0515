// Rectangles in a picture's own units, as [x, y, width, height].

const CONTEXT = 1.7; // a crop's side over its object's
const LEAST_SHARE = 0.08; // of the picture's side, so that a tiny object keeps its surroundings

export function boundsOf(points) {
  const ends = (axis) =>
    points.reduce(
      ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])],
      [Infinity, -Infinity],
    );
  const [[left, right], [top, bottom]] = [ends(0), ends(1)];
  return [left, top, right - left, bottom - top];
}

export function cornersOf([x, y, width, height]) {
  return [
    [x, y],
    [x + width, y],
    [x + width, y + height],
    [x, y + height],
  ];
}

export function sharedArea([ax, ay, aWidth, aHeight], [bx, by, bWidth, bHeight]) {
  const width = Math.min(ax + aWidth, bx + bWidth) - Math.max(ax, bx);
  const height = Math.min(ay + aHeight, by + bHeight) - Math.max(ay, by);
  return Math.max(width, 0) * Math.max(height, 0);
}

export function iou(a, b) {
  const shared = sharedArea(a, b);
  return shared && shared / (a[2] * a[3] + b[2] * b[3] - shared);
}

/** The part of a picture that shows some marks with their surroundings. `aspect` is the screen's. */
export function regionAround(marks, size, aspect) {
  const [x, y, width, height] = boundsOf(marks.flatMap((mark) => cornersOf(mark.box)));
  const wantedHeight = Math.max(
    CONTEXT * height,
    (CONTEXT * width) / aspect,
    LEAST_SHARE * size[1],
  );
  const sides = [Math.min(wantedHeight * aspect, size[0]), Math.min(wantedHeight, size[1])];
  const starts = [x + width / 2, y + height / 2].map((centre, axis) =>
    clamp(centre - sides[axis] / 2, 0, size[axis] - sides[axis]),
  );
  return [...starts, ...sides];
}

export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

// The distances, borders and tick marks that the page displays. None of it decides a step.

export const squaredDistance = (a, b) => a.reduce((sum, value, axis) => sum + (value - b[axis]) ** 2, 0);

/** By more than rounding. `scene.py` allows the same, so that a file holds each swap that the page offers. */
export const isBelow = (value, other) => value * (1 + 1e-8) < other;

export const between = (a, b, share) => a.map((value, axis) => value + (b[axis] - value) * share);

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** The least and the greatest value on each axis. */
export function extent(points) {
  const [low, high] = [[...points[0]], [...points[0]]];
  for (const point of points) {
    for (let axis = 0; axis < point.length; axis++) {
      low[axis] = Math.min(low[axis], point[axis]);
      high[axis] = Math.max(high[axis], point[axis]);
    }
  }
  return { low, high, spans: low.map((value, axis) => high[axis] - value) };
}

/** The part of a convex polygon that is nearest to one center, which is empty if an earlier center hides it. */
export function territory(polygon, centers, own) {
  return centers.reduce((corners, other, index) => {
    if (squaredDistance(other, centers[own]) === 0) return index < own ? [] : corners;
    const middle = between(centers[own], other, 0.5);
    return cut(corners, (corner) =>
      middle.reduce((sum, value, axis) => sum + (corner[axis] - value) * (other[axis] - centers[own][axis]), 0),
    );
  }, polygon);
}

function cut(corners, excess) {
  return corners.flatMap((corner, index) => {
    const next = corners[(index + 1) % corners.length];
    const [here, there] = [excess(corner), excess(next)];
    const kept = here <= 0 ? [corner] : [];
    return here <= 0 === there <= 0 ? kept : [...kept, between(corner, next, here / (here - there))];
  });
}

/** At most about `wanted` round values from low to high. */
export function ticks(low, high, wanted) {
  const rough = (high - low) / Math.max(wanted, 2);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= rough * 0.999);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1 || 0;
  return { step, values: Array.from({ length }, (_, index) => (first + index) * step) };
}

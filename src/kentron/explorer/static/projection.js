// From data to screen: a number line, a plane, or a turning box. A screen place is [x, y, nearness].

import { clamp } from "./geometry.js";

const PADDING = 1.16;

class Projection {
  /** `axes` holds, for each column, how far one unit goes on the screen. They are at right angles. */
  constructor({ middle, spans }, origin, axes, area) {
    Object.assign(this, { middle, spans, origin, axes, area });
    this.dimensions = axes.length;
  }

  toScreen(point) {
    const place = [...this.origin, 0];
    this.axes.forEach((axis, column) => {
      for (let part = 0; part < 3; part++) place[part] += (point[column] - this.middle[column]) * axis[part];
    });
    return place;
  }

  /** The point that is seen at (x, y), or at the nearest place in the area, and is as deep as `like`. */
  toData([x, y], like = this.middle) {
    const { left, right, top, bottom } = this.area;
    const [fromX, fromY] = this.toScreen(like);
    const [dx, dy] = [clamp(x, left, right) - fromX, clamp(y, top, bottom) - fromY];
    return this.axes.map((axis, column) => {
      const length = Math.hypot(...axis);
      return like[column] + ((axis[0] / length) * dx + (axis[1] / length) * dy) / length;
    });
  }

  /** Whether a point is in the picture, and stays there however the box is turned. */
  shows(point) {
    if (this.depth) return point.every((value, axis) => Math.abs(value - this.middle[axis]) <= this.spans[axis] / 2);
    const [x, y] = this.toScreen(point);
    const { left, right, top, bottom } = this.area;
    return x > left - 3 && x < right + 3 && y > top - 3 && y < bottom + 3;
  }

  /** Rounded to about a pixel, so that what is placed by hand has readable coordinates. */
  snapped(point) {
    return point.map((value, column) => {
      const decimals = Math.ceil(Math.log10(Math.hypot(...this.axes[column]) / 3));
      return decimals > 0 ? Number(value.toFixed(Math.min(decimals, 100))) : Math.round(value);
    });
  }

  /** On the number line the centers float above the points, in two lanes when there is little room. */
  centerPlace(center, index) {
    const place = this.toScreen(center);
    return this.lane ? [place[0], this.lane.y + (index % 2) * this.lane.stagger, 0] : place;
  }

  /** All points at once, as x, y and nearness in turn, without an array for each. */
  placeAll(points) {
    const places = new Float32Array(points.length * 3);
    this.axes.forEach(([dx, dy, dz], column) => {
      const middle = this.middle[column];
      const [x, y] = column === 0 ? this.origin : [0, 0];
      for (let index = 0; index < points.length; index++) {
        const value = points[index][column] - middle;
        places[3 * index] += x + value * dx;
        places[3 * index + 1] += y + value * dy;
        places[3 * index + 2] += value * dz;
      }
    });
    return places;
  }
}

export function project({ low, high, spans }, view) {
  const widest = Math.max(...spans) || 1;
  const box = {
    middle: low.map((value, axis) => (value + high[axis]) / 2),
    spans: spans.map((span) => (span || widest) * PADDING),
  };
  return [onLine, onPlane, inSpace][spans.length - 1](box, view);
}

function onLine(box, { width, height, k }) {
  const area = { left: 14, right: width - 14, top: 8, bottom: height - 56 };
  const projection = new Projection(box, [width / 2, area.bottom], [[(width - 28) / box.spans[0], 0, 0]], area);
  projection.lane = { y: height * 0.36, stagger: width / k < 150 ? 28 : 0 };
  return projection;
}

function onPlane(box, { width, height, equalScales }) {
  const area = { left: width < 480 ? 52 : 64, right: width - 16, top: 8, bottom: height - 44 };
  let scales = [(area.right - area.left) / box.spans[0], (area.bottom - area.top) / box.spans[1]];
  if (equalScales) scales = scales.map(() => Math.min(...scales));
  const origin = [(area.left + area.right) / 2, (area.top + area.bottom) / 2];
  return new Projection(
    box,
    origin,
    [
      [scales[0], 0, 0],
      [0, -scales[1], 0],
    ],
    area,
  );
}

function inSpace(box, { width, height, equalScales, turn, tilt }) {
  const sides = box.spans.map((span) => (equalScales ? span / Math.max(...box.spans) : 1));
  const [sin, cos, sinTilt, cosTilt] = [Math.sin(turn), Math.cos(turn), Math.sin(tilt), Math.cos(tilt)];
  // The size leaves room for every turn, so the box does not breathe as it rotates.
  const diagonal = Math.hypot(sides[0], sides[1]);
  const size = Math.min((width - 84) / diagonal, (height - 44) / (sides[2] * cosTilt + diagonal * sinTilt));
  const directions = [
    [cos, sin * sinTilt, sin * cosTilt],
    [sin, -cos * sinTilt, -cos * cosTilt],
    [0, -cosTilt, sinTilt],
  ];
  const axes = directions.map((direction, axis) =>
    direction.map((part) => (part * size * sides[axis]) / box.spans[axis]),
  );
  const projection = new Projection(box, [width / 2 + 10, height / 2 - 12], axes, {
    left: 0,
    right: width,
    top: 0,
    bottom: height,
  });
  projection.depth = size;
  return projection;
}

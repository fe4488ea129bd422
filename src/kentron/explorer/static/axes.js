// Axes, grid and walls, behind the points.

import { label, line, polyline } from "kentron/dom.js";
import { shortened, tick } from "kentron/format.js";
import { between, clamp, ticks } from "kentron/geometry.js";

export const axesFor = (projection, names) =>
  [numberLine, plane, box][projection.dimensions - 1](
    projection,
    names.map((name) => shortened(name, 36)),
  );

/** The tick marks of one axis between two data values, spaced to fit their labels. */
function marksAlong(from, to, pixels, room) {
  const marks = (wanted) => {
    const { values, step } = ticks(from, to, wanted);
    return values.map((value) => ({ value, text: tick(value, step) }));
  };
  const longest = Math.max(0, ...marks(pixels / room).map(({ text }) => text.length));
  return marks(pixels / Math.max(room, longest * 9));
}

function horizontal(projection, name, gridTop) {
  const { left, right, top, bottom } = projection.frame;
  const [from, to] = [left, right].map((x) => projection.toData([x, top])[0]);
  return [
    ...marksAlong(from, to, right - left, 44).flatMap(({ value, text }) => {
      const [x] = projection.toScreen(projection.middle.with(0, value));
      return [
        line([x, gridTop], [x, bottom], { class: "grid" }),
        line([x, bottom], [x, bottom + 4], { class: "axis" }),
        label([x, bottom + 14], text, "middle"),
      ];
    }),
    line([left, bottom], [right, bottom], { class: "axis" }),
    label([(left + right) / 2, bottom + 31], name, "middle", { class: "name" }),
  ];
}

const numberLine = (projection, [name]) => horizontal(projection, name, projection.frame.bottom);

function plane(projection, names) {
  const { left, right, top, bottom } = projection.frame;
  const [from, to] = [bottom, top].map((y) => projection.toData([left, y])[1]);
  const upright = names[1].length > 2 ? { transform: `rotate(-90 14 ${(top + bottom) / 2})` } : {};
  return [
    ...marksAlong(from, to, bottom - top, 36).flatMap(({ value, text }) => {
      const [, y] = projection.toScreen(projection.middle.with(1, value));
      const fitted = text.length > 6 ? { textLength: left - 26, lengthAdjust: "spacingAndGlyphs" } : {};
      return [line([left, y], [right, y], { class: "grid" }), label([left - 6, y], text, "end", fitted)];
    }),
    ...horizontal(projection, names[0], top),
    line([left, top], [left, bottom], { class: "axis" }),
    label([14, (top + bottom) / 2], names[1], "middle", { class: "name", ...upright }),
  ];
}

/** A floor and the two far walls. A corner is named by its side, -1 or 1, of each axis. */
function box(projection, names) {
  const { middle, spans, axes, frame } = projection;
  const corner = (sides) => projection.toScreen(sides.map((side, axis) => middle[axis] + (side * spans[axis]) / 2));
  const far = [axes[0][2] > 0 ? -1 : 1, axes[1][2] > 0 ? -1 : 1, -1];
  const walls = [0, 1, 2].map((fixed) => {
    const outline = [
      [-1, -1],
      [-1, 1],
      [1, 1],
      [1, -1],
      [-1, -1],
    ];
    return polyline(
      outline.map((sides) => corner(sides.toSpliced(fixed, 0, far[fixed]))),
      { class: "wall" },
    );
  });
  const leftmost = [axes[0][0] > 0 ? -1 : 1, axes[1][0] > 0 ? -1 : 1, 0];
  const edges = [[0, -far[1], -1], [-far[0], 0, -1], leftmost];
  const rulers = edges.flatMap((edge, axis) => {
    const [from, to] = [-1, 1].map((side) => corner(edge.with(axis, side)));
    const pixels = Math.hypot(to[0] - from[0], to[1] - from[1]);
    const [inner, outer] = [corner([0, 0, edge[2]]), corner(edge)];
    const [dx, dy] = axis === 2 ? [-1, 0] : [outer[0] - inner[0], outer[1] - inner[1] + 20];
    const beside = ([x, y], gap) => [x + (dx / Math.hypot(dx, dy)) * gap, y + (dy / Math.hypot(dx, dy)) * gap];
    const low = middle[axis] - spans[axis] / 2;
    const marks = pixels < 60 ? [] : marksAlong(low, low + spans[axis], pixels, 42);
    // A name that stands to the side needs room for half its own length.
    const sideways = Math.abs(dx / Math.hypot(dx, dy));
    const tickReach = sideways * Math.max(0, ...marks.map(({ text }) => text.length - 2)) * 3.4;
    const [x, y] = beside(outer, 38 + 2 * tickReach + (axis === 2 ? 0 : sideways * names[axis].length * 3.4));
    const margin = axis === 2 ? 9 : names[axis].length * 3.6;
    const place = [clamp(x, margin, frame.right - margin), Math.min(y, frame.bottom - 9)];
    const upright = axis === 2 && names[2].length > 2 ? { transform: `rotate(-90 ${place.join(" ")})` } : {};
    return [
      ...marks.flatMap(({ value, text }) => {
        const share = (value - low) / spans[axis];
        const onWalls = axis === 2 ? [[far[0], -far[1], 0], far, [-far[0], far[1], 0]] : [edge, far, far.with(2, 1)];
        return [
          polyline(
            onWalls.map((sides) => corner(sides.with(axis, 2 * share - 1))),
            { class: "grid", fill: "none" },
          ),
          label(beside(between(from, to, share), 15 + tickReach), text, "middle"),
        ];
      }),
      line(from, to, { class: "axis" }),
      label(place, names[axis], "middle", { class: "name", ...upright }),
    ];
  });
  return [...walls, ...rulers];
}

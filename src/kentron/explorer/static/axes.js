// Axes, grid and walls, behind the points.

import { label, line, polyline } from "./dom.js";
import { shortened, tick } from "./format.js";
import { between, clamp, ticks } from "./geometry.js";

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

/** Along an upright axis the name is turned, unless it is as short as "y". */
function axisName(place, name, isUpright) {
  const turn = isUpright && name.length > 2 ? { transform: `rotate(-90 ${place.join(" ")})` } : {};
  return label(place, name, "middle", { class: "name", ...turn });
}

function horizontal(projection, name, gridTop) {
  const { left, right, top, bottom } = projection.area;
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
    axisName([(left + right) / 2, bottom + 31], name, false),
  ];
}

const numberLine = (projection, [name]) => horizontal(projection, name, projection.area.bottom);

function plane(projection, names) {
  const { left, right, top, bottom } = projection.area;
  const [from, to] = [bottom, top].map((y) => projection.toData([left, y])[1]);
  return [
    ...marksAlong(from, to, bottom - top, 36).flatMap(({ value, text }) => {
      const [, y] = projection.toScreen(projection.middle.with(1, value));
      const fitted = text.length > 6 ? { textLength: left - 26, lengthAdjust: "spacingAndGlyphs" } : {};
      return [line([left, y], [right, y], { class: "grid" }), label([left - 6, y], text, "end", fitted)];
    }),
    ...horizontal(projection, names[0], top),
    line([left, top], [left, bottom], { class: "axis" }),
    axisName([14, (top + bottom) / 2], names[1], true),
  ];
}

// In the box a place is named by its side, from -1 to 1, of each axis.
const OUTLINE = [
  [-1, -1],
  [-1, 1],
  [1, 1],
  [1, -1],
  [-1, -1],
];

/** A floor, the two far walls, and a ruler along one free edge for each axis. */
function box(projection, names) {
  const { middle, spans, axes } = projection;
  const at = (sides) => projection.toScreen(sides.map((side, axis) => middle[axis] + (side * spans[axis]) / 2));
  const far = [axes[0][2] > 0 ? -1 : 1, axes[1][2] > 0 ? -1 : 1, -1];
  const walls = far.map((side, axis) => OUTLINE.map((sides) => at(sides.toSpliced(axis, 0, side))));
  const leftmost = [axes[0][0] > 0 ? -1 : 1, axes[1][0] > 0 ? -1 : 1, 0];
  const edges = [[0, -far[1], -1], [-far[0], 0, -1], leftmost];
  return [
    ...walls.map((corners) => polyline(corners, { class: "wall" })),
    ...edges.flatMap((edge, axis) => ruler(projection, { at, far, edge, axis }, names[axis])),
  ];
}

function ruler({ middle, spans, area }, { at, far, edge, axis }, name) {
  const isUpright = axis === 2;
  const [from, to] = [-1, 1].map((side) => at(edge.with(axis, side)));
  const pixels = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const low = middle[axis] - spans[axis] / 2;
  const marks = pixels < 60 ? [] : marksAlong(low, low + spans[axis], pixels, 42);
  const [dx, dy] = isUpright ? [-1, 0] : outward(at([0, 0, -1]), at(edge));
  const beside = ([x, y], gap) => [x + dx * gap, y + dy * gap];
  // Text that stands to the side needs room for half its own length.
  const halfWidth = (letters) => Math.abs(dx) * letters * 3.4;
  const tickReach = halfWidth(Math.max(0, ...marks.map(({ text }) => text.length - 2)));
  const overWalls = isUpright ? [[far[0], -far[1], 0], far, [-far[0], far[1], 0]] : [edge, far, far.with(2, 1)];
  const grid = marks.flatMap(({ value, text }) => {
    const share = (value - low) / spans[axis];
    const path = overWalls.map((sides) => at(sides.with(axis, 2 * share - 1)));
    return [polyline(path, { class: "grid" }), label(beside(between(from, to, share), 15 + tickReach), text, "middle")];
  });
  const [x, y] = beside(at(edge), 38 + 2 * tickReach + (isUpright ? 0 : halfWidth(name.length)));
  const margin = isUpright ? 9 : name.length * 3.6;
  const place = [clamp(x, margin, area.right - margin), Math.min(y, area.bottom - 9)];
  return [...grid, line(from, to, { class: "axis" }), axisName(place, name, isUpright)];
}

/** The unit vector from the middle of the floor to an edge, tipped down so that it exists in a level view too. */
function outward(middle, edge) {
  const [dx, dy] = [edge[0] - middle[0], edge[1] - middle[1] + 20];
  return [dx / Math.hypot(dx, dy), dy / Math.hypot(dx, dy)];
}

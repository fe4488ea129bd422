// The canvas: territories, the lines from points to their centers, and the points.

import { clamp, territory } from "./geometry.js";
import { shapeOf } from "./marks.js";
import { paintPixels } from "./pixels.js";

const MOST_SPOKES = 400;
// Beyond this many, shapes would be too small to tell apart and too slow to draw.
export const MOST_SHAPES = 3000;

export const radiusFor = (pointCount, width) => clamp(Math.sqrt(width / pointCount) * 1.9, 1.9, width < 480 ? 5 : 6.5);

/** On a number line, points that would hide each other pile up, so a crowd becomes a histogram. */
export function pileUp(places, radius, room) {
  const binWidth = places.length / 3 > MOST_SHAPES ? 2 : 2 * radius;
  const heights = new Map();
  const levels = Array.from({ length: places.length / 3 }, (_, index) => {
    const bin = Math.round(places[3 * index] / binWidth);
    heights.set(bin, (heights.get(bin) ?? -1) + 1);
    return heights.get(bin);
  });
  const rise = Math.min(2 * radius + 1, room / Math.max(...heights.values()));
  levels.forEach((level, index) => (places[3 * index + 1] -= radius + 4 + level * rise));
}

export function paintTerritories(context, { projection, centers, palette }) {
  const { left, right, top, bottom } = projection.area;
  const onLine = projection.dimensions === 1;
  // A number line borrows the screen's y as a second coordinate, on which no distance depends.
  const lifted = ([x, y]) => (onLine ? [...projection.toData([x, y]), y] : projection.toData([x, y]));
  const whole = [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ].map(lifted);
  const outlines = centers.map((_, cluster) => {
    const outline = new Path2D();
    for (const corner of territory(whole, centers, cluster)) {
      const [x, y] = projection.toScreen(corner);
      outline.lineTo(x, onLine ? corner[1] : y);
    }
    outline.closePath();
    return outline;
  });
  context.save();
  context.beginPath();
  context.rect(left + 1, top + 1, right - left - 2, bottom - top - 2);
  context.clip();
  context.strokeStyle = palette.soft;
  outlines.forEach((outline, cluster) => {
    context.fillStyle = palette.of(cluster);
    context.globalAlpha = 0.065;
    context.fill(outline);
    context.globalAlpha = 0.4;
    context.stroke(outline);
  });
  context.restore();
}

/** `reach` tells how much of a point's line is drawn, so that new lines can grow towards their centers. */
export function paintSpokes(context, { places, labels, centerPlaces, palette }, reach) {
  if (labels.length > MOST_SPOKES) return;
  context.save();
  context.globalAlpha = labels.length > 40 ? 0.26 : 0.45;
  centerPlaces.forEach(([toX, toY], cluster) => {
    context.beginPath();
    labels.forEach((label, index) => {
      if (label !== cluster) return;
      const [x, y] = places.subarray(3 * index);
      context.moveTo(x, y);
      context.lineTo(x + (toX - x) * reach(index), y + (toY - y) * reach(index));
    });
    context.strokeStyle = palette.of(cluster);
    context.stroke();
  });
  context.restore();
}

export function paintPoints(context, picture) {
  const { labels, changed, odds } = picture;
  if (labels.length > MOST_SHAPES) {
    const stressed = odds ? [...odds.keys()].filter((index) => odds[index] * odds.length > 1.001) : changed;
    return paintPixels(context, picture, stressed);
  }
  if (odds) paintOdds(context, picture);
  paintShapes(context, picture);
}

/** The discs have the same area in all, whatever the draw, and share it out as the odds are. */
function paintOdds(context, { places, odds, radius, centers, palette }) {
  const wholeRadius = 2.3 * radius * Math.sqrt(odds.length);
  context.save();
  context.fillStyle = palette.of(centers.length);
  context.globalAlpha = 0.22;
  odds.forEach((share, index) => {
    context.beginPath();
    context.arc(places[3 * index], places[3 * index + 1], wholeRadius * Math.sqrt(share), 0, 2 * Math.PI);
    context.fill();
  });
  context.restore();
}

function paintShapes(context, { places, labels, changed, radius, projection, palette }) {
  const order = [...labels.keys()];
  if (projection.depth) order.sort((a, b) => places[3 * a + 2] - places[3 * b + 2]);
  const ratio = context.getTransform().a;
  context.save();
  context.strokeStyle = palette.card;
  context.lineWidth = 0.36;
  for (const index of order) {
    const size = radius * ratio * (projection.depth ? 1 + (0.35 * places[3 * index + 2]) / projection.depth : 1);
    context.setTransform(size, 0, 0, size, places[3 * index] * ratio, places[3 * index + 1] * ratio);
    context.fillStyle = palette.of(labels[index]);
    if (labels.length <= MOST_SPOKES) context.stroke(shapeOf(labels[index]));
    context.fill(shapeOf(labels[index]));
  }
  context.restore();
  context.strokeStyle = palette.ink;
  context.globalAlpha = changed.length > 12 ? 0.6 : 0.9;
  for (const index of changed) {
    context.beginPath();
    context.arc(places[3 * index], places[3 * index + 1], radius * 1.5 + 1.5, 0, 2 * Math.PI);
    context.stroke();
  }
  context.globalAlpha = 1;
}

// A point's squared distances in words and figures that agree with each other, and with the cluster that it joins.

import { list, number } from "./format.js";
import { isBelow } from "./geometry.js";

const MOST_EXTRA_DIGITS = 12;
// A mean, or a change of units, leaves a center on a point off by about this share of a column's span.
const ROUNDING = 1e-13;

function distanceTo(center, point, spans) {
  let sum = 0;
  for (let axis = 0; axis < point.length; axis++) {
    const gap = point[axis] - center[axis];
    if (Math.abs(gap) > ROUNDING * spans[axis]) sum += gap * gap;
  }
  return sum;
}

export const distancesTo = (centers, point, spans) => centers.map((center) => distanceTo(center, point, spans));

/** The clusters whose centers are nearest. More than one is a tie. */
export function nearestOf(distances) {
  const least = Math.min(...distances);
  return [...distances.keys()].filter((cluster) => !isBelow(least, distances[cluster]));
}

/** For each point that an assignment has left in a tie, whether it went to the lower number. */
export function tiesIn({ points, spans }, { centers, labels }) {
  const ties = [];
  // Plain loops, as this runs over all points at each step.
  for (let index = 0; index < points.length; index++) {
    const own = distanceTo(centers[labels[index]], points[index], spans);
    for (let cluster = 0; cluster < centers.length; cluster++) {
      if (cluster === labels[index] || isBelow(own, distanceTo(centers[cluster], points[index], spans))) continue;
      ties.push(labels[index] < cluster);
      break;
    }
  }
  return ties;
}

/** The fewest extra digits with which a test passes. */
function digitsUntil(passes) {
  let extra = 0;
  while (extra < MOST_EXTRA_DIGITS && !passes(extra)) extra++;
  return extra;
}

/** Those that it takes to tell the least of the distances from any that does not tie with it. */
function digitsToPart(distances, size) {
  const least = Math.min(...distances);
  const write = (distance, extra) => number(distance, size ?? distance, { extra });
  const farther = distances.filter((distance) => isBelow(least, distance));
  return digitsUntil((extra) => farther.every((distance) => write(distance, extra) !== write(least, extra)));
}

/** Ties read the same as the least, and nothing else does. With a `size`, they are padded for a column. */
export function written(distances, size) {
  const [least, extra] = [Math.min(...distances), digitsToPart(distances, size)];
  return distances
    .map((distance) => (isBelow(least, distance) ? distance : least))
    .map((distance) => number(distance, size ?? distance, { padded: size !== undefined, extra }));
}

/** The sum that gives the least of the distances, with enough digits in its terms that they add up as written. */
export function workedSum(point, center, spans, distances) {
  const least = Math.min(...distances);
  const write = (sum) => number(sum, least, { extra: digitsToPart(distances) });
  const termsWith = (extra) =>
    point.map((value, axis) => [value, center[axis]].map((part) => number(part, spans[axis], { extra })));
  const addsUp = (extra) =>
    write(termsWith(extra).reduce((sum, [from, to]) => sum + (from - to) ** 2, 0)) === write(least);
  const terms = termsWith(digitsUntil(addsUp)).map(([from, to]) => `(${from} − ${to < 0 ? `(${to})` : to})²`);
  return `${terms.map((term) => term.replaceAll(" ", "\u00a0")).join(" + ")} = ${write(least)}`;
}

/** Python compares the distances as they are stored, so their last digits can overrule the rule. */
export function tieRule(isKept) {
  const exception = ", unless rounding in the computer's last digits breaks it, as it does here";
  return `A tie goes to the lower number${isKept ? "" : exception}.`;
}

/** What there is to say of one point's tie, if it has one. */
export function tieNote(distances, label) {
  const nearest = nearestOf(distances);
  if (nearest.length < 2) return "";
  return `Centres ${list(nearest.map((cluster) => cluster + 1))} are equally near. ${tieRule(label === nearest[0])}`;
}

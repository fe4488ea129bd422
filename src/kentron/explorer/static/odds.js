// The odds that k-means++ gives each point, as the page displays them. Python has made the draws.

import { squaredDistance } from "./geometry.js";

export const LETTERS = ["A", "B", "C"];

export function oddsOfBeingNext(points, centers) {
  const weights = points.map((point) =>
    centers.reduce((least, center) => Math.min(least, squaredDistance(point, center)), centers.length ? Infinity : 1),
  );
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => (total ? weight / total : 1 / points.length));
}

/** A few points to ask about: one with poor odds, one with fair odds and the favorite, in the order of the table. */
export function candidatesAmong(odds) {
  const ranked = [...odds.keys()].filter((point) => odds[point] > 0).sort((a, b) => odds[a] - odds[b]);
  const chosen = [0.15, 0.55, 1].map((share) => ranked[Math.round(share * (ranked.length - 1))]);
  return [...new Set(chosen)].sort((a, b) => a - b);
}

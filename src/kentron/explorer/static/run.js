// One run as Python computed it. Position 0 is the start, odd positions follow an assignment, even ones a move or a
// swap. Before 0, k-means++ takes two positions for each center: one asks for the odds, and one shows them.

import { candidatesAmong, oddsOfBeingNext } from "./odds.js";

export const UNASSIGNED = -1;

export class Run {
  constructor(record, origin, points) {
    Object.assign(this, { record, origin, points });
    this.start = record.centers[0];
    this.k = this.start.length;
    this.first = origin.start === "k-means++" ? -2 * this.k : 0;
    this.end = this.endAfter(0);
  }

  /** The position at which the run is stable, after this many swaps. */
  endAfter(swaps) {
    return (this.record.swaps[swaps]?.position ?? this.record.wcss.length + 1) - 1;
  }

  /** Everything that there is to show at one position. */
  at(position) {
    return position < 0 ? this.#drawingAt(position) : this.#stepAt(position);
  }

  #drawingAt(position) {
    const centers = this.start.slice(0, Math.floor((position - this.first) / 2));
    const odds = oddsOfBeingNext(this.points, centers);
    const showsOdds = position % 2 !== 0;
    return {
      ...this.#stepAt(0),
      ...{ position, centers, kind: showsOdds ? "odds" : "draw", due: "draw", nextLabels: null },
      odds: showsOdds ? odds : null,
      candidates: candidatesAmong(odds),
    };
  }

  #stepAt(position) {
    const [moves, rounds] = [Math.floor(position / 2), Math.ceil(position / 2)];
    const labels = new Int8Array(this.points.length).fill(UNASSIGNED);
    let changed = [];
    for (let round = 0; round < rounds; round++) changed = assign(labels, this.record, round);
    const nextLabels = labels.slice();
    if (moves === rounds) assign(nextLabels, this.record, rounds);
    const sizes = Array(this.k).fill(0);
    if (position > 0) for (const label of labels) sizes[label]++;
    const swaps = this.record.swaps.filter((swap) => swap.position <= position);
    const isSwap = swaps.at(-1)?.position === position;
    const kind = position === 0 ? "start" : position % 2 ? "assign" : isSwap ? "swap" : "move";
    const end = this.endAfter(swaps.length);
    return {
      ...{ position, kind, end, swaps, labels, sizes },
      due: position === end ? null : kind === "assign" ? "move" : "assign",
      iteration: rounds,
      centers: this.record.centers[moves],
      trail: this.record.centers.slice(0, moves),
      history: this.record.wcss.slice(0, position),
      wcss: this.record.wcss[position - 1],
      // The clusters that an assignment to these centers gives, or has given.
      nextLabels,
      // In the first assignment no point has a cluster to leave.
      changed: kind === "assign" && position > 1 ? changed : [],
      odds: null,
      candidates: [],
    };
  }
}

/** Give the points that changed in one round their new clusters, and say which they were. */
export function assign(labels, { gaps, clusters }, round) {
  let point = -1;
  return gaps[round].map((gap, index) => {
    point += gap;
    labels[point] = Number(clusters[round][index]);
    return point;
  });
}

/** The same text for two groupings that differ only in how the clusters are numbered. */
export function groupingKey(labels) {
  const order = [...new Set(labels)];
  return labels.map((label) => order.indexOf(label)).join("");
}

// One run as Python computed it. Position 0 is the start, odd positions follow an assignment, even ones a move.

export const UNASSIGNED = -1;

export class Run {
  constructor(record, origin, pointCount) {
    Object.assign(this, { record, origin, pointCount });
    this.k = record.centers[0].length;
    this.end = record.wcss.length;
  }

  /** Everything that there is to show at one position. */
  at(position) {
    const moves = Math.floor(position / 2);
    const labels = new Int8Array(this.pointCount).fill(UNASSIGNED);
    let changed = [];
    for (let round = 0; round < Math.ceil(position / 2); round++) changed = this.#assign(labels, round);
    const sizes = Array(this.k).fill(0);
    if (position > 0) for (const label of labels) sizes[label]++;
    const kind = position === 0 ? "start" : position % 2 ? "assign" : "move";
    return {
      position,
      kind,
      due: position === this.end ? null : kind === "assign" ? "move" : "assign",
      iteration: Math.ceil(position / 2),
      centers: this.record.centers[moves],
      trail: this.record.centers.slice(0, moves),
      history: this.record.wcss.slice(0, position),
      wcss: this.record.wcss[position - 1],
      labels,
      sizes,
      // In the first assignment no point has a cluster to leave.
      changed: kind === "assign" && position > 1 ? changed : [],
    };
  }

  #assign(labels, round) {
    let point = -1;
    return this.record.gaps[round].map((gap, index) => {
      point += gap;
      labels[point] = Number(this.record.clusters[round][index]);
      return point;
    });
  }
}

/** The same text for two groupings that differ only in how the clusters are numbered. */
export function groupingKey(labels) {
  const order = [...new Set(labels)];
  return labels.map((label) => order.indexOf(label)).join("");
}

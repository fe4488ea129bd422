// What the learner has chosen and where the run stands. Each action ends by telling the views.

import { extent, isBelow } from "./geometry.js";
import { Run } from "./run.js";

export const METHODS = ["random", "k-means++"];
export const MOST_CENTERS = 8;
export const MOST_COLUMNS = 3;

export class Session {
  method = "random";
  picked = null;
  /** It counts the times that all actions asked for have been done. */
  turn = 0;
  #views = [];
  #queue = Promise.resolve();
  #waiting = 0;
  /** As it was asked for. Columns with few different values may allow less. */
  #k;
  #seed = -1;
  #forecast = null;
  #finished = new Map();

  constructor(lesson, source, { onBusy, onProblem }) {
    Object.assign(this, { lesson, source, onBusy, onProblem });
  }

  watch(view) {
    this.#views.push(view);
  }

  /** The runs that have reached their end on these points with this K. */
  get finished() {
    const key = JSON.stringify([this.choice, this.run.k]);
    if (!this.#finished.has(key)) this.#finished.set(key, new Map());
    return this.#finished.get(key);
  }

  /** Where the centers will go, from a prediction until the move that it is about is over. */
  get forecast() {
    const { run, from, to } = this.#forecast ?? {};
    const { position } = this.frame;
    return run === this.run && from <= position && position <= to ? run.record.centers[to / 2] : null;
  }

  /** Whether the run has ended worse than the best that the search found. */
  get isStuck() {
    return !this.frame.due && isBelow(this.scene.best?.[this.run.k - 1]?.wcss, this.frame.wcss);
  }

  /** Swaps go on only while they help, or they would go round in circles. */
  get canSwap() {
    const { swaps, history, wcss } = this.frame;
    const before = swaps.length ? history[swaps.at(-1).position - 2] : Infinity;
    return this.isStuck && isBelow(wcss, before) && swaps.length < this.lesson.limits.swaps;
  }

  nameOf(point) {
    return (
      this.scene.names?.[point] ??
      (point < this.scene.ownCount ? `${point + 1}` : `added ${point + 1 - this.scene.ownCount}`)
    );
  }

  firstK(dataset) {
    return dataset === this.lesson.datasets[0] ? this.lesson.opening.origin.k : dataset.k;
  }

  firstStart(dataset, columns, k, method = this.method) {
    const { datasets, opening } = this.lesson;
    const isOpening = dataset === datasets[0] && `${columns}` === `${dataset.firstColumns}` && k === opening.origin.k;
    if (isOpening && (opening.origin.start !== "random" || method === "random")) return opening.origin;
    return k === dataset.presetK ? { k, start: "preset" } : { k, start: method, seed: 0 };
  }

  /** Go to the state that `read` gives. If it cannot be had, the page stays as it is, or opens as usual. */
  restore(read) {
    return this.#act(async () => {
      try {
        const { choice, origin, method, swaps, position } = read();
        await this.#load(choice, origin, swaps);
        this.#k = origin.k;
        if (!METHODS.includes(origin.start)) [this.method, this.#seed] = [method, -1];
        this.#goTo(Math.min(Math.max(position, this.run.first), this.run.endAfter(swaps)));
      } catch (error) {
        if (!this.run) await this.#open(this.lesson.datasets[0], this.lesson.opening.scale);
        throw new Error(`The link cannot be followed. ${error.message}`);
      }
    });
  }

  open(key) {
    return this.#act(() => this.#open(this.#datasetFor(key), "raw"));
  }

  setColumns(columns) {
    return this.#act(() => this.#begin({ ...this.choice, columns, added: [] }, this.#k));
  }

  setScale(scale) {
    return this.#act(() => this.#load({ ...this.choice, scale }, this.run.origin));
  }

  setK(k) {
    return this.#act(() => this.#begin(this.choice, k));
  }

  setMethod(method) {
    return this.#act(() => this.#load(this.choice, { k: this.run.k, start: method, seed: 0 }));
  }

  newStart() {
    return this.#act(() => this.#drawStart(this.method));
  }

  /** Go to a new k-means++ start, before its first draw. */
  watchDraws() {
    return this.#act(async () => {
      if (this.method !== "k-means++") this.#seed = -1;
      await this.#drawStart("k-means++");
      this.#goTo(this.run.first);
    });
  }

  showBest() {
    return this.#act(async () => {
      await this.#load(this.choice, { k: this.run.k, start: "best" });
      this.#goTo(this.run.end);
    });
  }

  reset() {
    return this.#act(() => {
      const { resetsToPreset, presetK: k } = this.dataset;
      return resetsToPreset && this.run.k === k ? this.#load(this.choice, { k, start: "preset" }) : this.#goTo(0);
    });
  }

  /** Take the step that is due, if it is of this kind. */
  advance(kind) {
    return this.#act(
      () => this.frame.due && this.frame.due === (kind ?? this.frame.due) && this.#goTo(this.frame.position + 1),
    );
  }

  back() {
    return this.#act(() => this.#goTo(Math.max(this.run.first, this.frame.position - 1)));
  }

  swap() {
    return this.#act(async () => this.canSwap && this.#goTo((await this.nextSwap()).position));
  }

  /** The swap that would follow the end on show. The server computes it when it is first needed. */
  async nextSwap() {
    const { run, choice, frame } = this;
    const made = frame.swaps.length;
    if (!run.record.swaps[made]) run.record = await this.source.run(choice, run.origin, made + 1);
    return run.record.swaps[made];
  }

  /** Start anew, with one center at `place(where it is now)`. */
  placeCenter(index, place) {
    return this.#act(() => {
      const centers = this.#allCenters;
      return this.#load(this.choice, this.#placedStart(centers.with(index, place(centers[index]))));
    });
  }

  addPoint(point) {
    return this.#act(() => {
      const [added, most] = [[...this.choice.added, this.#inRawUnits(point)], this.lesson.limits.added];
      if (added.length > most) throw new Error(`At most ${most} points can be added.`);
      return this.#load({ ...this.choice, added }, this.#placedStart(this.#allCenters));
    });
  }

  removeAdded() {
    return this.#act(() => this.#begin({ ...this.choice, added: [] }, this.#k));
  }

  pick(point) {
    this.picked = point;
    this.#tell();
  }

  /** Show where the centers will be at a position. */
  showForecast(run, position) {
    this.#forecast = { run, from: this.frame.position, to: position };
    this.#tell();
  }

  /** The run from a start, without showing it. */
  async fetchRun(origin, choice = this.choice, scene = this.scene, swaps = 0) {
    return new Run(await this.source.run(choice, origin, swaps), origin, scene.points);
  }

  /** With those that k-means++ has yet to show. */
  get #allCenters() {
    return this.frame.position < 0 ? this.run.start : this.frame.centers;
  }

  #datasetFor(key) {
    return this.lesson.datasets.find((entry) => entry.key === key);
  }

  #open(dataset, scale) {
    return this.#begin({ dataset: dataset.key, columns: dataset.firstColumns, scale, added: [] }, this.firstK(dataset));
  }

  async #begin(choice, k) {
    const origin = this.firstStart(this.#datasetFor(choice.dataset), choice.columns, k);
    await this.#load(choice, origin);
    this.#k = k;
    if (!METHODS.includes(origin.start)) this.#seed = -1;
  }

  async #drawStart(method) {
    // Few points allow few starts, so a draw may repeat the one on show.
    const current = `${this.run.start}`;
    for (let tries = 0; tries < 5 && `${this.run.start}` === current; tries++) {
      const seed = (this.#seed + 1) % this.source.starts(this.choice);
      await this.#load(this.choice, { k: this.run.k, start: method, seed });
    }
  }

  /** Its centers are in raw units, so that they stay the same centers when the units change. */
  #placedStart(centers) {
    return { k: centers.length, start: "placed", centers: centers.map((center) => this.#inRawUnits(center)) };
  }

  #inRawUnits(point) {
    const { offset, spread } = this.scene;
    const [raw, largest] = [
      point.map((value, axis) => value * spread[axis] + offset[axis]),
      this.lesson.limits.coordinate,
    ];
    if (raw.every((value) => Math.abs(value) <= largest)) return raw;
    throw new Error(`That is too far out to measure. Stay between −${largest} and ${largest} in raw units.`);
  }

  /** Nothing changes until every answer is in, so that a failed request leaves the page whole. */
  async #load(wanted, origin, swaps = 0) {
    const isNew = JSON.stringify(wanted) !== JSON.stringify(this.choice);
    const [choice, dataset] = [isNew ? wanted : this.choice, this.#datasetFor(wanted.dataset)];
    const scene = isNew ? withAxes(await this.source.scene(choice), choice, dataset) : this.scene;
    const k = origin.centers?.length || Math.min(origin.k, scene.mostK);
    const run = await this.fetchRun({ ...origin, k }, choice, scene, swaps);
    const keepsPoints = dataset === this.dataset && `${choice.columns}` === `${this.choice.columns}`;
    if (!keepsPoints || this.picked >= scene.points.length) this.picked = null;
    Object.assign(this, { dataset, choice, scene, run });
    if (METHODS.includes(origin.start)) [this.method, this.#seed] = [origin.start, origin.seed];
    this.#goTo(0);
    if (isNew) this.#findBest();
  }

  /** On large data the search takes a while, and the steps need not wait for it. */
  #findBest() {
    const { scene } = this;
    scene.bestFound = this.source.best(this.choice).then(
      (best) => (scene.best = best),
      (error) => this.onProblem(error.message),
    );
    scene.bestFound.then(() => this.#tell());
  }

  #goTo(position) {
    const { origin, start } = this.run;
    this.frame = this.run.at(position);
    const { due, swaps, wcss, sizes } = this.frame;
    if (due || origin.start === "best") return;
    this.finished.set(`${start} ${swaps.length}`, { origin, swaps: swaps.length, wcss, sizes });
  }

  /** Actions run in the order asked, however slow the server is. */
  #act(action) {
    this.#waiting++;
    this.onBusy(true);
    this.#queue = this.#queue.then(async () => {
      try {
        await action();
        this.onProblem(null);
      } catch (error) {
        this.onProblem(error.message);
      }
      this.onBusy(--this.#waiting > 0);
      if (!this.#waiting) this.turn++;
      // Outside the queue, so that a fault in a view cannot block later actions.
      queueMicrotask(() => this.#tell());
    });
    return this.#queue;
  }

  #tell() {
    if (this.frame) for (const view of this.#views) view(this);
  }
}

/** The scene as Python sent it, with the names and spans that the views need. */
function withAxes(scene, choice, dataset) {
  const names = choice.columns.map((column) => dataset.columnNames[column]);
  // A z-score has no unit. What stands in brackets stays only where it tells two columns apart.
  const bare = (name) => name?.replace(/(?<=\S)\s*(\(.*\)|\[.*\])$/, "");
  const isShared = (name) => dataset.columnNames.filter((other) => bare(other) === bare(name)).length > 1;
  return {
    ...scene,
    spans: extent(scene.points).spans,
    axisNames: choice.scale === "z" ? names.map((name) => `${isShared(name) ? name : bare(name)}, z-score`) : names,
    ownCount: scene.points.length - choice.added.length,
  };
}

// What the learner has chosen and where the run stands. Each action ends by telling the views.

import { extent } from "kentron/geometry.js";
import { Run } from "kentron/run.js";

export class Session {
  method = "random";
  picked = null;
  /** Where the centers will go, once a prediction has revealed it. */
  forecast = null;
  problem = null;
  #views = [];
  #queue = Promise.resolve();
  #waiting = 0;
  #startNumber = 0;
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

  nameOf(point) {
    return (
      this.scene.names?.[point] ??
      (point < this.scene.ownCount ? `${point + 1}` : `added ${point + 1 - this.scene.ownCount}`)
    );
  }

  open(key, k) {
    return this.#act(async () => {
      const dataset = this.lesson.datasets.find((entry) => entry.key === key);
      const choice = { dataset: key, columns: dataset.firstColumns, scale: "raw", added: [] };
      await this.#load(choice, this.#firstStart(dataset, k ?? dataset.k));
      this.picked = null;
    });
  }

  setColumns(columns) {
    return this.#act(async () => {
      await this.#load({ ...this.choice, columns, added: [] }, this.#drawnStart(this.run.k, 0));
      this.picked = null;
    });
  }

  setScale(scale) {
    return this.#act(() => {
      const { origin, k } = this.run;
      return this.#load({ ...this.choice, scale }, origin.start === "placed" ? this.#drawnStart(k, 0) : origin);
    });
  }

  setK(k) {
    return this.#act(() => this.#load(this.choice, this.#firstStart(this.dataset, k)));
  }

  setMethod(method) {
    return this.#act(() => {
      this.method = method;
      return this.#load(this.choice, this.#drawnStart(this.run.k, 0));
    });
  }

  newStart() {
    return this.#act(async () => {
      // Few points allow few starts, so a draw may repeat the one on show.
      const current = String(this.run.record.centers[0]);
      for (let tries = 0; tries < 5 && String(this.run.record.centers[0]) === current; tries++) {
        const number = (this.#startNumber + 1) % this.source.starts;
        await this.#load(this.choice, this.#drawnStart(this.run.k, number));
      }
    });
  }

  showBest() {
    return this.#act(async () => {
      await this.#load(this.choice, { k: this.run.k, start: "best" });
      this.frame = this.run.at(this.run.end);
    });
  }

  reset() {
    return this.#act(() => {
      const { resetsToPreset, k } = this.dataset;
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
    return this.#act(() => this.#goTo(Math.max(0, this.frame.position - 1)));
  }

  /** Start anew, with one center at `place(where it is now)`. */
  placeCenter(index, place) {
    return this.#act(() => {
      const { centers } = this.frame;
      return this.#load(this.choice, this.#placedStart(centers.with(index, place(centers[index]))));
    });
  }

  addPoint(point) {
    return this.#act(async () => {
      const { offset, spread } = this.scene;
      const added = [...this.choice.added, point.map((value, axis) => value * spread[axis] + offset[axis])];
      if (added.length > this.lesson.mostAdded)
        throw new Error(`At most ${this.lesson.mostAdded} points can be added.`);
      await this.#load({ ...this.choice, added }, this.#placedStart(this.frame.centers));
    });
  }

  removeAdded() {
    return this.#act(async () => {
      await this.#load({ ...this.choice, added: [] }, this.#firstStart(this.dataset, this.run.k));
      this.picked = null;
    });
  }

  pick(point) {
    this.picked = point;
    this.#tell();
  }

  showForecast(centers) {
    this.forecast = centers;
    this.#tell();
  }

  /** The run from a start, without showing it. */
  async fetchRun(origin, choice = this.choice, scene = this.scene) {
    return new Run(await this.source.run(choice, origin), origin, scene.points.length);
  }

  #firstStart(dataset, k) {
    this.#startNumber = -1;
    return dataset.hasPreset && k === dataset.k ? { k, start: "preset" } : this.#drawnStart(k, 0);
  }

  #drawnStart(k, number) {
    return { k, start: this.method, number };
  }

  #placedStart(centers) {
    return { k: centers.length, start: "placed", centers };
  }

  /** Nothing changes until every answer is in, so that a failed request leaves the page whole. */
  async #load(choice, origin) {
    const dataset = this.lesson.datasets.find((entry) => entry.key === choice.dataset);
    const isNew = choice !== this.choice;
    const scene = isNew ? withAxes(await this.source.scene(choice), choice, dataset) : this.scene;
    const run = await this.fetchRun({ ...origin, k: Math.min(origin.k, scene.mostK) }, choice, scene);
    Object.assign(this, { dataset, choice, scene, run });
    this.#startNumber = origin.number ?? this.#startNumber;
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
    const { run } = this;
    this.frame = run.at(position);
    if (this.frame.kind !== "assign" || position > 1) this.forecast = null;
    if (position === run.end && run.origin.start !== "best") {
      this.finished.set(String(run.record.centers[0]), {
        origin: run.origin,
        wcss: this.frame.wcss,
        sizes: this.frame.sizes,
      });
    }
  }

  /** Actions run in the order asked, however slow the server is. */
  #act(action) {
    this.#waiting++;
    this.onBusy(true);
    this.#queue = this.#queue.then(async () => {
      try {
        await action();
        this.problem = null;
      } catch (error) {
        this.problem = error;
      }
      this.onProblem(this.problem?.message);
      this.onBusy(--this.#waiting > 0);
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
  const suffix = choice.scale === "z" ? ", z-score" : "";
  return {
    ...scene,
    spans: extent(scene.points).spans,
    columnNames: choice.columns.map((column) => dataset.columnNames[column]),
    axisNames: choice.columns.map((column) => dataset.columnNames[column] + suffix),
    ownCount: scene.points.length - choice.added.length,
  };
}

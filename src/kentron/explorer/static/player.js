// The step buttons, and playing a run at a chosen speed.

import { byId, changeDetector } from "./dom.js";

const BEATS = [1600, 1000, 550, 250, 80];

export class Player {
  #timer = null;
  #playing = false;

  constructor(session) {
    this.session = session;
    const actions = {
      assign: () => session.advance("assign"),
      move: () => session.advance("move"),
      draw: () => session.advance("draw"),
      swap: () => session.swap().then(() => this.#playOn()),
      back: () => session.back(),
      reset: () => session.reset(),
      "new-start": () => session.newStart(),
      "show-best": () => session.showBest(),
    };
    for (const [id, action] of Object.entries(actions)) {
      byId(id).addEventListener("click", () => {
        this.pause();
        action();
      });
    }
    byId("play").addEventListener("click", () => (this.#playing ? this.pause() : this.#play()));
    const isNewRun = changeDetector();
    session.watch(({ frame, run }) => {
      if (isNewRun(run) || !frame.due) this.pause();
      enableButtons(session);
    });
  }

  /** Milliseconds from one step to the next. */
  get beat() {
    return BEATS[byId("speed").value - 1];
  }

  pause() {
    clearTimeout(this.#timer);
    this.#playing = false;
    byId("play").textContent = "Play";
  }

  async #play() {
    await this.session.advance();
    this.#playOn();
  }

  #playOn() {
    if (!this.session.frame.due) return;
    this.#playing = true;
    byId("play").textContent = "Pause";
    this.#wait();
  }

  #wait() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      await this.session.advance();
      if (this.#playing) this.#wait();
    }, this.beat);
  }
}

function enableButtons({ run, frame: { due, position, odds, centers }, canSwap }) {
  const focused = document.activeElement;
  const next = canSwap ? "swap" : due;
  for (const id of ["assign", "move", "draw", "swap"]) byId(id).disabled = id !== next;
  // A draw and a swap also put a center somewhere, so their buttons take the place of the move's.
  const shown = next === "draw" || next === "swap" ? next : "move";
  for (const id of ["move", "draw", "swap"]) byId(id).hidden = id !== shown;
  byId("draw").textContent = odds ? `Draw centre ${centers.length + 1}` : "Show the odds";
  byId("play").disabled = !due;
  byId("back").disabled = position === run.first;
  // The focus follows the step that is due, so that one key walks through a whole run.
  if (focused?.disabled && focused.closest(".steps")) byId(due ?? "status").focus({ preventScroll: true });
}

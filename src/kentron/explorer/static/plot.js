// The picture: its view, its motion, and the order in which its layers are drawn.

import { axesFor } from "./axes.js";
import { paintPoints, paintSpokes, paintTerritories, pileUp, radiusFor } from "./cloud.js";
import { byId, changeDetector } from "./dom.js";
import { count } from "./format.js";
import { between, clamp, extent } from "./geometry.js";
import { readPalette } from "./marks.js";
import { drawCenters, ghosts, oddsTags, pickedPoint, trails } from "./overlay.js";
import { project } from "./projection.js";

// With equal scales, a column that spans less than this share of the widest would look flat.
const FLATTEST = 1 / 3;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Plot {
  element = byId("plot");
  degrees = Number(byId("rotation").value);
  tilt = 0.35;
  #canvas = this.element.querySelector("canvas");
  // The hint keeps the drawing on the CPU. Where graphics are emulated, that is faster.
  #context = this.#canvas.getContext("2d", { willReadFrequently: true });
  #motion = null;
  #held = null;
  #request = null;
  #isNew = Object.fromEntries(["scene", "columns", "frame", "view", "size"].map((name) => [name, changeDetector()]));

  constructor(session, stepDuration) {
    Object.assign(this, { session, stepDuration });
    new ResizeObserver(() => this.#redraw()).observe(this.element);
    addEventListener("resize", () => this.#fitWindow());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
    for (const id of ["borders", "proportions"]) byId(id).addEventListener("change", () => this.#redraw());
    byId("rotation").addEventListener("input", ({ target }) => this.turnTo(Number(target.value), this.tilt));
    session.watch(() => this.#update());
  }

  turnTo(degrees, tilt) {
    this.degrees = degrees === 360 ? degrees : (degrees + 720) % 360;
    this.tilt = clamp(tilt, 0, 1.3);
    byId("rotation").value = this.degrees;
    byId("rotation").setAttribute("aria-valuetext", `${byId("rotation").value} degrees`);
    this.#redraw();
  }

  /** Show a center under the pointer while it is dragged; null lets go. */
  hold(held) {
    this.#held = held;
    this.#redraw();
  }

  pointNear([x, y], reach) {
    let found = null;
    for (let index = 0; index < this.places.length / 3; index++) {
      const distance = Math.hypot(this.places[3 * index] - x, this.places[3 * index + 1] - y);
      if (distance < reach) [found, reach] = [index, distance];
    }
    return found;
  }

  #update() {
    const { scene, run, frame, choice } = this.session;
    const isNewScene = this.#isNew.scene(scene);
    if (this.#isNew.columns(choice.columns, choice.scale)) {
      this.#offerOptions(scene);
      this.#fitWindow();
    }
    if (isNewScene) this.bounds = extent([...scene.points, ...run.start]);
    if (this.#isNew.frame(frame)) {
      const glides =
        !isNewScene && this.centers.length === frame.centers.length && !this.#held && !reducedMotion.matches;
      this.#motion = glides ? { from: this.centers, labels: this.labels, began: performance.now() } : null;
      this.#held = null;
      this.labels = frame.labels;
    }
    const space = ["a number line", "a plane", "three dimensions"][scene.spans.length - 1];
    this.element.setAttribute(
      "aria-label",
      `${count(scene.points.length, "point")} and ${count(frame.centers.length, "centre")} in ${space}`,
    );
    this.#draw();
  }

  #offerOptions({ spans }) {
    byId("proportions").checked = Math.min(...spans) >= FLATTEST * Math.max(...spans);
    byId("proportions-option").hidden = spans.length === 1;
    byId("borders-option").hidden = spans.length === 3;
    byId("rotation-option").hidden = spans.length < 3;
    this.element.classList.toggle("turns", spans.length === 3);
  }

  /** Tell the stylesheet the height of all else down to the end of the stage, which varies with width and data. */
  #fitWindow() {
    const stage = this.element.closest(".stage");
    const rest = stage.parentElement.offsetTop + stage.offsetHeight - this.element.offsetHeight;
    this.element.style.setProperty("--rest", `${rest}px`);
  }

  #redraw() {
    if (this.bounds) this.#request ??= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    cancelAnimationFrame(this.#request);
    this.#request = null;
    const { scene, frame, picked, forecast, source } = this.session;
    const { width, height, radius } = this.#layOut();
    const progress = this.#glide();
    const { projection, places, centers } = this;
    const picture = {
      ...frame,
      // Read each time: in a frame that is hidden, Firefox computes no styles.
      ...{ projection, places, centers, width, height, radius, palette: readPalette() },
      centerPlaces: centers.map((center, index) => projection.centerPlace(center, index)),
      empty: frame.sizes.map((size) => frame.position > 0 && size === 0),
    };
    const context = this.#context;
    context.clearRect(0, 0, width, height);
    if (byId("borders").checked && projection.dimensions < 3) paintTerritories(context, picture);
    paintSpokes(context, picture, (index) => (this.#motion?.labels[index] === frame.labels[index] ? 1 : progress));
    paintPoints(context, picture);
    const pick = picked === null ? [] : pickedPoint(picture, picked, scene);
    byId("trails").replaceChildren(...trails(picture), ...ghosts(picture, forecast), ...oddsTags(picture), ...pick);
    drawCenters(byId("centers"), picture, source.isLive);
    if (progress < 1) this.#redraw();
  }

  /** Put the centers where they are at this instant, and say how far along the motion is. */
  #glide() {
    const { centers } = this.session.frame;
    const time = this.#motion ? Math.min(1, (performance.now() - this.#motion.began) / this.stepDuration()) : 1;
    const progress = time * time * (3 - 2 * time);
    this.centers =
      time < 1 ? centers.map((center, index) => between(this.#motion.from[index], center, progress)) : centers;
    if (this.#held) this.centers = centers.with(this.#held.index, this.#held.center);
    return progress;
  }

  #layOut() {
    const { scene, run } = this.session;
    const [width, height] = [Math.max(this.element.clientWidth, 120), Math.max(this.element.clientHeight, 120)];
    const radius = radiusFor(scene.points.length, width);
    const turn = (this.degrees * Math.PI) / 180;
    const view = { width, height, k: run.k, equalScales: byId("proportions").checked, turn, tilt: this.tilt };
    // A center that was dragged to the edge would be lost to a turn, other scales or a narrower window.
    const planned = project(this.bounds, view);
    if (!run.start.every((center) => planned.shows(center))) this.bounds = extent([...scene.points, ...run.start]);
    if (this.#isNew.view(this.bounds, ...Object.values(view))) {
      this.projection = project(this.bounds, view);
      this.places = this.projection.placeAll(scene.points);
      if (this.projection.lane) pileUp(this.places, radius, height * 0.3);
      byId("axes").replaceChildren(...axesFor(this.projection, scene.axisNames));
    }
    if (this.#isNew.size(width, height, devicePixelRatio)) {
      Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      this.#context.scale(devicePixelRatio, devicePixelRatio);
    }
    return { width, height, radius };
  }
}

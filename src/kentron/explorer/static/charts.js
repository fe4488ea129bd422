// The sum of squares, three ways: step by step, run by run, and K by K.

import { byId, changeDetector, html, label, line, polyline, square, svg } from "./dom.js";
import { cost, count, sizeList, tick, worseBy } from "./format.js";
import { isBelow, ticks } from "./geometry.js";
import { startName } from "./narration.js";

const MOST_MARKED_STEPS = 40;

export function connectCharts(session) {
  const isNew = changeDetector();
  const draw = () => {
    if (!session.frame || !isNew(session.frame, session.scene.best, byId("wcss-chart").clientWidth)) return;
    drawDescent(session);
    listRuns(session);
    drawElbow(session);
  };
  session.watch(draw);
  new ResizeObserver(draw).observe(byId("wcss-chart").parentElement);
}

/** Grid lines from 0 to `highest`, and the place of the value in each of `slots` even slots. */
function chartFrame(element, slots, highest) {
  const [left, right, top, bottom] = [44, element.clientWidth - 8, 10, element.clientHeight - 20];
  const place = (slot, value) => [
    left + 8 + (slot * (right - left - 16)) / Math.max(slots - 1, 1),
    bottom - ((bottom - top) * value) / (highest || 1),
  ];
  const { values, step } = highest ? ticks(0, highest, (bottom - top) / 22) : { values: [0], step: 1 };
  const grid = values.flatMap((value) => {
    const [, y] = place(0, value);
    return [
      line([left, y], [right, y], { class: value ? "rule" : "axis" }),
      label([left - 6, y], tick(value, step), "end"),
    ];
  });
  return {
    place,
    grid,
    below: (slot, text, anchor = "middle") => label([place(slot, 0)[0], bottom + 13], text, anchor),
  };
}

const dot = ([cx, cy], r, kind) => svg("circle", { cx, cy, r, class: kind });

function drawDescent({ frame: { history, wcss, swaps } }) {
  const element = byId("wcss-chart");
  byId("wcss").textContent = history.length ? cost(wcss) : "–";
  // The width grows in strides, and does not give away how long the run will be.
  const slots = Math.max(8, 2 ** Math.ceil(Math.log2(history.length)));
  const { place, grid, below } = chartFrame(element, slots, Math.max(0, ...history));
  const places = history.map((value, slot) => place(slot, value));
  const marks =
    slots > MOST_MARKED_STEPS
      ? []
      : places.map((at, slot) => (slot % 2 ? square(at, 7, { class: "solid" }) : dot(at, 3.2, "open")));
  marks.push(
    ...swaps.map(({ position }) => label(places[position - 1].with(0, places[position - 1][0] + 8), "swap", "start")),
  );
  const iterations = [0, 1, 2, 3]
    .map((part) => (part * slots) / 4)
    .map((slot) => below(slot, slot ? `${slot / 2 + 1}` : "iteration 1"));
  if (!history.length)
    marks.push(label([element.clientWidth / 2 + 18, 42], "It appears with the first assignment.", "middle"));
  element.replaceChildren(...grid, ...iterations, polyline(places, { class: "curve" }), ...marks);
  const told = history.length ? history.slice(-MOST_MARKED_STEPS).map(cost).join("; ") : "no step yet";
  element.setAttribute("aria-label", `Sum of squares after each step: ${told}`);
}

/** The search is not a proof, so a learner's run may beat it. */
function bestKnown({ scene, run, finished }) {
  const found = scene.best?.[run.k - 1];
  return found && [...finished.values()].reduce((best, other) => (other.wcss < best.wcss ? other : best), found);
}

function listRuns(session) {
  const [best, runs] = [bestKnown(session), [...session.finished.values()]];
  const worst = Math.max(best?.wcss ?? 0, ...runs.map(({ wcss }) => wcss));
  const isAsGood = (wcss) => best && !isBelow(best.wcss, wcss);
  const item = (name, { wcss, sizes }, verdict) =>
    html(
      "li",
      { class: isAsGood(wcss) ? "best" : "" },
      html("span", {}, name),
      html("strong", {}, cost(wcss)),
      html("span", { class: "small" }, `sizes ${sizeList(sizes)}`),
      html("span", { class: "small" }, verdict),
      html("span", { class: "bar", style: `width: ${(100 * wcss) / (worst || 1)}%` }),
    );
  const verdict = ({ wcss }) => (!best ? "" : isAsGood(wcss) ? "as good" : worseBy(wcss, best.wcss));
  const name = ({ origin, swaps }) => startName(origin) + (swaps ? `, after ${count(swaps, "swap")}` : "");
  const first = best ? item("Best known", best, "") : html("li", {}, "Searching for the best grouping…");
  byId("runs").replaceChildren(first, ...runs.map((run) => item(name(run), run, verdict(run))));
  byId("no-runs").hidden = runs.length > 0;
}

function drawElbow(session) {
  const { scene, run } = session;
  const element = byId("elbow-chart");
  if (!scene.best) return element.replaceChildren();
  const costs = scene.best.with(run.k - 1, bestKnown(session)).map(({ wcss }) => wcss);
  const { place, grid, below } = chartFrame(element, costs.length, costs[0]);
  const places = costs.map((value, slot) => place(slot, value));
  const [x, y] = places[run.k - 1];
  element.replaceChildren(
    ...grid,
    ...costs.map((_, slot) => below(slot, slot ? `${slot + 1}` : "K = 1")),
    polyline(places, { class: "curve" }),
    ...places.map((at, slot) => (slot === run.k - 1 ? dot(at, 5, "solid") : dot(at, 3.2, "open"))),
    label([x, y - 14], cost(costs[run.k - 1]), run.k > 6 ? "end" : "start", { class: "name" }),
  );
  element.setAttribute(
    "aria-label",
    `Elbow chart. ${costs.map((value, slot) => `K = ${slot + 1}: ${cost(value)}`).join("; ")}`,
  );
}

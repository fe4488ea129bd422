// The words that go with the picture: the live region that tells each step, and the line beneath the plot.

import { MOST_SHAPES } from "./cloud.js";
import { byId, changeDetector, html } from "./dom.js";
import { distancesTo, tieNote, tieRule, tiesIn, written } from "./distances.js";
import { coordinates, cost, count, list, percent } from "./format.js";

const byTouch = matchMedia("(pointer: coarse)");

export function startName({ start, seed }) {
  const fixed = { preset: "The example's start", placed: "Your own start", best: "The best grouping known" };
  return fixed[start] ?? `${start === "random" ? "Random" : "K-means++"} start ${seed + 1}`;
}

export function connectNarration(session) {
  const isNewFrame = changeDetector();
  byId("proportions").addEventListener("change", () => showHint(session));
  session.watch(({ frame, canSwap }) => {
    showHint(session);
    if (!isNewFrame(frame, canSwap)) return;
    const [headline, detail] = frame.position < 0 ? storyOfDraws(session) : story(session);
    byId("status").replaceChildren(html("strong", {}, headline), ` ${detail}`);
  });
}

function storyOfDraws({ frame: { odds, centers, position }, run }) {
  const next = centers.length + 1;
  if (odds) {
    const rule = next > 1 ? "The farther a point is from all centres, the better its odds." : "All have the same odds.";
    return [`The odds for centre ${next}.`, `${rule} One point is drawn by chance, so it need not be the favourite.`];
  }
  const question = `Which of the lettered points has the best odds of becoming centre ${next}?`;
  if (next === 1) return [`${startName(run.origin)}.`, `It draws one centre at a time from the points. ${question}`];
  return [luckOf(run, position), question];
}

/** Of the center that was drawn on the way to a position. */
function luckOf(run, position) {
  const { odds, centers } = run.at(position - 1);
  const drawn = run.points.findIndex((point) =>
    point.every((value, axis) => value === run.start[centers.length][axis]),
  );
  return `Centre ${centers.length + 1} fell on a point whose odds were ${percent(odds[drawn])}.`;
}

function aboutTies(ties) {
  if (!ties.length) return "";
  const subject = `${count(ties.length, "point")} ${ties.length > 1 ? "are" : "is"}`;
  return ` ${subject} equally near to two or more centres. ${tieRule(ties.every(Boolean))}`;
}

function story({ frame, run, scene, canSwap }) {
  const { kind, iteration, changed, sizes, due } = frame;
  if (kind === "start") {
    const intro = run.first < 0 ? `${luckOf(run, 0)} Back shows the draws.` : "The numbered squares are the centres.";
    return [`${startName(run.origin)}.`, `${intro} No point has a cluster yet: assign each to the nearest centre.`];
  }
  if (kind === "swap") {
    const { center, cluster } = frame.swaps.at(-1);
    const cause = `The sum of squares is up, at ${cost(frame.wcss)}, until the points are assigned again.`;
    return ["A swap.", `Centre ${center + 1}, which is missed least, went to cluster ${cluster + 1}. ${cause}`];
  }
  const empty = sizes.flatMap((size, cluster) => (size ? [] : [cluster + 1]));
  const [cluster, is, keeps] =
    empty.length > 1 ? ["Clusters", "are", "keep their centres"] : ["Cluster", "is", "keeps its centre"];
  const emptyNote = empty.length ? ` ${cluster} ${list(empty)} ${is} empty and ${keeps}.` : "";
  const ties = kind === "assign" ? aboutTies(tiesIn(scene, frame)) : "";
  const ending = `${ties}${emptyNote} The sum of squares is ${cost(frame.wcss)}.`;
  if (!due) {
    const headline = run.origin.start === "best" ? `${startName(run.origin)}.` : `Converged in iteration ${iteration}.`;
    const doubt = canSwap ? " A better grouping is known: which centre would be missed least?" : "";
    return [headline, `No point changed cluster, so the grouping is stable and k-means stops.${ending}${doubt}`];
  }
  const headline = `Iteration ${iteration}, ${kind}.`;
  if (kind === "move") return [headline, `Each centre moved to the mean of its points.${ending}`];
  if (iteration === 1) return [headline, `Each point joined its nearest centre.${ending}`];
  return [
    headline,
    `${count(changed.length, "point")} changed cluster for a nearer centre, marked in the picture.${ending}`,
  ];
}

function showHint(session) {
  const text = session.picked === null ? advice(session) : aboutPoint(session, session.picked);
  if (byId("hint").textContent !== text) byId("hint").textContent = text;
}

function advice({ scene, source, frame }) {
  const dimensions = scene.spans.length;
  return [
    dimensions > 1 &&
      !byId("proportions").checked &&
      "The axes have different scales, so what looks nearest may not be.",
    frame.odds &&
      (scene.points.length > MOST_SHAPES
        ? "Points with odds above the average have a stronger shade."
        : "The area of each disc shows a point's odds."),
    dimensions === 3 && "Drag to turn the view: no distance changes.",
    `Pick a point${dimensions < 3 && !byTouch.matches ? ", by a click or the arrow keys," : ""} to see its squared distances.`,
    source.isLive && frame.position >= 0 && "Drag a centre to start elsewhere.",
  ]
    .filter(Boolean)
    .join(" ");
}

function aboutPoint(session, index) {
  const { scene, frame, choice } = session;
  const [point, label, next] = [scene.points[index], frame.labels[index], frame.nextLabels?.[index]];
  const distances = distancesTo(frame.centers, point, scene.spans);
  const name = session.nameOf(index);
  const place = coordinates(point, scene.spans) + (choice.scale === "z" ? " in z-scores" : "");
  const membership = frame.position > 0 ? `is in cluster ${label + 1}` : "has no cluster yet";
  return [
    `Point ${scene.names ? `“${name}”` : name}, at ${place}, ${membership}.`,
    distances.length > 0 && `Its squared distances to the centres are ${list(written(distances))}.`,
    frame.odds && `Its odds of being next are ${percent(frame.odds[index])}.`,
    frame.nextLabels && tieNote(distances, next),
    frame.position > 0 && next !== label && `The next assignment takes it to cluster ${next + 1}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

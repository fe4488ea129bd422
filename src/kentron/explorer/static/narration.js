// The words that go with the picture: the live region that tells each step, and the line beneath the plot.

import { byId, changeDetector, html } from "kentron/dom.js";
import { coordinates, cost, count, list, number } from "kentron/format.js";
import { squaredDistance } from "kentron/geometry.js";

const byTouch = matchMedia("(pointer: coarse)");

export function startName({ start, number }) {
  const fixed = { preset: "The example's start", placed: "Your own start", best: "The best grouping known" };
  return fixed[start] ?? `${start === "random" ? "Random" : "K-means++"} start ${number + 1}`;
}

export function connectNarration(session) {
  const isNewFrame = changeDetector();
  byId("proportions").addEventListener("change", () => showHint(session));
  session.watch(({ frame, run }) => {
    showHint(session);
    if (!isNewFrame(frame)) return;
    const [headline, detail] = story(frame, run);
    byId("status").replaceChildren(html("strong", {}, headline), ` ${detail}`);
  });
}

function story(frame, run) {
  const { kind, iteration, changed, sizes, due } = frame;
  if (kind === "start") {
    return [
      `${startName(run.origin)}.`,
      "The numbered squares are the centres. No point has a cluster yet: assign each to the nearest centre.",
    ];
  }
  const empty = sizes.flatMap((size, cluster) => (size ? [] : [cluster + 1]));
  const [cluster, is, keeps] =
    empty.length > 1 ? ["Clusters", "are", "keep their centres"] : ["Cluster", "is", "keeps its centre"];
  const emptyNote = empty.length ? ` ${cluster} ${list(empty)} ${is} empty and ${keeps}.` : "";
  const ending = `${emptyNote} The sum of squares is ${cost(frame.wcss)}.`;
  if (!due) {
    const headline = run.origin.start === "best" ? `${startName(run.origin)}.` : `Converged in iteration ${iteration}.`;
    return [headline, `No point changed cluster, so the grouping is stable and k-means stops.${ending}`];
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

function advice({ scene, source }) {
  const dimensions = scene.spans.length;
  return [
    dimensions > 1 &&
      !byId("proportions").checked &&
      "The axes have different scales, so what looks nearest may not be.",
    dimensions === 3 && "Drag to turn the view: no distance changes.",
    `Pick a point${dimensions < 3 && !byTouch.matches ? ", by a click or the arrow keys," : ""} to see its squared distances.`,
    source.isLive && "Drag a centre to start elsewhere.",
  ]
    .filter(Boolean)
    .join(" ");
}

function aboutPoint(session, index) {
  const { scene, frame } = session;
  const point = scene.points[index];
  const distances = list(frame.centers.map((center) => number(squaredDistance(point, center))));
  const next = frame.kind === "move" ? session.run.at(frame.position + 1).labels[index] : frame.labels[index];
  const outlook = next === frame.labels[index] ? "" : ` The next assignment takes it to cluster ${next + 1}.`;
  const membership = frame.position ? `is in cluster ${frame.labels[index] + 1}` : "has no cluster yet";
  const name = session.nameOf(index);
  const subject = `Point ${scene.names ? `“${name}”` : name}, at ${coordinates(point, scene.spans)},`;
  return `${subject} ${membership}. Its squared distances to the centres are ${distances}.${outlook}`;
}

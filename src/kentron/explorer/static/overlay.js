// What lies over the points: the numbered squares, their trails, a forecast and the picked point.

import { distancesTo, written } from "./distances.js";
import { label, line, polyline, square, svg } from "./dom.js";
import { percent } from "./format.js";
import { between, squaredDistance } from "./geometry.js";
import { tinted } from "./marks.js";
import { LETTERS } from "./odds.js";

const MOST_FOOTPRINTS = 12;
const MOST_TAGGED_ODDS = 30;
const TAG_HEIGHT = 15;

function numberedSquare(cluster, attributes) {
  const parts = [square([0, 0], 24, { rx: 3 }), label([0, 0], `${cluster + 1}`, "middle")];
  return svg("g", { ...tinted(cluster), ...attributes }, ...parts);
}

const movedTo = ([x, y]) => `translate(${x} ${y})`;

/** The squares stay the same elements from step to step, so that one can keep the keyboard's focus. */
export function drawCenters(group, { centerPlaces, empty }, canDrag) {
  if (group.children.length !== centerPlaces.length) {
    const access = (cluster) =>
      canDrag
        ? { tabindex: 0, role: "application", "aria-label": `Centre ${cluster + 1}. Arrow keys move it.` }
        : { role: "img", "aria-label": `Centre ${cluster + 1}` };
    group.replaceChildren(
      ...centerPlaces.map((_, cluster) =>
        numberedSquare(cluster, { class: "center", "data-cluster": cluster, ...access(cluster) }),
      ),
    );
  }
  centerPlaces.forEach((place, cluster) => {
    group.children[cluster].setAttribute("transform", movedTo(place));
    group.children[cluster].classList.toggle("empty", empty[cluster]);
  });
}

export function trails({ projection, trail, centers, centerPlaces }) {
  return centerPlaces.map((place, cluster) => {
    const past = trail.map((earlier, move) => {
      const [x, y] = projection.centerPlace(earlier[cluster], cluster);
      // On a number line the past rises, or it would all lie on one stroke.
      const rise = projection.lane ? Math.min(30, (projection.lane.y - 20) / trail.length) : 0;
      return [x, y - rise * (trail.length - move)];
    });
    const footprints = past.slice(0, MOST_FOOTPRINTS).map((at) => square(at, 7, { class: "footprint" }));
    const parts = past.length ? [polyline([...past, place], { class: "trail" }), ...footprints] : [];
    return svg("g", tinted(cluster), ...plumbLine(projection, centers[cluster], place), ...parts);
  });
}

/** Down to the number line, or to the floor of the box. */
function plumbLine(projection, center, place) {
  if (projection.dimensions === 2) return [];
  const foot = projection.lane ? center : center.with(2, projection.middle[2] - projection.spans[2] / 2);
  const [x, y] = projection.toScreen(foot);
  return [
    line(place, [x, y], { class: "guide", opacity: 0.6 }),
    svg("ellipse", { cx: x, cy: y, rx: 4, ry: 2, fill: "currentColor" }),
  ];
}

export function ghosts({ projection, centerPlaces }, forecast) {
  return (forecast ?? []).flatMap((center, cluster) => {
    const place = projection.centerPlace(center, cluster);
    return [
      line(centerPlaces[cluster], place, { class: "guide", ...tinted(cluster) }),
      numberedSquare(cluster, { class: "ghost", transform: movedTo(place) }),
    ];
  });
}

/** The points that k-means++ is asked about, by letter. Then their odds, and those of all points if they are few. */
export function oddsTags({ projection, places, candidates, odds, radius }) {
  const others = odds?.length <= MOST_TAGGED_ODDS ? [...odds.keys()].filter((point) => odds[point] > 0) : [];
  const taken = [];
  return [...new Set([...candidates, ...others])].flatMap((point) => {
    const [x, y] = places.subarray(3 * point);
    const letter = LETTERS[candidates.indexOf(point)];
    const text = [letter, odds && percent(odds[point])].filter(Boolean).join(" ");
    const tag = { x, y: y - radius - 11, reach: text.length * (letter ? 4.6 : 3.8) + 2 };
    const collides = () =>
      taken.some((other) => Math.abs(other.x - x) < other.reach + tag.reach && Math.abs(other.y - tag.y) < TAG_HEIGHT);
    // Above a number line there is room to rise. Among other points, a tag without room is left to the table.
    if (!letter && !projection.lane && collides()) return [];
    while (collides()) tag.y -= TAG_HEIGHT;
    if (!letter && tag.y < TAG_HEIGHT) return [];
    taken.push(tag);
    return [
      ...(letter ? [svg("circle", { class: "candidate", cx: x, cy: y, r: radius + 3 })] : []),
      line([x, y - radius], [x, tag.y + 6], { class: "axis" }),
      label([x, tag.y], text, "middle", { class: letter ? "tag letter" : "tag" }),
    ];
  });
}

/** A ring around the point, and a line to each center with the squared distance on it. */
export function pickedPoint({ places, centers, centerPlaces, radius }, index, { points, spans }) {
  const texts = written(distancesTo(centers, points[index], spans));
  const place = [places[3 * index], places[3 * index + 1]];
  const lines = centerPlaces.map((to, cluster) => line(place, to, { class: "guide", ...tinted(cluster) }));
  const tags = centerPlaces.flatMap((to, cluster) => {
    const hasRoom = squaredDistance(place, to) > 60 ** 2;
    return hasRoom ? [label(between(place, to, 0.6), texts[cluster], "middle", { class: "tag" })] : [];
  });
  return [...lines, ...tags, svg("circle", { class: "picked", cx: place[0], cy: place[1], r: radius + 6 })];
}

// What lies over the points: the numbered squares, their trails, a forecast and the picked point.

import { label, line, polyline, square, svg } from "kentron/dom.js";
import { number } from "kentron/format.js";
import { between, squaredDistance } from "kentron/geometry.js";
import { tinted } from "kentron/marks.js";

const MOST_FOOTPRINTS = 12;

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

/** A ring around the point, and a line to each center with the squared distance on it. */
export function pickedPoint({ places, centers, centerPlaces, radius }, index, point) {
  const place = [places[3 * index], places[3 * index + 1]];
  const lines = centerPlaces.map((to, cluster) => line(place, to, { class: "guide", ...tinted(cluster) }));
  const tags = centerPlaces.flatMap((to, cluster) => {
    const hasRoom = squaredDistance(place, to) > 60 ** 2;
    const text = number(squaredDistance(point, centers[cluster]));
    return hasRoom ? [label(between(place, to, 0.6), text, "middle", { class: "tag" })] : [];
  });
  return [...lines, ...tags, svg("circle", { class: "picked", cx: place[0], cy: place[1], r: radius + 6 })];
}

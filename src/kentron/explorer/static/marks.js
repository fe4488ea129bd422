// Each cluster has a shape as well as a color. Squares are kept for the centers.

import { html, svg } from "./dom.js";

const CIRCLE = "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0 -2 0";
const SHAPES = [
  CIRCLE,
  "M0 -1.3L1.25 .9H-1.25Z",
  "M0 -1.35L1.15 0L0 1.35L-1.15 0Z",
  "M-.42 -1.2h.84v.78h.78v.84h-.78v.78h-.84v-.78h-.78v-.84h.78Z",
  "M0 1.3L1.25 -.9H-1.25Z",
  "M0 -1.45L.44 -.55L1.38 -.42L.7 .26L.86 1.2L0 .76L-.86 1.2L-.7 .26L-1.38 -.42L-.44 -.55Z",
  "M0 -.6L.55 -1.15L1.15 -.55L.6 0L1.15 .55L.55 1.15L0 .6L-.55 1.15L-1.15 .55L-.6 0L-1.15 -.55L-.55 -1.15Z",
  "M-1.3 .65a1.3 1.45 0 0 1 2.6 0Z",
];
const PATHS = SHAPES.map((shape) => new Path2D(shape));

export const shapeOf = (cluster) => PATHS[Math.max(cluster, 0)];

export const tinted = (cluster) => ({ style: `color: var(--cluster-${cluster})` });

/** The stylesheet's colors of the moment, for the canvas. */
export function readPalette() {
  const style = getComputedStyle(document.documentElement);
  const read = (name) => style.getPropertyValue(`--${name}`).trim();
  const clusters = SHAPES.map((_, cluster) => read(`cluster-${cluster}`));
  const unassigned = read("unassigned");
  return { ink: read("ink"), card: read("card"), soft: read("soft"), of: (cluster) => clusters[cluster] ?? unassigned };
}

export const badge = (cluster) =>
  html("span", { class: "badge", style: `background: var(--cluster-${cluster})` }, `${cluster + 1}`);

export const mark = (cluster) =>
  svg(
    "svg",
    { class: "mark", viewBox: "-1.5 -1.5 3 3", "aria-hidden": true, ...tinted(cluster) },
    svg("path", { d: SHAPES[cluster] }),
  );

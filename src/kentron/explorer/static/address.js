// The state of the page as the part of its address after "#", so that any moment of it is a link.

import { byId, changeDetector } from "./dom.js";
import { METHODS, MOST_CENTERS, MOST_COLUMNS } from "./session.js";

export function connectAddress(session) {
  let isFollowing = false;
  const follow = () => {
    isFollowing = true;
    session.restore(() => stateIn(location.hash, session));
  };
  follow();
  // A notebook's frame has no address of its own.
  if (location.protocol === "about:") return byId("share").remove();
  addEventListener("hashchange", follow);
  byId("copy-link").addEventListener("click", () => copy(linkTo(session)));

  const [isNewTurn, isNewRun] = [changeDetector(), changeDetector()];
  session.watch(({ turn, run, frame }) => {
    if (!turn || !isNewTurn(turn)) return;
    byId("copy-link").textContent = "Copy link";
    byId("link").hidden = true;
    // The browser's Back goes to the run before. In a frame it is left to the site around it.
    const isNewEntry = isNewRun(run, frame.swaps.length) && !isFollowing && window === top;
    isFollowing = false;
    const link = linkTo(session);
    if (link !== location.href) history[isNewEntry ? "pushState" : "replaceState"](null, "", link);
  });
}

async function copy(link) {
  try {
    await navigator.clipboard.writeText(link);
    byId("copy-link").textContent = "Copied";
  } catch {
    // Another site's frame may be denied the clipboard.
    Object.assign(byId("link"), { hidden: false, value: link }).select();
  }
}

function linkTo({ choice, run: { origin }, frame, method }) {
  const isDrawn = METHODS.includes(origin.start);
  const fields = {
    data: choice.dataset,
    columns: choice.columns.map((column) => column + 1),
    units: choice.scale,
    added: choice.added.join(";"),
    k: origin.k,
    start: origin.start === "placed" ? origin.centers.join(";") : origin.start,
    seed: isDrawn ? origin.seed : "",
    next: isDrawn || method === "random" ? "" : method,
    swaps: frame.swaps.length || "",
    step: frame.position,
  };
  const parts = Object.entries(fields).flatMap(([name, value]) => (value === "" ? [] : [`${name}=${value}`]));
  return `${location.href.split("#")[0]}#${parts.join("&")}`;
}

/** What a link leaves out is as the page would open. */
function stateIn(hash, session) {
  const { datasets, opening, limits } = session.lesson;
  // A plus stands for itself here, as in "k-means++".
  const fields = new URLSearchParams(hash.slice(1).replaceAll("+", "%2B"));
  const read = (name, fallback, parse) => {
    const value = fields.has(name) ? parse(fields.get(name)) : fallback;
    if (value === undefined) throw new Error(`This page has no “${name}=${fields.get(name)}”.`);
    return value;
  };
  const dataset = read("data", datasets[0], (key) => datasets.find((entry) => entry.key === key));
  const columns = read("columns", dataset.firstColumns, (text) => columnsIn(text, dataset));
  const points = (most) => (text) => pointsIn(text, columns.length, most, limits.coordinate);
  const scale = read("units", opening.scale, oneOf(["raw", "z"]));
  const choice = { dataset: dataset.key, columns, scale, added: read("added", [], points(limits.added)) };
  const k = read("k", session.firstK(dataset), whole(1, MOST_CENTERS));
  const seed = read("seed", 0, whole(0, 2 ** 32 - 1));
  const usual = fields.has("seed") ? { start: "random", k, seed } : session.firstStart(dataset, columns, k, "random");
  const origin = read("start", usual, (start) => {
    if (METHODS.includes(start)) return { start, k, seed };
    if (start === "best") return { start, k };
    if (start === "preset") return dataset.presetK ? { start, k: dataset.presetK } : undefined;
    const centers = points(MOST_CENTERS)(start);
    return centers && { start: "placed", k: centers.length, centers };
  });
  const swaps = read("swaps", 0, whole(0, limits.swaps));
  const method = read("next", "random", oneOf(METHODS));
  return { choice, origin, method, swaps, position: read("step", 0, whole(-2 * MOST_CENTERS, Infinity)) };
}

const oneOf = (words) => (text) => words.find((word) => word === text);

const whole = (least, most) => (text) => (/^-?\d+$/.test(text) && text >= least && text <= most ? +text : undefined);

function columnsIn(text, { columnNames, offersColumns, firstColumns }) {
  const columns = [...new Set(text.split(",").map((number) => number - 1))].sort((a, b) => a - b);
  const exist = columns.length <= MOST_COLUMNS && columns.every((column) => column in columnNames);
  return (offersColumns ? exist : `${columns}` === `${firstColumns}`) ? columns : undefined;
}

function pointsIn(text, width, most, largest) {
  const points = text.split(";").map((point) => point.split(",").map((word) => (word.trim() ? Number(word) : NaN)));
  const isPoint = (point) => point.length === width && point.every((value) => Math.abs(value) <= largest);
  return points.length <= most && points.every(isPoint) ? points : undefined;
}

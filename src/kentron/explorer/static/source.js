// Where scenes and runs come from: the local server, or the recordings inside an exported page.

import { assign } from "./run.js";

export async function readLesson(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export const sourceFor = (lesson) => (lesson.recordings ? recorded(lesson) : served());

function recorded({ recordings, opening }) {
  const lookUp = ({ dataset, columns, scale }) => recordings[`${dataset} ${columns} ${scale}`];
  const lacks = (what) => {
    throw new Error(`This file holds recorded runs, and none ${what}. “kentron explore” computes any.`);
  };
  const find = (choice) =>
    choice.added.length ? lacks("with added points") : (lookUp(choice) ?? lacks("in these columns"));
  return {
    isLive: false,
    holds: (choice) => Boolean(lookUp(choice)),
    starts: (choice) => find(choice).starts,
    scene: async (choice) => find(choice).scene,
    best: async (choice) => find(choice).best,
    async run(choice, { k, start, seed, centers }) {
      const recording = find(choice);
      const run = recording.runs[`${k} ${start} ${seed ?? 0}`];
      // The one placed start in a file is that which it opens with.
      if (!run || (start === "placed" && `${centers}` !== `${opening.origin.centers}`)) lacks("from this start");
      return { ...run, centers: centersOf(run, recording.scene.points) };
    },
  };
}

/** Python's centers, from the short form that `recording.py` gives them. */
function centersOf(run, points) {
  const labels = new Int8Array(points.length);
  const later = run.corrections.map((corrections, round) => {
    assign(labels, run, round);
    return corrections.map((correction, cluster) => {
      const members = points.filter((_, point) => labels[point] === cluster);
      const sum = (axis) => members.reduce((total, member) => total + member[axis], 0);
      return correction.map((part, axis) => sum(axis) / (members.length || 1) + part);
    });
  });
  return [run.start, ...later];
}

function served() {
  try {
    localStorage.setItem("kentron-path", location.pathname);
  } catch {
    // Without storage, refused.html cannot take a link of another run on to this one.
  }
  return {
    isLive: true,
    holds: () => true,
    starts: () => 2 ** 32,
    scene: (choice) => ask("scene", choice),
    best: (choice) => ask("best", choice),
    run: (choice, origin, swaps) => ask("run", { ...choice, ...origin, swaps }),
  };
}

async function ask(path, fields) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("Kentron no longer answers. Run “kentron explore” again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

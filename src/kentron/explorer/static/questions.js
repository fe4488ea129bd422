// What the page asks before it tells. A question is asked afresh when its `subject` changes.

import { coordinates, cost, count, list, number, sizeList } from "kentron/format.js";
import { squaredDistance } from "kentron/geometry.js";
import { groupingKey } from "kentron/run.js";

const COMPARED_STARTS = 12;

const centerChoices = ({ frame }) => frame.centers.map((_, cluster) => `Centre ${cluster + 1}`);
const verdict = (isRight) => (isRight ? "Yes." : "Not quite.");

const nearestCenter = {
  subject: ({ run }) => [run],
  ask: ({ scene, dataset }) =>
    `At the start, which centre is nearest to ${coordinates(scene.points[dataset.askedRow], scene.spans)}?`,
  choices: centerChoices,
  answer(session, guess) {
    const { scene, dataset, run } = session;
    const point = scene.points[dataset.askedRow];
    const { centers, labels } = run.at(1);
    const nearest = labels[dataset.askedRow];
    const distances = centers.map((center) => squaredDistance(point, center));
    const terms = point.map((value, axis) => {
      const [from, to] = [value, centers[nearest][axis]].map((part) => number(part, scene.spans[axis]));
      return `(${from} − ${to.startsWith("-") ? `(${to})` : to})²`.replaceAll(" ", "\u00a0");
    });
    // Later the picture would show other distances than those of the start.
    if (session.frame.position <= 1) session.pick(dataset.askedRow);
    return [
      verdict(distances[guess] === distances[nearest]),
      `The squared distances are ${list(distances.map((distance) => number(distance)))}.`,
      `The smallest is ${terms.join(" + ")} = ${number(distances[nearest])}, so the point joins cluster ${nearest + 1}.`,
      distances.lastIndexOf(distances[nearest]) > nearest ? "A tie goes to the lower number." : "",
    ];
  },
};

const nextMoveAt = ({ frame }) => frame.position + 2 - (frame.position % 2);

const nextMove = {
  subject: (session) => [session.run, nextMoveAt(session)],
  ask: () => "Where will each centre move next? Which one goes farthest, and why so far?",
  choices: centerChoices,
  answer(session, guess) {
    const { run, frame, scene } = session;
    if (nextMoveAt(session) > run.end)
      return ["None moves.", "Each centre is at the mean of its points already. Try again after Reset."];
    const { centers, sizes } = run.at(nextMoveAt(session));
    const lengths = centers.map((center, cluster) => Math.sqrt(squaredDistance(center, frame.centers[cluster])));
    const farthest = lengths.indexOf(Math.max(...lengths));
    session.showForecast(centers);
    if (lengths[farthest] === 0) return ["None moves.", "Each centre happens to start at the mean of its points."];
    return [
      verdict(lengths[guess] === lengths[farthest]),
      `Centre ${farthest + 1} travels ${number(lengths[farthest])}, to ${coordinates(centers[farthest], scene.spans)},`,
      `the mean of its ${count(sizes[farthest], "point")}. There is no step size: a centre goes all the way to the mean,`,
      "so it goes far when its points lie off to one side. The dashed squares show where each will land.",
    ];
  },
};

const newStart = {
  subject: ({ scene, run, method }) => [scene, run.k, method],
  ask: () => "Does a new start give the same groups?",
  choices: () => ["Every time", "Not every time"],
  async answer(session, guess) {
    const {
      method,
      run: { k },
    } = session;
    const starts = Array.from({ length: COMPARED_STARTS }, (_, number) =>
      session.fetchRun({ k, start: method, number }),
    );
    const ends = (await Promise.all(starts)).map((run) => run.at(run.end));
    const groupings = new Set(ends.map(({ labels }) => groupingKey(labels))).size;
    const costs = ends.map(({ wcss }) => wcss);
    const tried = `${COMPARED_STARTS} ${method} starts`;
    if (groupings === 1) {
      return [
        guess === 0 ? "Here, yes." : "Here it does.",
        `All ${tried} end in the same groups. Nothing promises that: try a larger K.`,
      ];
    }
    return [
      verdict(guess === 1),
      `${tried} end in ${groupings} different groupings, with sums of squares from ${cost(Math.min(...costs))} to`,
      `${cost(Math.max(...costs))}. Each is stable. That is why people try many starts and keep the lowest.`,
    ];
  },
};

const wrongK = {
  subject: ({ scene, run }) => [scene, run.k],
  ask: () => "What happens when K does not match the data?",
  choices: () => ["K-means finds the right number", "It splits or merges groups"],
  async answer({ scene, run }, guess) {
    await scene.bestFound;
    const near = [run.k - 1, run.k, run.k + 1].filter((k) => k > 1 && scene.best?.[k - 1]);
    return [
      verdict(guess === 1),
      "K-means never questions K. With too few centres it merges groups, and with too many it cuts them up.",
      ...near.map((k) => `At K = ${k} the best sizes are ${sizeList(scene.best[k - 1].sizes)}.`),
      "Change K and watch.",
    ];
  },
};

export const QUESTIONS = [nearestCenter, nextMove, newStart, wrongK];

// What the page asks before it tells. A question is asked afresh when its `subject` changes.

import { distancesTo, nearestOf, tieNote, workedSum, written } from "./distances.js";
import { coordinates, cost, count, list, number, sizeList } from "./format.js";
import { isBelow, squaredDistance } from "./geometry.js";
import { groupingKey } from "./run.js";

const COMPARED_STARTS = 12;

export const centerChoices = ({ run }) => run.start.map((_, cluster) => `Centre ${cluster + 1}`);
export const verdict = (isRight) => (isRight ? "Yes." : "Not quite.");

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
    const distances = distancesTo(centers, point, scene.spans);
    // Later the picture would show other distances than those of the start.
    if (session.frame.position <= 1) session.pick(dataset.askedRow);
    return [
      verdict(nearestOf(distances).includes(guess)),
      `The squared distances are ${list(written(distances))}.`,
      `The smallest is ${workedSum(point, centers[nearest], scene.spans, distances)}.`,
      tieNote(distances, nearest),
      `So the point joins cluster ${nearest + 1}.`,
    ];
  },
};

const nextMoveAt = ({ frame }) => 2 * frame.trail.length + 2;

const nextMove = {
  subject: (session) => [session.run, nextMoveAt(session)],
  ask: () => "Where will each centre move next? Which one goes farthest, and why so far?",
  choices: centerChoices,
  answer(session, guess) {
    const { run, frame, scene } = session;
    if (nextMoveAt(session) > frame.end)
      return ["None moves.", "Each centre is at the mean of its points already. Try again after Reset."];
    const { centers, sizes } = run.at(nextMoveAt(session));
    const lengths = centers.map((center, cluster) => Math.sqrt(squaredDistance(center, frame.centers[cluster])));
    const farthest = lengths.indexOf(Math.max(...lengths));
    session.showForecast(run, nextMoveAt(session));
    if (lengths[farthest] === 0) return ["None moves.", "Each centre happens to start at the mean of its points."];
    return [
      verdict(!isBelow(lengths[guess], lengths[farthest])),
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
    const length = Math.min(COMPARED_STARTS, session.source.starts(session.choice));
    const starts = Array.from({ length }, (_, seed) => session.fetchRun({ k, start: method, seed }));
    const ends = (await Promise.all(starts)).map((run) => run.at(run.end));
    const groupings = new Set(ends.map(({ labels }) => groupingKey(labels))).size;
    const costs = ends.map(({ wcss }) => wcss);
    const tried = `${length} ${method} starts`;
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

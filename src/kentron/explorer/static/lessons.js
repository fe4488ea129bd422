// The two lessons that go beyond assign and move. Each is a question, which is on show while the run is in it.

import { cost, list, percent, worseBy } from "./format.js";
import { isBelow } from "./geometry.js";
import { LETTERS } from "./odds.js";
import { centerChoices, verdict } from "./questions.js";

export const choosingAStart = {
  isOn: ({ frame }) => frame.position < 0,
  subject: ({ run, frame }) => [run, frame.centers.length],
  ask: ({ frame }) => `Which point has the best odds of becoming centre ${frame.centers.length + 1}?`,
  choices: ({ frame }) => [...frame.candidates.map((_, index) => LETTERS[index]), "All the same"],
  async answer(session, guess) {
    const { run, frame } = session;
    const { odds, candidates } = frame.odds ? frame : run.at(frame.position + 1);
    const chances = candidates.map((point) => odds[point]);
    const most = Math.max(...chances);
    const areEqual = !isBelow(Math.min(...chances), most);
    if (!frame.odds) await session.advance("draw");
    const reason = frame.centers.length
      ? "The odds go by the squared distance to the nearest centre so far: twice as far is four times as likely."
      : "There is no centre yet to be far from, so the first is drawn blindly.";
    return [
      verdict(areEqual ? guess === chances.length || chances.length === 1 : !isBelow(chances[guess] ?? 0, most)),
      `${list(chances.map((chance, index) => `${LETTERS[index]} has ${percent(chance)}`))}. ${reason}`,
    ];
  },
};

export const gettingUnstuck = {
  isOn: ({ isStuck, frame }) => isStuck || frame.swaps.length > 0,
  subject: ({ run, frame, isStuck }) => [run, frame.end, frame.due === null, isStuck],
  ask(session) {
    const { frame, scene, run, canSwap } = session;
    if (!canSwap) return aboutLastSwap(session);
    const worse = worseBy(frame.wcss, scene.best[run.k - 1].wcss);
    const news = frame.swaps.length ? "The swap helped, but the run is still" : "The run is stable, but";
    return `${news} ${worse} than the best known. If one centre had to go, which would be missed least?`;
  },
  choices: (session) => (session.canSwap ? centerChoices(session) : []),
  async answer(session, guess) {
    const { run } = session;
    const { position, center, cluster, missed, cost: highest } = await session.nextSwap();
    session.showForecast(run, position);
    return [
      verdict(!isBelow(missed[center], missed[guess])),
      `Taking one away would raise the sum of squares by ${list(missed.map(cost))}, so centre ${center + 1} is missed`,
      `least${missed.filter((other) => !isBelow(missed[center], other)).length > 1 ? ", in a tie" : ""}.`,
      `Cluster ${cluster + 1} costs ${cost(highest)}${cluster === center ? "" : ", the most of the others"}.`,
      "“Get unstuck” takes the centre there, to the dashed square.",
    ];
  },
};

function aboutLastSwap({ frame, isStuck }) {
  const { position, center, cluster, missed, cost: highest } = frame.swaps.at(-1);
  const before = frame.history[position - 2];
  if (frame.due) {
    return (
      `Centre ${center + 1} was missed least: without it the sum of squares would rise by ${cost(missed[center])}. ` +
      `It went to cluster ${cluster + 1}, which cost ${cost(highest)}. Will the run end below ${cost(before)}?`
    );
  }
  const change = `The swap took the sum of squares from ${cost(before)} to ${cost(frame.wcss)}`;
  return isStuck
    ? `${change}, so it did not help. Kentron's search would undo it and try another. Try new starting centres.`
    : `${change}, and no better grouping is known. Kentron's search tries many such swaps, and keeps those that help.`;
}

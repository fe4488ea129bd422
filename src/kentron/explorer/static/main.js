// Reads the lesson that Python put in the page, and connects each part to one session.

import { connectCharts } from "kentron/charts.js";
import { byId } from "kentron/dom.js";
import { listenToGestures } from "kentron/gestures.js";
import { connectNarration } from "kentron/narration.js";
import { connectNewPoint } from "kentron/new-point.js";
import { Player } from "kentron/player.js";
import { Plot } from "kentron/plot.js";
import { connectPrompts } from "kentron/prompts.js";
import { Session } from "kentron/session.js";
import { connectSettings } from "kentron/settings.js";
import { readLesson, sourceFor } from "kentron/source.js";
import { connectCentersTable, PointsTable } from "kentron/tables.js";

const lesson = await readLesson(byId("lesson"));
const session = new Session(lesson, sourceFor(lesson), {
  onBusy: (isBusy) => (document.querySelector("main").ariaBusy = isBusy),
  onProblem: (message) => Object.assign(byId("problem"), { hidden: !message, textContent: message ?? "" }),
});

const player = new Player(session);
connectSettings(session);
const plot = new Plot(session, () => Math.min(650, 0.75 * player.beat));
listenToGestures(plot, session, () => player.pause());
connectNarration(session);
connectCentersTable(session);
connectCharts(session);
connectPrompts(session);
new PointsTable(session);
connectNewPoint(session);
session.open(lesson.datasets[0].key, lesson.k);

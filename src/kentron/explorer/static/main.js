// Reads the lesson that Python put in the page, and connects each part to one session.

import { connectAddress } from "./address.js";
import { connectCharts } from "./charts.js";
import { byId } from "./dom.js";
import { listenToGestures } from "./gestures.js";
import { connectNarration } from "./narration.js";
import { connectNewPoint } from "./new-point.js";
import { Player } from "./player.js";
import { Plot } from "./plot.js";
import { connectPrompts } from "./prompts.js";
import { Session } from "./session.js";
import { connectSettings } from "./settings.js";
import { readLesson, sourceFor } from "./source.js";
import { connectCentersTable, connectScrollNotes, PointsTable } from "./tables.js";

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
connectScrollNotes();
connectNewPoint(session);
connectAddress(session);

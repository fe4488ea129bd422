// Each question with its choices. The answer appears only after a guess.

import { byId, changeDetector, html } from "./dom.js";
import { choosingAStart, gettingUnstuck } from "./lessons.js";
import { QUESTIONS } from "./questions.js";

export function connectPrompts(session) {
  for (const [id, lesson] of Object.entries({ choosing: choosingAStart, unstuck: gettingUnstuck })) {
    session.watch(() => (byId(id).hidden = !lesson.isOn(session)));
    connectPrompt(session, lesson, byId(id).querySelector("div"), `${id}-question`);
  }
  QUESTIONS.forEach((question, index) =>
    connectPrompt(session, question, byId("prompts").appendChild(html("li")), `question-${index}`),
  );
  // They are about a start that is complete, and would give away the draws to come.
  session.watch(({ frame }) => (byId("predictions").hidden = frame.position < 0));
  byId("watch-draws").addEventListener("click", async () => {
    await session.watchDraws();
    byId("draw").focus({ preventScroll: true });
    byId("choosing").scrollIntoView({ block: "nearest" });
  });
}

function connectPrompt(session, question, element, id) {
  const isNew = changeDetector();
  session.watch(() => {
    const isOn = question.isOn?.(session) ?? true;
    if (isNew(isOn, ...question.subject(session)))
      element.replaceChildren(...(isOn ? prompt(question, id, session) : []));
  });
}

function prompt(question, id, session) {
  const answer = html("p", { class: "answer", "aria-live": "polite" });
  const buttons = question
    .choices(session)
    .map((text) => html("button", { class: "minor", "aria-pressed": false }, text));
  buttons.forEach((button, guess) =>
    button.addEventListener("click", async () => {
      for (const other of buttons) other.ariaPressed = other === button;
      answer.textContent = "Working it out…";
      try {
        const [headline, ...sentences] = await question.answer(session, guess);
        answer.replaceChildren(html("strong", {}, headline), ` ${sentences.join(" ")}`);
      } catch (error) {
        answer.textContent = error.message;
      }
    }),
  );
  const choices = html("div", { class: "row", role: "group", "aria-labelledby": id }, ...buttons);
  return [html("p", { id }, question.ask(session)), choices, answer];
}

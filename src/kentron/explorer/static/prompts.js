// Each question with its choices. The answer appears only after a guess.

import { byId, changeDetector, html } from "kentron/dom.js";
import { QUESTIONS } from "kentron/questions.js";

export function connectPrompts(session) {
  QUESTIONS.forEach((question, index) => {
    const item = byId("prompts").appendChild(html("li"));
    const isNew = changeDetector();
    session.watch(() => {
      if (isNew(...question.subject(session))) item.replaceChildren(...prompt(question, `question-${index}`, session));
    });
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

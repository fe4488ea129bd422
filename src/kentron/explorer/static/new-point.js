// The form that adds a point by its coordinates, for those who do not click one in.

import { byId, changeDetector, html } from "./dom.js";

export function connectNewPoint(session) {
  const form = byId("new-point");
  if (!session.source.isLive) return form.remove();
  form.hidden = false;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    session.addPoint([...form.querySelectorAll("input")].map((input) => input.valueAsNumber));
  });
  byId("remove-added").addEventListener("click", () => session.removeAdded());
  const isNew = changeDetector();
  session.watch(({ scene, choice }) => {
    byId("remove-added").disabled = choice.added.length === 0;
    byId("added-note").hidden = choice.scale !== "z";
    if (!isNew(choice.columns, choice.scale)) return;
    const fields = scene.axisNames.map((name, axis) => {
      const input = html("input", { id: `new-${axis}`, type: "number", step: "any", required: "" });
      return html("span", { class: "field" }, html("label", { for: input.id }, `New ${name}`), input);
    });
    form.querySelector("span").replaceChildren(...fields);
  });
}

// The choice of data set, columns, K, starts and units.

import { byId, changeDetector, html } from "kentron/dom.js";
import { count } from "kentron/format.js";

const MOST_COLUMNS = 3;

export function connectSettings(session) {
  const onChange = (id, action) => byId(id).addEventListener("change", ({ target }) => action(target.value));
  const boxes = () => [...byId("columns").querySelectorAll("input")];
  byId("dataset").append(...session.lesson.datasets.map(({ key, title }) => html("option", { value: key }, title)));
  onChange("dataset", (key) => session.open(key));
  onChange("k", (k) => session.setK(Number(k)));
  onChange("method", (method) => session.setMethod(method));
  onChange("scale", (scale) => session.setScale(scale));
  onChange("columns", () => session.setColumns(limitColumns(boxes())));

  const [isNewDataset, isNewRange, isNewTurn] = [changeDetector(), changeDetector(), changeDetector()];
  session.watch(({ dataset, choice, scene, run, method, problem }) => {
    if (isNewDataset(dataset)) offerDataset(dataset);
    if (isNewRange(scene.mostK)) {
      const ks = Array.from({ length: scene.mostK }, (_, index) => index + 1).slice(scene.mostK > 1 ? 1 : 0);
      byId("k").replaceChildren(...ks.map((k) => html("option", { value: k }, `${k}`)));
    }
    if (!isNewTurn(run, problem)) return;
    const leftOut = scene.leftOut ? ` Left out for a blank in these columns: ${count(scene.leftOut, "row")}.` : "";
    byId("about").textContent = dataset.about + leftOut;
    byId("k").value = run.k;
    byId("method").value = method;
    byId("scale").querySelector(`[value=${choice.scale}]`).checked = true;
    boxes().forEach((box, column) => (box.checked = choice.columns.includes(column)));
    limitColumns(boxes());
  });
}

function offerDataset({ key, notes, offersColumns, columnNames }) {
  byId("dataset").value = key;
  byId("reading").hidden = notes.length === 0;
  byId("reading")
    .querySelector("ul")
    .replaceChildren(...notes.map((note) => html("li", {}, note)));
  byId("columns").hidden = !offersColumns;
  const labels = (offersColumns ? columnNames : []).map((name) =>
    html("label", {}, html("input", { type: "checkbox" }), name),
  );
  byId("columns")
    .querySelector("div")
    .replaceChildren(...labels);
}

/** Lock the boxes that would make a fourth column or none, and give the chosen columns. */
function limitColumns(boxes) {
  const chosen = boxes.flatMap((box, column) => (box.checked ? [column] : []));
  for (const box of boxes) box.disabled = chosen.length === (box.checked ? 1 : MOST_COLUMNS);
  return chosen;
}

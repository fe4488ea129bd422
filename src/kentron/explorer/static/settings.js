// The choice of data set, columns, K, starts and units.

import { byId, changeDetector, html } from "./dom.js";
import { count } from "./format.js";
import { MOST_COLUMNS } from "./session.js";

const boxes = () => [...byId("columns").querySelectorAll("input")];
const ticked = () => boxes().flatMap((box) => (box.checked ? [Number(box.value)] : []));

export function connectSettings(session) {
  const onChange = (id, action) => byId(id).addEventListener("change", ({ target }) => action(target.value));
  byId("dataset").append(...session.lesson.datasets.map(({ key, title }) => html("option", { value: key }, title)));
  onChange("dataset", (key) => session.open(key));
  onChange("k", (k) => session.setK(Number(k)));
  onChange("method", (method) => session.setMethod(method));
  onChange("scale", (scale) => session.setScale(scale));
  onChange("columns", () => {
    lockBoxes(session);
    session.setColumns(ticked());
  });

  // Until all that was asked for is done, the controls are ahead of the session and are left alone.
  const [isNewTurn, isNewDataset, isNewRange] = [changeDetector(), changeDetector(), changeDetector()];
  session.watch(({ turn, dataset, choice, scene, run, method }) => {
    if (!isNewTurn(turn)) return;
    if (isNewDataset(dataset)) offerDataset(dataset);
    const ks = Array.from({ length: Math.max(scene.mostK, run.k) }, (_, index) => index + 1).slice(run.k > 1 ? 1 : 0);
    if (isNewRange(`${ks}`)) byId("k").replaceChildren(...ks.map((k) => html("option", { value: k }, `${k}`)));
    const leftOut = scene.leftOut ? ` Left out for a blank in these columns: ${count(scene.leftOut, "row")}.` : "";
    byId("about").textContent = dataset.about + leftOut;
    byId("dataset").value = dataset.key;
    byId("k").value = run.k;
    byId("method").value = method;
    byId("scale").querySelector(`[value=${choice.scale}]`).checked = true;
    for (const box of boxes()) box.checked = choice.columns.includes(Number(box.value));
    lockBoxes(session);
  });
}

function offerDataset({ notes, offersColumns, columnNames, columnsNote }) {
  byId("reading").hidden = notes.length === 0;
  byId("reading")
    .querySelector("ul")
    .replaceChildren(...notes.map((note) => html("li", {}, note)));
  byId("columns").hidden = !offersColumns;
  byId("columns-note").textContent = columnsNote;
  const labels = (offersColumns ? columnNames : []).flatMap((name, column) =>
    name === null ? [] : [html("label", {}, html("input", { type: "checkbox", value: column }), name)],
  );
  byId("columns")
    .querySelector("div")
    .replaceChildren(...labels);
}

/** Those that would make a fourth column, or none, or a choice that the file does not hold. */
function lockBoxes({ source, choice }) {
  const chosen = ticked();
  for (const box of boxes()) {
    const column = Number(box.value);
    const columns = box.checked
      ? chosen.filter((other) => other !== column)
      : [...chosen, column].sort((a, b) => a - b);
    box.disabled = columns.length === 0 || columns.length > MOST_COLUMNS || !source.holds({ ...choice, columns });
  }
}

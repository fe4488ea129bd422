// The two tables: the centers with their counts, and every point with its distances.

import { byId, changeDetector, html } from "./dom.js";
import { distancesTo, nearestOf, tieRule, written } from "./distances.js";
import { number, percent } from "./format.js";
import { badge, mark } from "./marks.js";

// A long table is laid out anew at each step, so it comes in short pages.
const MOST_UNPAGED_ROWS = 150;
const PAGE_ROWS = 30;

const cell = (text = "") => html("td", {}, text);
const coordinateCells = (point, spans) =>
  point.map((value, axis) => cell(number(value, spans[axis], { padded: true })));

function setHead(table, first, columnNames, rest) {
  const heading = (name, attributes) => html("th", { scope: "col", ...attributes }, name);
  const own = columnNames.map((name) => heading(name, { class: "own", title: name }));
  table.tHead.replaceChildren(html("tr", {}, heading(first), ...own, ...rest.map((name) => heading(name))));
}

export function connectCentersTable(session) {
  const table = byId("centers-table");
  const isNew = changeDetector();
  session.watch(({ frame, scene }) => {
    if (!isNew(frame)) return;
    setHead(table, "Centre", scene.axisNames, ["Points"]);
    const rows = frame.centers.map((center, cluster) => {
      const name = html("th", { scope: "row" }, badge(cluster), mark(cluster));
      return html(
        "tr",
        {},
        name,
        ...coordinateCells(center, scene.spans),
        cell(frame.position > 0 ? `${frame.sizes[cluster]}` : "–"),
      );
    });
    table.tBodies[0].replaceChildren(...rows);
  });
}

/** A table that is wider than its box says so, as a phone draws no scroll bar. */
export function connectScrollNotes() {
  for (const box of document.querySelectorAll(".scroll")) {
    const note = html("p", { class: "small sideways", hidden: "" }, "Scroll the table sideways for more columns →");
    box.after(note);
    const observer = new ResizeObserver(() => (note.hidden = box.scrollWidth <= box.clientWidth));
    for (const element of [box, box.firstElementChild]) observer.observe(element);
  }
}

export class PointsTable {
  #table = byId("points-table");
  #first = 0;
  #isNew = { scene: changeDetector(), rows: changeDetector(), frame: changeDetector(), pick: changeDetector() };

  constructor(session) {
    this.session = session;
    this.#table.tBodies[0].addEventListener("click", ({ target }) => {
      const point = this.#first + target.closest("tr").sectionRowIndex;
      session.pick(point === session.picked ? null : point);
    });
    this.#table.tBodies[0].addEventListener("keydown", (event) => this.#walk(event));
    byId("earlier").addEventListener("click", () => this.#turnPage(-1));
    byId("later").addEventListener("click", () => this.#turnPage(1));
    session.watch(() => this.#update());
  }

  get #pageRows() {
    return this.session.scene.points.length > MOST_UNPAGED_ROWS ? PAGE_ROWS : MOST_UNPAGED_ROWS;
  }

  /** The table is one stop for the Tab key, and the arrow keys go from row to row. */
  #walk(event) {
    const stride = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!stride) return;
    event.preventDefault();
    const point = this.#first + event.target.closest("tr").sectionRowIndex + stride;
    if (!this.session.scene.points[point]) return;
    this.session.pick(point);
    this.#table.querySelector("[aria-current] button").focus();
  }

  #turnPage(direction) {
    const pages = Math.ceil(this.session.scene.points.length / this.#pageRows);
    this.#first = ((this.#first / this.#pageRows + direction + pages) % pages) * this.#pageRows;
    this.#update();
    this.#table.parentElement.scrollTop = 0;
  }

  #update() {
    const { scene, frame, picked } = this.session;
    const isNewPick = this.#isNew.pick(picked, scene);
    if (this.#isNew.scene(scene)) this.#first = 0;
    if (isNewPick && picked !== null) this.#first = picked - (picked % this.#pageRows);
    if (this.#isNew.rows(scene, frame.centers.length, this.#first)) this.#build();
    if (this.#isNew.frame(frame, this.#first)) this.#fill();
    this.#markPicked(isNewPick);
  }

  #build() {
    const { scene, frame } = this.session;
    const { length } = scene.points;
    setHead(this.#table, "Point", scene.axisNames, [
      ...frame.centers.map((_, cluster) => `d² to ${cluster + 1}`),
      frame.position < 0 ? "Odds" : "Cluster",
    ]);
    const rows = scene.points.slice(this.#first, this.#first + this.#pageRows).map((point, row) => {
      const name = html("th", { scope: "row" }, html("button", {}, this.session.nameOf(this.#first + row)));
      return html("tr", {}, name, ...coordinateCells(point, scene.spans), ...frame.centers.map(() => cell()), cell());
    });
    this.#table.tBodies[0].replaceChildren(...rows);
    byId("pager").hidden = length <= this.#pageRows;
    byId("pager").querySelector("span").textContent =
      `${this.#first + 1} to ${this.#first + rows.length} of ${length.toLocaleString("en-US")}`;
  }

  #fill() {
    const { scene, frame } = this.session;
    // One size for the whole table keeps the decimal points in line.
    const size = (Math.max(...scene.spans) / 4) ** 2;
    const ties = [];
    [...this.#table.tBodies[0].rows].forEach(({ cells }, row) => {
      const index = this.#first + row;
      const distances = distancesTo(frame.centers, scene.points[index], scene.spans);
      const nearest = nearestOf(distances);
      const joined = frame.nextLabels?.[index] ?? nearest[0];
      const isTie = frame.position >= 0 && nearest.length > 1;
      if (isTie) ties.push(joined === nearest[0]);
      written(distances, size).forEach((text, cluster) => {
        const target = cells[1 + scene.spans.length + cluster];
        target.textContent = text;
        target.classList.toggle("nearest", cluster === joined);
        target.classList.toggle("tied", isTie && nearest.includes(cluster));
      });
      const label = frame.labels[index];
      const outcome =
        frame.position > 0 ? [`${label + 1}`, mark(label)] : [frame.odds ? percent(frame.odds[index]) : "–"];
      cells[cells.length - 1].replaceChildren(...outcome);
    });
    byId("ties").textContent = ties.length ? `Underlined distances are equal. ${tieRule(ties.every(Boolean))}` : "";
  }

  #markPicked(scrolls) {
    const rows = [...this.#table.tBodies[0].rows];
    const current = this.session.picked === null ? undefined : rows[this.session.picked - this.#first];
    for (const row of rows) {
      row.ariaCurrent = row === current ? "true" : null;
      row.querySelector("button").tabIndex = row === (current ?? rows[0]) ? 0 : -1;
    }
    if (!current || !scrolls) return;
    // Only the table's own box scrolls: the page must stay where the learner is looking.
    const box = this.#table.parentElement;
    const offset = current.offsetTop - box.scrollTop;
    if (offset < current.offsetHeight || offset > box.clientHeight - current.offsetHeight)
      box.scrollTop = current.offsetTop - box.clientHeight / 2;
  }
}

// Pointer and keys on the picture: pick or add a point, drag a center, turn the box.

import { byId, changeDetector } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// How far a press may stray and still be a click. A finger rolls as it taps.
const MOUSE_SLACK = 4;
const FINGER_SLACK = 12;
const PICK_REACH = 18;
const KEY_STRIDE = 12;

export function listenToGestures(plot, session, pause) {
  const { element } = plot;
  let press = null;

  const placeOf = (event) => {
    const { left, top } = element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const centerUnder = ({ target }) => (session.source.isLive ? target.closest(".center")?.dataset.cluster : undefined);

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary || !session.frame) return;
    press = { from: placeOf(event), center: centerUnder(event), degrees: plot.degrees, tilt: plot.tilt };
    element.setPointerCapture(event.pointerId);
  });

  element.addEventListener("pointermove", (event) => {
    if (!press || !event.isPrimary) return;
    const place = placeOf(event);
    const [dx, dy] = [place[0] - press.from[0], place[1] - press.from[1]];
    press.isDrag ||= Math.hypot(dx, dy) > (event.pointerType === "mouse" ? MOUSE_SLACK : FINGER_SLACK);
    if (!press.isDrag) return;
    if (press.center) {
      pause();
      const index = Number(press.center);
      press.held = {
        index,
        center: plot.projection.snapped(plot.projection.toData(place, session.frame.centers[index])),
      };
      plot.hold(press.held);
    } else if (plot.projection.dimensions === 3) plot.turnTo(press.degrees - dx / 2, press.tilt + dy / 200);
  });

  element.addEventListener("pointerup", (event) => {
    if (!press || !event.isPrimary) return;
    const { held, isDrag } = press;
    press = null;
    if (held) session.placeCenter(held.index, () => held.center).then(() => plot.hold(null));
    else if (isDrag) return;
    else if (byId("adding").checked) session.addPoint(plot.projection.snapped(plot.projection.toData(placeOf(event))));
    else session.pick(plot.pointNear(placeOf(event), PICK_REACH));
  });

  // The browser has taken the gesture for a scroll or a zoom, so whatever it began is undone.
  element.addEventListener("pointercancel", () => {
    if (press) plot.turnTo(press.degrees, press.tilt);
    press = null;
    plot.hold(null);
  });

  // Browsers ignore touch-action on shapes inside an SVG, and would scroll the page instead.
  element.addEventListener("touchmove", (event) => press?.center && event.preventDefault(), { passive: false });

  element.addEventListener("keydown", (event) => {
    if (event.key === "Escape") session.pick(null);
    if (!ARROWS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key];
    const { projection } = plot;
    if (centerUnder(event)) {
      pause();
      session.placeCenter(Number(centerUnder(event)), (center) => {
        const [x, y] = projection.toScreen(center);
        return projection.snapped(projection.toData([x + dx * KEY_STRIDE, y + dy * KEY_STRIDE], center));
      });
    } else if (projection.dimensions === 3) plot.turnTo(plot.degrees + 5 * dx, plot.tilt + dy / 10);
    else {
      const { length } = session.scene.points;
      session.pick(session.picked === null ? 0 : (session.picked + dx + dy + length) % length);
    }
  });

  byId("adding-option").hidden = !session.source.isLive;
  const showAdding = () => element.classList.toggle("adds", byId("adding").checked);
  byId("adding").addEventListener("change", showAdding);
  const isNewData = changeDetector();
  session.watch(({ choice }) => {
    if (isNewData(choice.dataset, `${choice.columns}`)) byId("adding").checked = false;
    showAdding();
  });
}

// Making elements. Strings become text nodes, so no name from a user's file is ever read as markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const line = ([x1, y1], [x2, y2], attributes) => svg("line", { x1, y1, x2, y2, ...attributes });

export const label = ([x, y], text, anchor, attributes) =>
  svg("text", { x, y, dy: "0.35em", "text-anchor": anchor, ...attributes }, text);

export const square = ([x, y], side, attributes) =>
  svg("rect", { x: x - side / 2, y: y - side / 2, width: side, height: side, ...attributes });

export const polyline = (places, attributes) =>
  svg("polyline", { points: places.map(([x, y]) => `${x},${y}`).join(" "), ...attributes });

/** A test of whether its arguments differ from those of the last call. */
export function changeDetector() {
  let last = null;
  return (...values) => {
    const changed = !last || values.some((value, index) => value !== last[index]);
    last = values;
    return changed;
  };
}

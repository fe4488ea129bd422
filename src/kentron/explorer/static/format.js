// Numbers and lists as people read them.

const formats = new Map();

function formatted(value, options) {
  const key = JSON.stringify(options);
  if (!formats.has(key)) {
    formats.set(key, new Intl.NumberFormat("en-US", { useGrouping: "min2", signDisplay: "negative", ...options }));
  }
  return formats.get(key).format(value);
}

const decimalsFor = (size) => (size >= 1e4 ? 0 : Math.max(2, 2 - Math.floor(Math.log10(size || 1))));

/** With as many decimals as numbers of about this size need; `padded` keeps trailing zeros, for columns. */
export function number(value, size = Math.abs(value), { padded = false, extra = 0 } = {}) {
  const decimals = decimalsFor(size) + extra;
  if (decimalsFor(size) > 12 || Math.abs(value) >= 1e15) return value ? value.toExponential(3 + extra) : "0";
  const text = value.toFixed(decimals).replace(/^-(?=[0.]*$)/, "");
  return padded || decimals === 0 ? text : text.replace(/\.?0+$/, "");
}

/** A sum of squares, which Python sends with nine digits. */
export function cost(value) {
  if (value < 1e4) return number(value);
  return value < 1e9 ? formatted(value, { maximumFractionDigits: 0 }) : value.toExponential(4);
}

/** Short enough for an axis whose ticks are `step` apart. */
export function tick(value, step) {
  if (value !== 0 && (step < 1e-6 || step >= 1e13)) return value.toExponential(1);
  if (step >= 1e4 && Math.abs(value) < step * 100)
    return formatted(value, { notation: "compact", maximumSignificantDigits: 3 });
  return formatted(value, { maximumFractionDigits: Math.min(20, Math.max(0, -Math.floor(Math.log10(step)))) });
}

export const percent = (share) => `${formatted(100 * share, { maximumSignificantDigits: share < 0.1 ? 2 : 3 })}%`;

export function worseBy(wcss, best) {
  const excess = 100 * (wcss / best - 1);
  return excess > 1e4 ? "far worse" : `${excess < 0.1 ? "under 0.1" : excess.toFixed(excess < 10 ? 1 : 0)}% worse`;
}

export const count = (amount, noun) => `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;

export const list = (items) => new Intl.ListFormat("en-GB").format(items.map(String));

export const sizeList = (sizes) => list(sizes.toSorted((a, b) => b - a));

export function coordinates(point, spans) {
  const text = point.map((value, axis) => number(value, spans[axis])).join(", ");
  return point.length > 1 ? `(${text})` : text;
}

export const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// Many thousands of points, written straight into an image.

import { between } from "./geometry.js";
import { UNASSIGNED } from "./run.js";

const layer = document.createElement("canvas");
let buffers = null;

/** Kept from frame to frame, as megabytes of garbage in each would make rotation stutter. */
function blankBuffers(width, height) {
  if (buffers?.image.width !== width || buffers.image.height !== height) {
    const image = new ImageData(width, height);
    buffers = { image, pixels: new Uint32Array(image.data.buffer), nearest: new Float32Array(width * height) };
    Object.assign(layer, { width, height });
  }
  buffers.pixels.fill(0);
  buffers.nearest.fill(-Infinity);
  return buffers;
}

const channels = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
const pixelOf = (...bytes) => new Uint32Array(Uint8Array.from(bytes).buffer)[0];

/** Each point is two by two pixels, and the nearest wins. The `stressed` ones are mixed with ink. */
export function paintPixels(context, { places, labels, centerPlaces, palette, width, height }, stressed) {
  const { image, pixels, nearest } = blankBuffers(width, height);
  const tints = [UNASSIGNED, ...centerPlaces.keys()].map((cluster) => channels(palette.of(cluster)));
  const plain = tints.map((tint) => pixelOf(...tint, 160));
  const inked = tints.map((tint) => pixelOf(...between(tint, channels(palette.ink), 0.5), 255));
  const dot = (index, colors) => {
    const x = Math.floor(places[3 * index]);
    const y = Math.floor(places[3 * index + 1]);
    const nearness = places[3 * index + 2];
    const at = y * width + x;
    if (x < 0 || x >= width - 1 || y < 0 || y >= height - 1 || nearness < nearest[at]) return;
    pixels[at] = pixels[at + 1] = pixels[at + width] = pixels[at + width + 1] = colors[labels[index] - UNASSIGNED];
    nearest[at] = nearest[at + 1] = nearest[at + width] = nearest[at + width + 1] = nearness;
  };
  for (let index = 0; index < labels.length; index++) dot(index, plain);
  for (const index of stressed) dot(index, inked);
  layer.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  context.drawImage(layer, 0, 0);
}

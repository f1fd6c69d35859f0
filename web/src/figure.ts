// What `show(array)` draws.

import { html, svg } from "./dom";
import type { Figure } from "./protocol";

const PLOT = { width: 640, height: 260, left: 58, right: 624, top: 12, bottom: 234 };

/** From dark to light, so that it reads in grey and with any colour vision. */
const RAMP = [
  [8, 10, 32],
  [44, 44, 122],
  [22, 124, 158],
  [52, 190, 150],
  [236, 218, 104],
  [255, 252, 236],
];

/** An image narrower than this is drawn with sharp pixels. */
const COARSE_PIXELS = 128;

export function draw(figure: Figure) {
  const range = finiteRange(figure.values);
  const summary = `${figure.shape.join(" × ")} values${range ? `, from ${range.map(short).join(" to ")}` : ""}`;
  const caption = html("figcaption", {}, summary);
  if (!range) return html("figure", {}, caption);
  const picture = figure.shape.length === 1 ? plot(figure.values, range) : image(figure, range);
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", summary);
  return html("figure", {}, picture, caption);
}

type Range = [low: number, high: number];

function finiteRange(values: Float64Array): Range | undefined {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : undefined;
}

/** Maps the range onto 0 to 1. Halving first keeps the widest range finite. */
function scale([low, high]: Range) {
  return (value: number) => (low === high ? 0.5 : (value / 2 - low / 2) / (high / 2 - low / 2));
}

function short(value: number) {
  return label(Number(value.toPrecision(4)));
}

function label(value: number) {
  const size = Math.abs(value);
  return size !== 0 && (size < 1e-3 || size >= 1e7) ? value.toExponential() : `${value}`;
}

/** A few round numbers within the range. */
function ticks([low, high]: Range) {
  const rough = high / 5 - low / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  if (!(step > 0)) return [low];
  const all = Array.from({ length: 6 }, (_, index) => (Math.ceil(low / step) + index) * step);
  return all.map((tick) => Number(tick.toPrecision(12))).filter((tick) => tick <= high);
}

function plot(values: Float64Array, range: Range) {
  const { width, height, left, right, top, bottom } = PLOT;
  const indices: Range = [0, values.length - 1];
  const [across, up] = [scale(indices), scale(range)];
  const x = (index: number) => left + across(index) * (right - left);
  const y = (value: number) => bottom - up(value) * (bottom - top);

  // A long array is drawn as the extremes within each column of pixels.
  const stride = Math.ceil(values.length / (2 * width));
  let [path, isJoined] = ["", false];
  for (let index = 0; index < values.length; index += stride) {
    const extremes = finiteRange(values.subarray(index, index + stride));
    if (extremes) path += `${isJoined ? "L" : "M"}${x(index)} ${y(extremes[0])}V${y(extremes[1])}`;
    isJoined = extremes !== undefined;
  }
  return svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${width} ${height}` },
    ...ticks(range).flatMap((tick) => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, label(tick)),
    ]),
    ...ticks(indices)
      .filter(Number.isInteger)
      .map((tick) =>
        svg("text", { x: x(tick), y: bottom + 20, "text-anchor": "middle" }, label(tick)),
      ),
    svg("path", { d: path }),
  );
}

/** Colours are from 0 to 1. */
function image({ shape, values }: Figure, range: Range) {
  const [height = 1, width = 1, channels] = shape;
  const pixels = new ImageData(width, height);
  const position = scale(range);
  pixels.data.fill(255);
  values.forEach((value, index) => {
    if (channels) pixels.data[4 * Math.floor(index / channels) + (index % channels)] = 255 * value;
    else if (Number.isFinite(value))
      pixels.data.set(PALETTE[Math.round(255 * position(value))] ?? [], 4 * index);
    else pixels.data[4 * index + 3] = 0;
  });
  const canvas = html("canvas", { width, height, class: width < COARSE_PIXELS ? "coarse" : "" });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  return canvas;
}

const PALETTE = Array.from({ length: 256 }, (_, level) => {
  const along = (level / 255) * (RAMP.length - 1);
  const [from = [], to = from] = RAMP.slice(Math.floor(along));
  return from.map((start, channel) => start + (along % 1) * ((to[channel] ?? start) - start));
});

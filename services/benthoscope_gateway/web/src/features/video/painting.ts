/** Paints the timeline on a canvas, which stays fluid where 20,000 elements would not. */

import type { Stretch } from "./exclusions";
import type { VideoFrame } from "./queries";
import { LANES, type Row } from "./rows";
import { clockText } from "./times";

export const RULER_PX = 22;
export const ROW_PX = 18;
const LEAST_BAR_PX = 4;
const LEAST_LABEL_GAP_PX = 70;
const STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

/** The part of the video that the timeline shows. */
export type Range = { startS: number; widthS: number };

type Content = {
  rows: Row[];
  frames: VideoFrame[];
  exclusions: Stretch[];
  colourOf: (labelId?: number) => string;
};

export function paint(canvas: HTMLCanvasElement, range: Range, content: Content): void {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  if (!context || !width) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  const { startS, widthS } = range;
  const xOf = (seconds: number) => ((seconds - startS) / widthS) * width;

  const leastS = (LEAST_LABEL_GAP_PX / width) * widthS;
  const stepS = STEPS_S.find((step) => step >= leastS) ?? 3600 * Math.ceil(leastS / 3600);
  context.font = "11px system-ui, sans-serif";
  for (let step = Math.ceil(startS / stepS); step * stepS < startS + widthS; step++) {
    const x = Math.round(xOf(step * stepS));
    context.fillStyle = "#334650";
    context.fillRect(x, 0, 1, height);
    context.fillStyle = "#9db0b9";
    context.fillText(clockText(step * stepS, stepS < 1 ? 1 : 0), x + 4, 12);
  }

  context.fillStyle = "#4cc9d8";
  for (const x of new Set(content.frames.map(({ seconds }) => Math.round(xOf(seconds))))) {
    if (x >= 0 && x <= width) context.fillRect(x, RULER_PX - 6, 1, 4);
  }

  const lanePx = (ROW_PX - 3) / LANES;
  for (const [index, { spans, colour }] of content.rows.entries()) {
    // How far each lane is painted. Most of a long video's bars add no pixel to that.
    const reached = Array<number>(LANES).fill(0);
    for (const [at, { firstS, lastS, labelId }] of spans.entries()) {
      const lane = at % LANES;
      const left = Math.round(xOf(firstS) - LEAST_BAR_PX / 2);
      const right = Math.min(Math.round(xOf(lastS) + LEAST_BAR_PX / 2), width);
      if (left >= width) break;
      if (right <= (reached[lane] ?? 0)) continue;
      reached[lane] = right;
      context.fillStyle = colour ?? content.colourOf(labelId);
      const top = RULER_PX + index * ROW_PX + 2 + lane * lanePx;
      context.fillRect(left, top, right - left, lanePx - 1);
    }
  }

  for (const { start_s, end_s } of content.exclusions) {
    const [left, barPx] = [xOf(start_s), Math.max(xOf(end_s) - xOf(start_s), 1)];
    context.fillStyle = "#4a1f1aaa";
    context.fillRect(left, RULER_PX - 7, barPx, height);
    context.fillStyle = "#ff8a7a";
    context.fillRect(left, RULER_PX - 7, barPx, 2);
  }
}

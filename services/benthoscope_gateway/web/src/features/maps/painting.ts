/** Draws a map on a canvas, fast enough to do so on every move without a graphics card. */

import { classOf } from "./classes";
import type { Dot, Scene } from "./dots";
import { graticuleOf } from "./graticule";
import { Mark } from "./readings";
import { stamp, stampOf } from "./stamps";
import { BACKGROUND, classSymbols, type DotSymbol, SYMBOLS } from "./symbols";
import { onPlane } from "./views";

const GRID = "#1d2b33";
const GRID_TEXT = "#8397a1";
const PATH = "#7d909a";
// Paths that would cover more of the view than this are a grey fog, and slow to draw.
const MOST_INK = 0.12;

type Context = CanvasRenderingContext2D;
export type Style = {
  radiusPx: number;
  breaks?: number[];
  hasGraticule: boolean;
  /** The canvas's pixels for each pixel of the view. */
  ratio: number;
};

export function paint(canvas: HTMLCanvasElement, scene: Scene, dots: Dot[], style: Style): void {
  const { ratio } = style;
  const [width, height] = [scene.size.width * ratio, scene.size.height * ratio].map(Math.round);
  if (!width || !height) return;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true }) as Context;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.fillStyle = BACKGROUND;
  context.fillRect(0, 0, width, height);
  // Lines of one device pixel are drawn many times faster than wider ones.
  context.lineWidth = 1 / ratio;
  if (style.hasGraticule) paintGraticule(context, scene);
  paintPaths(context, scene, 2 * style.radiusPx);
  const picture = context.getImageData(0, 0, width, height);
  for (const [symbol, own] of bySymbol(scene, dots, style.breaks)) {
    stamp(picture, stampOf(symbol, style.radiusPx, ratio), own, ratio);
  }
  context.putImageData(picture, 0, 0);
}

function paintGraticule(context: Context, { view, size }: Scene): void {
  const { meridians, parallels } = graticuleOf(view, size);
  context.fillStyle = GRID;
  for (const { at } of meridians) context.fillRect(Math.round(at), 0, 1, size.height);
  for (const { at } of parallels) context.fillRect(0, Math.round(at), size.width, 1);
  context.fillStyle = GRID_TEXT;
  context.font = "11px system-ui, sans-serif";
  // Texts keep clear of each other, and of what lies in the map's corners.
  for (const { at, text } of meridians) {
    if (at < size.width - 120) context.fillText(text, Math.round(at) + 4, 13);
  }
  for (const { at, text } of parallels) {
    if (at > 34 && at < size.height - 50) context.fillText(text, 4, Math.round(at) - 4);
  }
}

/** Leaves out the steps that are so short that the dots at their ends hide them. */
function paintPaths(context: Context, { columns, view, size }: Scene, hiddenPx: number): void {
  const { xs, ys, steps, marks } = columns;
  const { width, height } = size;
  const corner = onPlane({ x: 0, y: 0 }, view, size);
  let ink = MOST_INK * width * height;
  context.beginPath();
  for (let index = 1; index < steps.length; index++) {
    const length = (steps[index] as number) * view.scale;
    if (!length || (length < hiddenPx && marks[index] !== Mark.nothing)) continue;
    const x0 = ((xs[index - 1] as number) - corner.x) * view.scale;
    const y0 = ((ys[index - 1] as number) - corner.y) * view.scale;
    const x1 = ((xs[index] as number) - corner.x) * view.scale;
    const y1 = ((ys[index] as number) - corner.y) * view.scale;
    if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > width) continue;
    if (Math.max(y0, y1) < 0 || Math.min(y0, y1) > height) continue;
    ink -= Math.min(length, width);
    if (ink < 0) return;
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
  }
  context.strokeStyle = PATH;
  context.stroke();
}

/** Returns the dots of each symbol, with those that should lie on top last. */
function bySymbol({ columns }: Scene, dots: Dot[], breaks?: number[]): [DotSymbol, Dot[]][] {
  const symbols = [...Object.values(SYMBOLS), ...classSymbols(breaks)];
  const groups = symbols.map((symbol): [DotSymbol, Dot[]] => [symbol, []]);
  for (const dot of dots) {
    const mark = columns.marks[dot.index] as number;
    const step = breaks && mark === Mark.some ? classOf(dot.amount / dot.extent, breaks) : 0;
    groups[mark - 1 + step]?.[1].push(dot);
  }
  return groups;
}

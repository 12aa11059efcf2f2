/** Copies a small picture to each dot. The canvas's own calls cost too much for thousands. */

import type { Point } from "./projection";
import { BACKGROUND, CROSS, type DotSymbol } from "./symbols";

/** A symbol on a round piece of the background, so that it needs no blending. */
type Stamp = {
  side: number;
  pixels: Int32Array;
  /** For each row, the pixels at either end that lie outside the piece. */
  insets: Int32Array;
};

const stamps = new Map<string, Stamp>();

export function stampOf(symbol: DotSymbol, radiusPx: number, ratio: number): Stamp {
  const key = JSON.stringify([symbol, radiusPx, ratio]);
  const made = stamps.get(key) ?? draw(symbol, symbol.size * radiusPx * ratio, ratio);
  stamps.set(key, made);
  return made;
}

function draw({ fill, stroke, isCross }: DotSymbol, radius: number, lineWidth: number): Stamp {
  const reach = radius + (stroke === BACKGROUND ? lineWidth / 3 : lineWidth);
  const middle = Math.ceil(reach);
  const side = 2 * middle;
  const context = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("This browser cannot draw the map");
  context.fillStyle = BACKGROUND;
  context.fillRect(0, 0, side, side);
  Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth });
  if (isCross) for (const [x, y] of CROSS) context.lineTo(middle + x * radius, middle + y * radius);
  else context.arc(middle, middle, radius, 0, 2 * Math.PI);
  context.fill();
  if (!isCross) context.stroke();
  const halfChord = (row: number) => Math.sqrt(Math.max(0, reach ** 2 - (row + 0.5 - middle) ** 2));
  return {
    side,
    pixels: new Int32Array(context.getImageData(0, 0, side, side).data.buffer),
    insets: Int32Array.from({ length: side }, (_, row) => Math.round(middle - halfChord(row))),
  };
}

export function stamp(picture: ImageData, small: Stamp, dots: Point[], ratio: number): void {
  const { width, height } = picture;
  const { side, pixels, insets } = small;
  const target = new Int32Array(picture.data.buffer);
  for (const dot of dots) {
    const left = Math.round(dot.x * ratio - side / 2) | 0;
    const top = Math.round(dot.y * ratio - side / 2) | 0;
    for (let row = Math.max(0, -top | 0); row < side && top + row < height; row++) {
      const inset = insets[row] as number;
      const end = row * side + Math.min(side - inset, width - left);
      const shift = (top + row) * width + left - row * side;
      for (let at = row * side + Math.max(inset, -left | 0); at < end; at++) {
        target[at + shift] = pixels[at] as number;
      }
    }
  }
}

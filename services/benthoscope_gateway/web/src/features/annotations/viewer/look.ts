/** Brightness, contrast and colour correction. They change only what the screen shows. */

import { clamp } from "../../../lib/ui/numbers";

/** The first two go from -100 to 100, and `colour` from 0 to 100. Zero changes nothing. */
export type Look = { brightness: number; contrast: number; colour: number };
/** The mean and the standard deviation of red, green or blue, on a scale from 0 to 1. */
type Channel = { mean: number; spread: number };

// Water leaves so little red that a larger gain would show only noise.
const MAX_GAIN = 3;
const SAMPLE_PX = 64;
const GREY: Channel[] = Array(3).fill({ mean: 0.5, spread: 0 });
const measured = new WeakMap<HTMLImageElement, Channel[]>();

const average = (values: number[]) => values.reduce((sum, each) => sum + each) / values.length;

/** Measures a picture's red, green and blue. */
export function channelsOf(picture?: HTMLImageElement): Channel[] {
  const known = picture && measured.get(picture);
  if (!picture?.naturalWidth || known) return known ?? GREY;
  const canvas = new OffscreenCanvas(SAMPLE_PX, SAMPLE_PX).getContext("2d");
  if (!canvas) return GREY;
  canvas.drawImage(picture, 0, 0, SAMPLE_PX, SAMPLE_PX);
  const rgba = [...canvas.getImageData(0, 0, SAMPLE_PX, SAMPLE_PX).data];
  const channels = [0, 1, 2].map((channel) => {
    const values = rgba.filter((_, at) => at % 4 === channel).map((value) => value / 255);
    const mean = average(values);
    return { mean, spread: Math.sqrt(average(values.map((value) => (value - mean) ** 2))) };
  });
  measured.set(picture, channels);
  return channels;
}

/**
 * Returns the matrix of an SVG `feColorMatrix`. Full colour correction gives all channels the same
 * mean and spread. Contrast turns about the mean, so that a dark image does not go black.
 */
export function colourMatrix(
  { brightness, contrast, colour }: Look,
  channels: Channel[],
): number[] {
  const grey = average(channels.map(({ mean }) => mean));
  const usualSpread = average(channels.map(({ spread }) => spread));
  const [light, slope, share] = [2 ** (brightness / 50), 2 ** (contrast / 50), colour / 100];
  const rows = channels.flatMap(({ mean, spread }, channel) => {
    const balance = spread ? clamp(usualSpread / spread, 1 / MAX_GAIN, MAX_GAIN) : 1;
    const gain = light * slope * balance ** share;
    const wantedMean = light * (mean + share * (grey - mean));
    const weights = [0, 1, 2, 3].map((column) => (column === channel ? gain : 0));
    return [...weights, wantedMean - gain * mean];
  });
  return [...rows, 0, 0, 0, 1, 0];
}

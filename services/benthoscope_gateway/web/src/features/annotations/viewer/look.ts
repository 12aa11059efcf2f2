/** Brightness, contrast and colour correction. They change only what the screen shows. */

import { clamp } from "../../../lib/ui/numbers";

/** The first two go from -100 to 100, and `colour` from 0 to 100. Zero changes nothing. */
export type Look = { brightness: number; contrast: number; colour: number };
export type Rgb = [red: number, green: number, blue: number];

// Water leaves so little red that a larger gain would show only noise.
const MAX_GAIN = 4;
const SAMPLE_PX = 32;
const GREY: Rgb = [0.5, 0.5, 0.5];
const means = new WeakMap<HTMLImageElement, Rgb>();

/** Returns a picture's mean colour, from 0 to 1. */
export function meanColour(picture?: HTMLImageElement): Rgb {
  const known = picture && means.get(picture);
  if (!picture?.naturalWidth || known) return known ?? GREY;
  const canvas = new OffscreenCanvas(SAMPLE_PX, SAMPLE_PX).getContext("2d");
  if (!canvas) return GREY;
  canvas.drawImage(picture, 0, 0, SAMPLE_PX, SAMPLE_PX);
  const { data } = canvas.getImageData(0, 0, SAMPLE_PX, SAMPLE_PX);
  const sumOf = (channel: number) =>
    data.reduce((sum, value, at) => (at % 4 === channel ? sum + value : sum), 0);
  const mean = [0, 1, 2].map((channel) => sumOf(channel) / (255 * SAMPLE_PX ** 2)) as Rgb;
  means.set(picture, mean);
  return mean;
}

/**
 * Returns the matrix of an SVG `feColorMatrix`. Full colour correction makes the mean colour grey.
 * Contrast turns about the mean, so that a dark image does not go black.
 */
export function colourMatrix({ brightness, contrast, colour }: Look, mean: Rgb): number[] {
  const grey = (mean[0] + mean[1] + mean[2]) / 3;
  const [light, slope] = [2 ** (brightness / 50), 2 ** (contrast / 50)];
  const rows = mean.flatMap((own, channel) => {
    const balance = own ? clamp(grey / own, 1 / MAX_GAIN, MAX_GAIN) : 1;
    const gain = light * balance ** (colour / 100);
    const weights = [0, 1, 2, 3].map((column) => (column === channel ? gain * slope : 0));
    return [...weights, gain * own * (1 - slope)];
  });
  return [...rows, 0, 0, 0, 1, 0];
}

/** What part of the plane a map shows, and how the address keeps that. */

import { type ZoomTransform, zoomIdentity } from "d3-zoom";
import type { Size } from "../../lib/ui/useSize";
import { latitudeOf, metresAUnit, type Point, rangeOf, yOf } from "./projection";

/** The point in the middle, and the pixels that one unit of the plane takes. */
export type MapView = Point & { scale: number };

/** From the whole Earth in a small map, to about a millimetre a pixel. */
export const SCALES: [number, number] = [0.1, 1e8];
// A map of one position, or of a lander that stands still, is this wide at least.
const SMALLEST_SPAN_M = 10;
const MARGIN_SHARE = 0.1;
const LEAST_MARGIN_PX = 34;

export function viewOfAll(points: Point[], { width, height }: Size): MapView {
  const [west, east] = rangeOf(points.map(({ x }) => x));
  const [north, south] = rangeOf(points.map(({ y }) => y));
  const y = (north + south) / 2;
  const smallest = SMALLEST_SPAN_M / metresAUnit(y);
  const room = (px: number) => Math.max(px - 2 * Math.max(MARGIN_SHARE * px, LEAST_MARGIN_PX), 1);
  const scale = Math.min(
    room(width) / Math.max(east - west, smallest),
    room(height) / Math.max(south - north, smallest),
  );
  return { x: (west + east) / 2, y, scale };
}

export const transformOf = ({ x, y, scale }: MapView, { width, height }: Size) =>
  zoomIdentity
    .translate(width / 2, height / 2)
    .scale(scale)
    .translate(-x, -y);

export function viewOf(transform: ZoomTransform, { width, height }: Size): MapView {
  const [x, y] = transform.invert([width / 2, height / 2]);
  return { x, y, scale: transform.k };
}

export const onScreen = (point: Point, view: MapView, { width, height }: Size): Point => ({
  x: (point.x - view.x) * view.scale + width / 2,
  y: (point.y - view.y) * view.scale + height / 2,
});

export const onPlane = (pixel: Point, view: MapView, { width, height }: Size): Point => ({
  x: view.x + (pixel.x - width / 2) / view.scale,
  y: view.y + (pixel.y - height / 2) / view.scale,
});

export const isInside = ({ x, y }: Point, { width, height }: Size, margin = 0) =>
  x >= margin && y >= margin && x <= width - margin && y <= height - margin;

/** Gives the latitude, the longitude, and the metres of a pixel. */
export const viewText = ({ x, y, scale }: MapView) =>
  [latitudeOf(y).toFixed(9), x.toFixed(9), (metresAUnit(y) / scale).toPrecision(7)].join("_");

export function readView(text: string | null): MapView | undefined {
  const [latitude = Number.NaN, x = Number.NaN, metres = 0] = text?.split("_").map(Number) ?? [];
  const y = yOf(latitude);
  const scale = metresAUnit(y) / metres;
  if (![x, y, scale].every(Number.isFinite) || scale <= 0) return undefined;
  return { x, y, scale: Math.max(SCALES[0], Math.min(scale, SCALES[1])) };
}

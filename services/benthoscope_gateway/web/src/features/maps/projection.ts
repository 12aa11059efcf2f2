/**
 * Mercator's projection of the WGS 84 ellipsoid, which keeps north up and shapes true at any place.
 * On its plane, x is the longitude in degrees and y grows southwards.
 */

export type Position = { latitude: number; longitude: number };
export type Point = { x: number; y: number };

const RADIANS = Math.PI / 180;
const EQUATOR_M_A_DEGREE = 6_378_137 * RADIANS;
const ECCENTRICITY = Math.sqrt(6.69437999e-3);
// The poles themselves lie at infinity. This is about a metre from them.
const LAST_LATITUDE = 89.99999;

const flattening = (radians: number) => ECCENTRICITY * Math.atanh(ECCENTRICITY * Math.sin(radians));

export function yOf(latitude: number): number {
  const radians = Math.max(-LAST_LATITUDE, Math.min(latitude, LAST_LATITUDE)) * RADIANS;
  return (flattening(radians) - Math.asinh(Math.tan(radians))) / RADIANS;
}

export function latitudeOf(y: number): number {
  let radians = 0;
  for (let step = 0; step < 6; step++) {
    radians = Math.atan(Math.sinh(flattening(radians) - y * RADIANS));
  }
  return radians / RADIANS;
}

export const longitudeOf = (x: number) => x - 360 * Math.round(x / 360);

export const positionOf = ({ x, y }: Point): Position => ({
  latitude: latitudeOf(y),
  longitude: longitudeOf(x),
});

/** Returns the length on the seabed of one unit of the plane. */
export function metresAUnit(y: number): number {
  const radians = latitudeOf(y) * RADIANS;
  const squeeze = Math.sqrt(1 - (ECCENTRICITY * Math.sin(radians)) ** 2);
  return (EQUATOR_M_A_DEGREE * Math.cos(radians)) / squeeze;
}

/** Lays positions out on the plane. Those on both sides of the 180th meridian stay together. */
export function projected<T extends Position>(positions: T[]): (T & Point)[] {
  const eastwards = (longitude: number) => (longitude < 0 ? longitude + 360 : longitude);
  const plain = spanOf(positions.map(({ longitude }) => longitude));
  const wraps = plain > 180 && spanOf(positions.map((each) => eastwards(each.longitude))) < plain;
  return positions.map((position) => ({
    x: wraps ? eastwards(position.longitude) : position.longitude,
    y: yOf(position.latitude),
    ...position,
  }));
}

function spanOf(values: number[]): number {
  const [least, most] = rangeOf(values);
  return most - least;
}

/** `Math.min(...values)` would overflow the stack with this many. */
export const rangeOf = (values: number[]): [number, number] => [
  values.reduce((least, value) => Math.min(least, value), Infinity),
  values.reduce((most, value) => Math.max(most, value), -Infinity),
];

export function degreesText(value: number, sides: "NS" | "EW", digits: number): string {
  const text = Math.abs(value).toFixed(digits);
  return Number(text) % 180 ? `${text}° ${sides[value < 0 ? 1 : 0]}` : `${text}°`;
}

/** Five digits tell places a metre apart. */
export const positionText = ({ latitude, longitude }: Position, digits = 5) =>
  `${degreesText(latitude, "NS", digits)}, ${degreesText(longitude, "EW", digits)}`;

/** Lays positions out on a small map, with north at the top and one scale for both axes. */

const METRES_A_DEGREE = 111_320;
// A map of one position, or of a lander that stands still, is this wide at least.
const SMALLEST_SPAN_M = 10;

type Position = { latitude: number; longitude: number };
type Frame = { width: number; height: number; margin: number };

export function project<T extends Position>(positions: T[], { width, height, margin }: Frame) {
  const first = positions[0] ?? { latitude: 0, longitude: 0 };
  const latitudes = positions.map(({ latitude }) => latitude);
  const middle = (Math.min(...latitudes) + Math.max(...latitudes)) / 2;
  const metres = positions.map(({ latitude, longitude }) => {
    // By the shorter way round, since a dive may cross the 180th meridian.
    const degreesEast = ((((longitude - first.longitude) % 360) + 540) % 360) - 180;
    return {
      east: degreesEast * METRES_A_DEGREE * Math.cos((middle * Math.PI) / 180),
      north: (latitude - middle) * METRES_A_DEGREE,
    };
  });
  const easts = metres.map(({ east }) => east);
  const [west, east] = [Math.min(...easts), Math.max(...easts)];
  const top = Math.max(...metres.map(({ north }) => north));
  const metresPerPx = Math.max(
    Math.max(east - west, SMALLEST_SPAN_M) / (width - 2 * margin),
    (2 * top) / (height - 2 * margin),
  );
  const points = positions.map((position, index) => ({
    ...position,
    x: width / 2 + ((metres[index]?.east ?? 0) - (west + east) / 2) / metresPerPx,
    y: height / 2 - (metres[index]?.north ?? 0) / metresPerPx,
  }));
  return { points, metresPerPx };
}

/** Returns the longest round length that is at most this long, such as 200 for 370. */
export function roundLength(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((step) => step * power <= most) ?? 1);
}

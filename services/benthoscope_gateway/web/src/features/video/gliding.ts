/** Where shapes are between the frames that they were found on. */

import type { Circle, Schemas } from "../../lib/api/client";
import { type Geometry, mapGeometry } from "../annotations/geometry";
import { itemAt, lastUpTo } from "./times";

type Frame = Schemas["SceneFrame"];
type Views = Schemas["Views"];
type Sighting = Schemas["Sighting"];
type Seen = { sighting: Sighting; imageId: number; seconds: number; circle: Circle };
export type Placed = Pick<Seen, "sighting" | "imageId" | "circle"> & { geometry: Geometry };

// Where the seabed is lost, a way that took longer than this was hardly gone evenly.
const LONGEST_GLIDE_S = 6;
// A shape whose way is unknown stands still for this long before and after its frame.
const LINGER_S = 0.3;

const animalOf = ({ track, region_id }: Sighting) => track ?? region_id;
const asCircle = ([x = 0, y = 0, r = 0]: number[]): Circle => ({ x, y, r });

function between(from: Circle, to: Circle, share: number): Circle {
  const mixed = (name: keyof Circle) => from[name] + share * (to[name] - from[name]);
  return { x: mixed("x"), y: mixed("y"), r: mixed("r") };
}

/** Returns a circle in another view, unless it is beyond the horizon there. */
function carried({ x, y, r }: Circle, matrix: number[]): Circle | undefined {
  const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0] = matrix;
  const depth = g * x + h * y + i;
  if (depth <= 0) return undefined;
  const determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g);
  const zoom = Math.sqrt(Math.abs(determinant) / depth ** 3);
  return { x: (a * x + b * y + c) / depth, y: (d * x + e * y + f) / depth, r: r * zoom };
}

/** Returns a function that says where the seabed under a sighting is at that time. */
function seabedAt(views: Views | undefined, seconds: number) {
  const pictures = views?.pictures ?? [];
  const at = lastUpTo(pictures, seconds);
  const exact = itemAt(pictures, seconds);
  const [earlier, later] = exact ? [exact, exact] : [pictures[at], pictures[at + 1]];
  const matrices = new Map(views?.frames.map(({ image_id, matrix }) => [image_id, matrix]));
  return (seen?: Seen): Circle | undefined => {
    const matrix = seen && matrices.get(seen.imageId);
    const middle = matrix && carried(seen.circle, matrix);
    if (!middle || !earlier || !later) return undefined;
    const [from, to] = [carried(middle, earlier.matrix), carried(middle, later.matrix)];
    const share = exact ? 0 : (seconds - earlier.seconds) / (later.seconds - earlier.seconds);
    return from && to && between(from, to, share);
  };
}

/** Returns each animal's sightings, in the order of time. */
function animalsIn(frames: Frame[]): Seen[][] {
  const animals = new Map<string | number, Seen[]>();
  for (const { image_id: imageId, seconds, sightings } of frames) {
    for (const sighting of sightings) {
      const seen = { sighting, imageId, seconds, circle: asCircle(sighting.circle) };
      animals.set(animalOf(sighting), [...(animals.get(animalOf(sighting)) ?? []), seen]);
    }
  }
  return [...animals.values()];
}

/** Returns where an animal is, and the sighting of it that is nearest in time. */
function whereIs(all: Seen[], seconds: number, onSeabed: ReturnType<typeof seabedAt>) {
  const at = lastUpTo(all, seconds);
  const [last, next] = [all[at], all[at + 1]];
  const sinceS = seconds - (last?.seconds ?? -Infinity);
  const untilS = (next?.seconds ?? Infinity) - seconds;
  const seen = (sinceS <= untilS ? last : next) as Seen;
  const [gapS, isNear] = [sinceS + untilS, Math.min(sinceS, untilS) <= LINGER_S];
  if (itemAt([seen], seconds)) return { seen, circle: seen.circle };
  const [from, to] = [onSeabed(last), onSeabed(next)];
  // What is left of its way, once the camera's is taken off, is the animal's own.
  if (from && to) return { seen, circle: between(from, to, sinceS / gapS) };
  const place = from ?? to;
  const other = onSeabed(from ? all[at - 1] : all[at + 2]);
  const swims = place && other && Math.hypot(place.x - other.x, place.y - other.y) > 2 * place.r;
  if (place && (isNear || !swims)) return { seen, circle: place };
  if (last && next && gapS <= LONGEST_GLIDE_S) {
    return { seen, circle: between(last.circle, next.circle, sinceS / gapS) };
  }
  return { seen, circle: isNear ? seen.circle : undefined };
}

/** Returns each animal that is in the picture, once. It stays with the seabed, unless it swims. */
export function shapesAt(frames: Frame[], views: Views | undefined, seconds: number): Placed[] {
  const onSeabed = seabedAt(views, seconds);
  const { image_width: width = 0, image_height: height = 0 } = frames[0] ?? {};
  // Guesses from further frames would only crowd the picture.
  const guessed = frames.filter(hasUnreviewed);
  const at = lastUpTo(guessed, seconds);
  const besideIds = [guessed[at]?.image_id, guessed[at + 1]?.image_id];
  return animalsIn(frames).flatMap((all) => {
    const { seen, circle } = whereIs(all, seconds, onSeabed);
    const { sighting, imageId } = seen;
    if (!circle || (sighting.status === "unreviewed" && !besideIds.includes(imageId))) return [];
    const { x, y, r } = circle;
    if (x + r < 0 || y + r < 0 || x - r > width || y - r > height) return [];
    const geometry = mapGeometry(sighting.geometry, seen.circle, circle);
    return { sighting, imageId, circle, geometry };
  });
}

const hasUnreviewed = ({ sightings }: Frame) =>
  sightings.some(({ status }) => status === "unreviewed");

/** Returns the animals in a stored frame's picture that have their shapes only on other frames. */
export function shapesFromOthers(
  frames: Frame[],
  views: Views | undefined,
  seconds: number,
): Placed[] {
  const own = itemAt(frames, seconds);
  const wasSearched = own && hasUnreviewed(own);
  return shapesAt(frames, views, seconds).filter(
    ({ imageId, sighting }) =>
      imageId !== own?.image_id && !(wasSearched && sighting.status === "unreviewed"),
  );
}

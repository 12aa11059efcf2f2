/** Where shapes are between the frames that they were found on. */

import type { Circle, Schemas } from "../../lib/api/client";
import { type Geometry, mapGeometry } from "../annotations/geometry";
import { lastUpTo } from "./times";

type Sighting = Schemas["Sighting"];
export type Placed = { sighting: Sighting; circle: Circle; geometry: Geometry };

// Frames that lie further apart have a halt between them, so the way was not gone evenly.
const LONGEST_GLIDE_S = 6;
// A shape whose way is unknown stands still for this long before and after its frame.
const LINGER_S = 0.3;

const asCircle = ([x = 0, y = 0, r = 0]: number[]): Circle => ({ x, y, r });

/** Returns the sighting, moved by a share of the way to another circle. */
function placed(sighting: Sighting, towards: number[], share: number): Placed {
  const own = sighting.circle;
  const circle = asCircle(own.map((value, at) => value + share * ((towards[at] ?? value) - value)));
  return { sighting, circle, geometry: mapGeometry(sighting.geometry, asCircle(own), circle) };
}

/** Returns each animal once. It follows its track, or else the camera's motion. */
export function shapesAt(frames: Schemas["SceneFrame"][], seconds: number): Placed[] {
  const at = lastUpTo(frames, seconds);
  const [earlier, later] = [frames[at], frames[at + 1]];
  const [sinceS, untilS] = [
    seconds - (earlier?.seconds ?? -Infinity),
    (later?.seconds ?? Infinity) - seconds,
  ];
  const gapS = sinceS + untilS;
  const coming = new Map(later?.sightings.map((each) => [each.region_id, each]));
  const shapes: Placed[] = [];
  function show(sighting: Sighting, towards: number[] | null | undefined, awayS: number) {
    if (towards && gapS <= LONGEST_GLIDE_S) shapes.push(placed(sighting, towards, awayS / gapS));
    else if (awayS <= Math.min(LINGER_S, gapS / 2)) shapes.push(placed(sighting, [], 0));
  }
  for (const sighting of earlier?.sightings ?? []) {
    const next = coming.get(sighting.next_region_id ?? 0);
    if (next && sinceS > untilS) show(next, sighting.circle, untilS);
    else show(sighting, next?.circle ?? sighting.circle_after, sinceS);
    if (next) coming.delete(next.region_id);
  }
  for (const sighting of coming.values()) show(sighting, sighting.circle_before, untilS);
  return shapes;
}

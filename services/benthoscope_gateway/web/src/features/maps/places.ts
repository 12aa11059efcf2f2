/** The images of a map, in the order of their volumes and paths. */

import type { Schemas } from "../../lib/api/client";
import type { Place } from "./columns";
import { type Position, projected } from "./projection";

export type ImagePlace = Place &
  Position & { imageId: number; volume: Schemas["MapVolume"]; transect: string | null };

export const placesOf = (volumes: Schemas["MapVolume"][]): ImagePlace[] =>
  projected(
    volumes.flatMap((volume) =>
      volume.lines.flatMap(({ transect, image_ids, latitudes, longitudes }) =>
        image_ids.map((imageId, at) => ({
          latitude: latitudes[at] ?? 0,
          longitude: longitudes[at] ?? 0,
          startsLine: at === 0,
          imageId,
          volume,
          transect,
        })),
      ),
    ),
  );

/** Returns the places by the id of their volume. */
export function byVolume(places: ImagePlace[]) {
  const volumes = new Map<number, ImagePlace[]>();
  for (const place of places) {
    const own = volumes.get(place.volume.id);
    if (own) own.push(place);
    else volumes.set(place.volume.id, [place]);
  }
  return volumes;
}

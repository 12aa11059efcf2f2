import { queryOptions } from "@tanstack/react-query";
import { api, everyItem, type Schemas } from "../../../lib/api/client";
import { COUNTS } from "../../../lib/api/queries";
import { saved } from "../../../lib/outbox";
import { isKnown, load, type Region, refOf } from "../../annotations/regions";

export const SIGHTINGS = "sightings";

/** The sightings of a region's animal, in the order of the frames. */
export const sightingsQuery = (region_id: number) =>
  queryOptions({
    queryKey: [SIGHTINGS, region_id],
    queryFn: async () => {
      await saved();
      const all = await everyItem((query) =>
        api.GET("/api/v1/regions/{region_id}/track", { params: { path: { region_id }, query } }),
      );
      // A viewer opens only at a region that this tab knows. Those in a grid must stay as they are.
      await load(async () => ({ items: all.filter((each) => !isKnown(refOf(each))) }));
      return all.map((each): Region => ({ ...each, ref: refOf(each) }));
    },
  });

export const tracksQuery = ({ id: video_id, volume_id }: Schemas["Video"]) =>
  queryOptions({
    queryKey: [COUNTS, "tracks", video_id],
    queryFn: ({ signal }) =>
      everyItem((query) =>
        api.GET("/api/v1/volumes/{volume_id}/tracks", {
          params: { path: { volume_id }, query: { ...query, video_id } },
          signal,
        }),
      ),
    structuralSharing: false,
  });

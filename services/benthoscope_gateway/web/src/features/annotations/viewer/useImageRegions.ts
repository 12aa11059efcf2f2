import { queryOptions, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, everyItem } from "../../../lib/api/client";
import { exists, load, type Ref, useRegions } from "../regions";

export const fetchImageRegions = (image_id: number) =>
  everyItem((query) =>
    api.GET("/api/v1/images/{image_id}/regions", { params: { path: { image_id }, query } }),
  );

export const imageRegionsQuery = (image_id: number) =>
  queryOptions({
    queryKey: ["regions", image_id],
    queryFn: () => load(async () => ({ items: await fetchImageRegions(image_id) })),
  });

/** Returns an image's regions, including those that were just added in this view. */
export function useImageRegions(imageId: number) {
  const { data } = useQuery(imageRegionsQuery(imageId));
  const [added, setAdded] = useState<Ref[]>([]);
  const regions = useRegions([...new Set([...(data?.refs ?? []), ...added])]).filter(
    (region) => region.image_id === imageId && exists(region),
  );
  return {
    regions,
    loaded: data !== undefined,
    include: (ref: Ref) => setAdded((refs) => [...refs, ref]),
  };
}

import { queryOptions, useQuery } from "@tanstack/react-query";
import { exists, fetchImageRegions, load, useEditedSince, useRegions } from "../../regions";

export const imageRegionsQuery = (image_id: number) =>
  queryOptions({
    queryKey: ["regions", image_id],
    queryFn: () => load(async () => ({ items: await fetchImageRegions(image_id) })),
  });

/** Returns an image's regions, including those that were just added or brought back. */
export function useImageRegions(imageId: number) {
  const { data } = useQuery(imageRegionsQuery(imageId));
  const edited = useEditedSince(imageId, data?.loadedAt ?? Number.POSITIVE_INFINITY);
  const regions = useRegions([...new Set([...(data?.refs ?? []), ...edited])]).filter(exists);
  return { regions, loaded: data !== undefined };
}

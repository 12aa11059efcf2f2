/** Patches, tiles, maps and plots. They are decoded when fetched, so that showing them is instant. */

import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "./client";
import { queryClient } from "./queries";

export const KEPT = {
  staleTime: Number.POSITIVE_INFINITY,
  gcTime: 30_000,
  structuralSharing: false,
};

/** Loads and decodes a picture. The browser keeps it for as long as the element is referenced. */
async function decoded(url: string): Promise<HTMLImageElement> {
  const picture = new Image();
  picture.src = url;
  // A browser that is short of memory declines, and decodes when it draws.
  await picture.decode().catch(() => undefined);
  return picture;
}

/** Decodes a patch that came in base64, or gives null for one whose image is gone. */
export const decodedJpeg = async (jpeg?: string | null) =>
  jpeg ? decoded(`data:image/jpeg;base64,${jpeg}`) : null;

const fromBlob = (blob: Blob) => decoded(URL.createObjectURL(blob));

queryClient.getQueryCache().subscribe(({ type, query }) => {
  const picture = query.state.data;
  if (type === "removed" && picture instanceof HTMLImageElement) URL.revokeObjectURL(picture.src);
});

/** Reads the regions' patches in their order, with null for a patch whose image is gone. */
export const patchesQuery = (regions: Pick<Schemas["Region"], "id" | "patch">[], boost: boolean) =>
  queryOptions({
    ...KEPT,
    queryKey: ["patches", regions.map(({ id, patch }) => [id, patch]), boost],
    queryFn: async () => {
      const region_ids = regions.map(({ id }) => id);
      const { items } = await body(api.POST("/api/v1/patches", { body: { region_ids, boost } }));
      return Promise.all(items.map(({ jpeg }) => decodedJpeg(jpeg)));
    },
    enabled: regions.length > 0,
  });

export type TileAddress = { image_id: number; level: number; column: number; row: number };

export const tileQuery = (path: TileAddress, boost: boolean) =>
  queryOptions({
    ...KEPT,
    queryKey: ["tile", path, boost],
    queryFn: ({ signal }) =>
      body(
        api.GET("/api/v1/images/{image_id}/tiles/{level}/{column}/{row}", {
          params: { path, query: { boost } },
          parseAs: "blob",
          signal,
        }),
      ).then(fromBlob),
  });

export const confusionQuery = (classifier_id: number) =>
  queryOptions({
    ...KEPT,
    queryKey: ["confusion", classifier_id],
    queryFn: () =>
      body(
        api.GET("/api/v1/classifiers/{classifier_id}/confusion", {
          params: { path: { classifier_id } },
          parseAs: "blob",
        }),
      ).then(fromBlob),
  });

export const noveltyQuery = (job_id: number, image_id: number) =>
  queryOptions({
    ...KEPT,
    queryKey: ["novelty", job_id, image_id],
    queryFn: () =>
      body(
        api.GET("/api/v1/jobs/{job_id}/novelty/{image_id}", {
          params: { path: { job_id, image_id } },
          parseAs: "blob",
        }),
      ).then(fromBlob),
  });

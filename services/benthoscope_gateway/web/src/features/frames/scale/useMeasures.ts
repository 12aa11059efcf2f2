/** An image's laser dots, and the lengths drawn on its annotations. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { api, body } from "../../../lib/api/client";
import { queryClient } from "../../../lib/api/queries";
import { saved } from "../../../lib/outbox/outbox";
import { type Ref, type Region, regionOf } from "../../annotations/regions";
import { imageRegionsQuery } from "../../annotations/viewer/useImageRegions";
import { drawDots, frameQuery, lengthsQuery, refreshFrames } from "../queries";

export type Measures = ReturnType<typeof useMeasures>;

/** A circle that was just added here has no id until it is saved and read back. */
async function onceStored(ref: Ref) {
  await saved();
  const { id, image_id } = regionOf(ref);
  if (!id) await queryClient.fetchQuery(imageRegionsQuery(image_id));
  return { path: { region_id: regionOf(ref).id } };
}

export function useMeasures(image_id: number, regions: Region[]) {
  const { data: frame } = useQuery(frameQuery(image_id));
  const { data: lengths = [] } = useQuery(lengthsQuery(image_id));
  const { mutate: change } = useMutation({
    mutationFn: (request: () => Promise<unknown>) => request(),
    onSuccess: refreshFrames,
    scope: { id: "measures" },
  });
  const params = { path: { image_id } };
  const accepted = new Set(regions.filter((r) => r.status === "accepted").map(({ id }) => id));
  return {
    frame,
    lengths: lengths.filter(({ region_id }) => accepted.has(region_id)),
    placeDots: (dots: number[] | null) => change(() => drawDots(image_id, dots)),
    findDots: () => change(() => body(api.DELETE("/api/v1/images/{image_id}/lasers", { params }))),
    drawLength: (ref: Ref, line: number[]) =>
      change(async () =>
        body(
          api.PUT("/api/v1/regions/{region_id}/length", {
            params: await onceStored(ref),
            body: { line },
          }),
        ),
      ),
    removeLength: (region_id: number) =>
      change(() =>
        body(api.DELETE("/api/v1/regions/{region_id}/length", { params: { path: { region_id } } })),
      ),
  };
}

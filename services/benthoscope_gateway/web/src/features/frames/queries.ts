import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { MAX_BATCH } from "../../lib/api/limits";
import { COUNTS, readAnew } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";
import { confirmingLoss } from "../../lib/ui/dialogs/confirming";
import { recordFinal } from "../../lib/undo";

export type FrameCounts = Schemas["FrameCounts"];
export type FrameChange = Omit<Schemas["FrameChange"], "image_ids">;
export type CameraChange = Partial<Schemas["CameraCheck"]["setup"]>;

const FRAMES = "frames";
export const FRAMES_A_PAGE = 100;
const PAIRS_A_PAGE = 10;

type Paging = { limit: number; cursor?: string; level?: string | null };

const getCounts = (volume_id: number, query: Paging) =>
  api.GET("/api/v1/volumes/{volume_id}/counts", { params: { path: { volume_id }, query } });

export const allCounts = (volumeId: number) => everyItem((query) => getCounts(volumeId, query));

export const countsQuery = (volumeId: number, level: string | null, cursor?: string) =>
  queryOptions({
    queryKey: [COUNTS, "frames", volumeId, level, cursor],
    queryFn: () =>
      saved().then(() => body(getCounts(volumeId, { limit: FRAMES_A_PAGE, cursor, level }))),
    placeholderData: keepPreviousData,
  });

export const frameQuery = (image_id: number) =>
  queryOptions({
    queryKey: [FRAMES, image_id],
    queryFn: () =>
      body(api.GET("/api/v1/images/{image_id}/frame", { params: { path: { image_id } } })),
  });

export const lengthsQuery = (image_id: number) =>
  queryOptions({
    queryKey: [FRAMES, image_id, "lengths"],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/images/{image_id}/lengths", { params: { path: { image_id }, query } }),
      ),
  });

export const opticsQuery = (volume_id: number) =>
  queryOptions({
    queryKey: [FRAMES, "optics", volume_id],
    queryFn: () =>
      body(api.GET("/api/v1/volumes/{volume_id}/optics", { params: { path: { volume_id } } })),
  });

export const rulesQuery = (volume_id: number) =>
  queryOptions({
    queryKey: [FRAMES, "rules", volume_id],
    queryFn: () =>
      body(api.GET("/api/v1/volumes/{volume_id}/frame-rules", { params: { path: { volume_id } } })),
  });

export const scaleChecksQuery = ({ id, task }: Schemas["Volume"]) =>
  queryOptions({
    queryKey: [FRAMES, "scale", id, task?.id, task?.state],
    queryFn: () =>
      body(api.GET("/api/v1/volumes/{volume_id}/scale", { params: { path: { volume_id: id } } })),
  });

export const camerasQuery = ({ id, task }: Schemas["Volume"]) =>
  queryOptions({
    queryKey: [FRAMES, "cameras", id, task?.id, task?.state],
    queryFn: () =>
      body(api.GET("/api/v1/volumes/{volume_id}/cameras", { params: { path: { volume_id: id } } })),
  });

export const overlapsQuery = (volume_id: number, image_id?: number, cursor?: string) =>
  queryOptions({
    queryKey: [FRAMES, "overlaps", volume_id, image_id, cursor],
    queryFn: () =>
      body(
        api.GET("/api/v1/volumes/{volume_id}/overlaps", {
          params: { path: { volume_id }, query: { limit: PAIRS_A_PAGE, image_id, cursor } },
        }),
      ),
    placeholderData: keepPreviousData,
  });

/** Reads frames and counts anew after a change, and resolves once the pages show it. */
export async function refreshFrames(): Promise<void> {
  await Promise.all([readAnew([FRAMES]), readAnew([COUNTS])]);
}

/**
 * Changes frames. With `asks`, an exclusion that takes annotations out of the counts asks first.
 */
export async function changeFrames(
  volume_id: number,
  ids: number[],
  change: FrameChange,
  asks = false,
) {
  try {
    for (let start = 0; start < ids.length; start += MAX_BATCH) {
      await confirmingLoss((query) =>
        body(
          api.POST("/api/v1/volumes/{volume_id}/frames", {
            params: { path: { volume_id }, query: asks && change.unusable ? query : {} },
            body: { ...change, image_ids: ids.slice(start, start + MAX_BATCH) },
          }),
        ),
      );
    }
  } finally {
    await refreshFrames();
  }
}

export async function changeRules(volume_id: number, rules: Partial<Schemas["FrameRules"]>) {
  await confirmingLoss((query) =>
    body(
      api.PUT("/api/v1/volumes/{volume_id}/frame-rules", {
        params: { path: { volume_id }, query },
        body: rules as Schemas["FrameRules"],
      }),
    ),
  );
  recordFinal(
    volume_id,
    "your choice on footprints or overlap",
    "Change it under Images › Scale or Overlap.",
  );
  await refreshFrames();
}

/** Replaces what was said of a camera. A strip leaves animals out by design, so nothing is asked. */
export async function setUpCamera(volume_id: number, camera: string, setup: CameraChange) {
  try {
    await body(
      api.PUT("/api/v1/volumes/{volume_id}/cameras", {
        params: { path: { volume_id }, query: { camera } },
        body: { overrules_motion: false, ...setup },
      }),
    );
    recordFinal(volume_id, "the camera’s tilt, height or scale", "Change it under Images › Scale.");
  } finally {
    await refreshFrames();
  }
}

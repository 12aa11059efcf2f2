/** Sends laser dots and lengths through the outbox. */

import { api, body, everyItem, type Schemas } from "../../../lib/api/client";
import { hasStatus } from "../../../lib/api/errors";
import { queryClient } from "../../../lib/api/queries";
import { defineWrite, latestWins, outbox, saved } from "../../../lib/outbox";
import { defineUndo, isOvertaken, recordFinal } from "../../../lib/undo";
import { idOf, type Ref } from "../../annotations/regions";
import { imageRegionsQuery } from "../../annotations/viewer/useImageRegions";
import { frameQuery, lengthsQuery, refreshFrames } from "../queries";

/** Null says that the image has no dots, and "automatic" goes back to those that were found. */
export type Dots = number[] | null | "automatic";
/** An undo has what her step `left`, and gives way if it finds something else. */
export type DotsWrite = { imageId: number; dots: Dots; left?: Dots };

export const dotsOf = (frame: Schemas["Frame"]): Dots =>
  frame.are_dots_drawn ? frame.laser_dots : "automatic";

/** The `regionId` is 0 for a region that was only just drawn. A null `line` removes the length. */
export type LengthWrite = {
  imageId: number;
  ref: Ref;
  regionId: number;
  line: number[] | null;
  left?: number[] | null;
};

const LASERS = "/api/v1/images/{image_id}/lasers";
const LENGTH = "/api/v1/regions/{region_id}/length";

export const DOTS = defineWrite<DotsWrite, Schemas["Frame"]>({
  name: "laser dots",
  noun: "laser dot change",
  async send({ imageId, dots, left }, signal) {
    const options = { params: { path: { image_id: imageId } }, signal };
    if (left !== undefined) {
      const frame = await body(api.GET("/api/v1/images/{image_id}/frame", options));
      if (isOvertaken("the laser dots", { now: dotsOf(frame), left, wants: dots })) return frame;
    }
    if (dots === "automatic") return body(api.DELETE(LASERS, options));
    return body(api.PUT(LASERS, { ...options, body: { dots } }));
  },
  remainder: latestWins(({ imageId }) => imageId),
  onStored({ imageId }, frame) {
    queryClient.setQueryData(frameQuery(imageId).queryKey, frame);
    void refreshFrames();
  },
});

/** Places dots and has the server look for the same in the other frames, while the user waits. */
export async function placeExampleDots(
  volumeId: number,
  imageId: number,
  dots: number[] | null,
): Promise<void> {
  await saved();
  const params = { path: { image_id: imageId } };
  await body(api.PUT(LASERS, { params, body: { dots, others_follow: true } }));
  outbox().supersede(DOTS, { imageId, dots });
  recordFinal(
    volumeId,
    "letting the other images follow your dots",
    "Mark other dots under Images › Scale.",
  );
  await refreshFrames();
}

export const LENGTHS = defineWrite<LengthWrite, { regionId: number; length?: Schemas["Length"] }>({
  name: "lengths",
  noun: "length",
  async send(write, signal) {
    const { imageId, ref, line, left } = write;
    const regionId = await idOf({ id: write.regionId, ref, image_id: imageId });
    if (left !== undefined) {
      const lengths = await everyItem((query) =>
        api.GET("/api/v1/images/{image_id}/lengths", {
          params: { path: { image_id: imageId }, query },
        }),
      );
      const length = lengths.find(({ region_id }) => region_id === regionId);
      const now = length?.line ?? null;
      if (isOvertaken("the length", { now, left, wants: line })) return { regionId, length };
    }
    const options = { params: { path: { region_id: regionId } }, signal };
    if (line) {
      return {
        regionId,
        length: await body(api.PUT(LENGTH, { ...options, body: { line } })),
      };
    }
    await body(api.DELETE(LENGTH, options)).catch((error) => {
      // It is gone already if this request is a repetition.
      if (!hasStatus(error, 404)) throw error;
    });
    return { regionId };
  },
  remainder: latestWins(({ ref }) => ref),
  onStored({ imageId, regionId: knownId }, { regionId, length }) {
    queryClient.setQueryData(lengthsQuery(imageId).queryKey, (lengths) =>
      lengths?.filter(({ region_id }) => region_id !== regionId).concat(length ?? []),
    );
    if (!knownId)
      void queryClient.invalidateQueries({ queryKey: imageRegionsQuery(imageId).queryKey });
    void refreshFrames();
  },
});

export const DOTS_STEPS = defineUndo<DotsWrite>({
  name: "laser dots",
  revert: (write) => void outbox().post(DOTS, write),
});

export const LENGTH_STEPS = defineUndo<LengthWrite>({
  name: "lengths",
  revert: (write) => void outbox().post(LENGTHS, write),
});

/** Sends laser dots and lengths through the outbox. */

import { api, body, type Schemas } from "../../../lib/api/client";
import { ApiError, hasStatus } from "../../../lib/api/errors";
import { queryClient } from "../../../lib/api/queries";
import { defineWrite, latestWins, outbox, saved } from "../../../lib/outbox";
import { type Ref, refOf } from "../../annotations/regions";
import { fetchImageRegions, imageRegionsQuery } from "../../annotations/viewer/useImageRegions";
import { frameQuery, lengthsQuery, refreshFrames } from "../queries";

/** Null says that the image has no dots, and "automatic" goes back to those that were found. */
export type DotsWrite = { imageId: number; dots: number[] | null | "automatic" };

/** The `regionId` is 0 for a region that was only just drawn. A null `line` removes the length. */
export type LengthWrite = { imageId: number; ref: Ref; regionId: number; line: number[] | null };

const LASERS = "/api/v1/images/{image_id}/lasers";
const LENGTH = "/api/v1/regions/{region_id}/length";

export const DOTS = defineWrite<DotsWrite, Schemas["Frame"]>({
  name: "laser dots",
  noun: "laser dot change",
  send({ imageId, dots }, signal) {
    const options = { params: { path: { image_id: imageId } }, signal };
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
export async function placeExampleDots(imageId: number, dots: number[] | null): Promise<void> {
  await saved();
  const params = { path: { image_id: imageId } };
  await body(api.PUT(LASERS, { params, body: { dots, others_follow: true } }));
  outbox().supersede(DOTS, { imageId, dots });
  await refreshFrames();
}

/** The verdict that added the region is earlier in the outbox, so the server knows it by now. */
async function regionIdOf({ imageId, ref, regionId }: LengthWrite): Promise<number> {
  if (regionId) return regionId;
  const region = (await fetchImageRegions(imageId)).find((each) => refOf(each) === ref);
  if (!region) throw new ApiError("The annotation that it belongs to was not saved", 404);
  return region.id;
}

export const LENGTHS = defineWrite<LengthWrite, { regionId: number; length?: Schemas["Length"] }>({
  name: "lengths",
  noun: "length",
  async send(write, signal) {
    const regionId = await regionIdOf(write);
    const options = { params: { path: { region_id: regionId } }, signal };
    if (write.line) {
      return {
        regionId,
        length: await body(api.PUT(LENGTH, { ...options, body: { line: write.line } })),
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

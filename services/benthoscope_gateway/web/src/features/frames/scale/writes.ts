/** Sends laser dots and lengths through the outbox. */

import { api, body, type Schemas } from "../../../lib/api/client";
import { hasStatus } from "../../../lib/api/errors";
import { queryClient, readAnew } from "../../../lib/api/queries";
import { defineWrite, latestWins, outbox, saved } from "../../../lib/outbox";
import { defineUndo, orOvertaken, recordFinal, sayOvertaken } from "../../../lib/undo";
import { idOf, type Ref } from "../../annotations/regions";
import { imageRegionsQuery } from "../../annotations/viewer/regions/useImageRegions";
import { frameQuery, lengthsQuery, refreshFrames } from "../queries";

/** Null says that the image has no dots, and "automatic" goes back to those that were found. */
export type Dots = number[] | null | "automatic";
/** An undo has what her step `left`, and gives way if it finds something else. */
type DotsWrite = { imageId: number; dots: Dots; left?: Dots };

export const dotsOf = (frame: Schemas["Frame"]): Dots =>
  frame.are_dots_drawn ? frame.laser_dots : "automatic";

/** The `regionId` is 0 for a region that was only just drawn. A null `line` removes the length. */
type LengthWrite = {
  imageId: number;
  ref: Ref;
  regionId: number;
  line: number[] | null;
  left?: number[] | null;
};

const LASERS = "/api/v1/images/{image_id}/lasers";
const LENGTH = "/api/v1/regions/{region_id}/length";

/** Returns the query with which the server replaces only what her step has left. */
const expecting = (left: Dots | undefined) =>
  left === undefined ? {} : { expected: String(left ?? "none") };

export const DOTS = defineWrite<DotsWrite, Schemas["Frame"] | "overtaken">({
  name: "laser dots",
  noun: "laser dot change",
  send({ imageId, dots, left }, signal) {
    const options = { params: { path: { image_id: imageId }, query: expecting(left) }, signal };
    if (dots === "automatic") return orOvertaken(body(api.DELETE(LASERS, options)));
    return orOvertaken(body(api.PUT(LASERS, { ...options, body: { dots } })));
  },
  remainder: latestWins(({ imageId }) => imageId),
  onStored({ imageId }, frame) {
    const { queryKey } = frameQuery(imageId);
    if (frame === "overtaken") {
      sayOvertaken("the laser dots");
      void readAnew(queryKey);
    } else queryClient.setQueryData(queryKey, frame);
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

type StoredLength = { regionId: number; length?: Schemas["Length"] };

async function sendLength(write: LengthWrite, signal: AbortSignal): Promise<StoredLength> {
  const { imageId, ref, line, left } = write;
  const regionId = await idOf({ id: write.regionId, ref, image_id: imageId });
  const options = { params: { path: { region_id: regionId }, query: expecting(left) }, signal };
  if (line) {
    return { regionId, length: await body(api.PUT(LENGTH, { ...options, body: { line } })) };
  }
  await body(api.DELETE(LENGTH, options)).catch((error) => {
    // It is gone already if this request is a repetition.
    if (!hasStatus(error, 404)) throw error;
  });
  return { regionId };
}

export const LENGTHS = defineWrite<LengthWrite, StoredLength | "overtaken">({
  name: "lengths",
  noun: "length",
  send: (write, signal) => orOvertaken(sendLength(write, signal)),
  remainder: latestWins(({ ref }) => ref),
  onStored({ imageId, regionId: knownId }, stored) {
    if (stored === "overtaken") {
      sayOvertaken("the length");
      return void readAnew(lengthsQuery(imageId).queryKey);
    }
    const { regionId, length } = stored;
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

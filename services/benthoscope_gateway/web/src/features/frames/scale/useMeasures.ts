/** An image's laser dots, and the lengths drawn on its annotations, with unsent changes applied. */

import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../../../lib/api/client";
import { outbox, useWaiting } from "../../../lib/outbox";
import type { Ref, Region } from "../../annotations/regions";
import { frameQuery, lengthsQuery } from "../queries";
import { DOTS, type DotsWrite, LENGTHS } from "./writes";

export type Measures = ReturnType<typeof useMeasures>;
type Length = Pick<Schemas["Length"], "line" | "metres"> & { ref: Ref };

export function useMeasures(imageId: number, regions: Region[]) {
  const { data: storedFrame } = useQuery(frameQuery(imageId));
  const { data: storedLengths = [] } = useQuery(lengthsQuery(imageId));
  const unsentDots = useWaiting(DOTS).findLast((write) => write.imageId === imageId);
  const unsentLengths = useWaiting(LENGTHS);

  function lengthOf({ id, ref }: Region): Length[] {
    const unsent = unsentLengths.findLast((write) => write.ref === ref);
    if (unsent) return unsent.line ? [{ ref, line: unsent.line, metres: null }] : [];
    const stored = storedLengths.find(({ region_id }) => region_id === id);
    return stored ? [{ ...stored, ref }] : [];
  }
  let frame = storedFrame;
  if (frame && unsentDots && unsentDots.dots !== "automatic") {
    frame = { ...frame, laser_dots: unsentDots.dots, are_dots_drawn: true };
  }
  return {
    frame,
    lengths: regions.filter(({ status }) => status === "accepted").flatMap(lengthOf),
    setDots: (dots: DotsWrite["dots"]) => outbox().post(DOTS, { imageId, dots }),
    setLength: ({ id, ref }: Region, line: number[] | null) =>
      outbox().post(LENGTHS, { imageId, ref, regionId: id, line }),
  };
}

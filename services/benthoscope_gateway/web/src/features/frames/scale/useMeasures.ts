/** An image's laser dots, and the lengths drawn on its annotations, with unsent changes applied. */

import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../../../lib/api/client";
import { outbox, useWaiting } from "../../../lib/outbox";
import { notify } from "../../../lib/ui/notices";
import type { Editor, Frame } from "../../annotations/editor";
import type { Ref, Region } from "../../annotations/regions";
import { frameQuery, lengthsQuery } from "../queries";
import { DOTS, DOTS_STEPS, type Dots, dotsOf, LENGTH_STEPS, LENGTHS } from "./writes";

export type Measures = ReturnType<typeof useMeasures>;
type Length = Pick<Schemas["Length"], "line" | "metres"> & { ref: Ref };

export function useMeasures(
  editor: Editor,
  { image_id: imageId, filename }: Frame,
  regions: Region[],
) {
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
  const image = { id: imageId, filename };
  function setDots(dots: Dots) {
    if (!storedFrame) return notify("This image is still being loaded.");
    const before = unsentDots ? unsentDots.dots : dotsOf(storedFrame);
    outbox().post(DOTS, { imageId, dots });
    const what = Array.isArray(dots) ? "the laser dots" : "your change to the laser dots";
    editor.record(DOTS_STEPS, { imageId, dots: before, left: dots }, { what, image });
  }
  function setLength(region: Region, line: number[] | null) {
    const write = { imageId, ref: region.ref, regionId: region.id, line };
    const undoing = { ...write, line: lengthOf(region)[0]?.line ?? null, left: line };
    outbox().post(LENGTHS, write);
    const what = line ? "the length" : "your removal of a length";
    editor.record(LENGTH_STEPS, undoing, { what, image });
  }
  return {
    frame,
    lengths: regions.filter(({ status }) => status === "accepted").flatMap(lengthOf),
    setDots,
    setLength,
  };
}

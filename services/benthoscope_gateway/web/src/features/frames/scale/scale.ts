import type { Schemas } from "../../../lib/api/client";
import { figure } from "../../../lib/ui/format";

export const SOURCES: Record<Schemas["ScaleSource"], string> = {
  drawn: "laser dots placed by hand",
  metadata: "metadata",
  lasers: "laser dots",
  height: "height",
  given: "the width of the view",
};

/** The reasons for holding a scale back, worded to follow "held back, as". */
export const HOLDS: Record<Schemas["ScaleHold"], string> = {
  unconfirmed_dots: "the laser dots are not confirmed",
  unusual: "it is far from the usual scale",
  unlikely_spacing: "lasers are seldom under 2 cm or over 2 m apart",
  height_disagrees: "heights disagree with the other scales",
  unclear_footprint: "the footprint may include surround",
  oblique: "the camera may be tilted, and its geometry is not known",
  tilt_disagrees: "the camera’s tilt disagrees with its motion",
};

export const scaleText = (metresPerPx: number) => `${figure(1000 * metresPerPx)} mm/px`;

export function lengthText({ line, metres }: Pick<Schemas["Length"], "line" | "metres">): string {
  const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = line;
  if (metres === null) return `${Math.round(Math.hypot(x2 - x1, y2 - y1))} px`;
  return metres < 0.1 ? `${figure(1000 * metres)} mm` : `${figure(100 * metres)} cm`;
}

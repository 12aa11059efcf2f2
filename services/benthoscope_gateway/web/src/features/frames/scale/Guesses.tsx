import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { counted } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { camerasQuery, scaleChecksQuery } from "../queries";

/** Leads from the numbers to what measuring has guessed, and above all to what waits for her. */
export function Guesses({ volume }: { volume: Schemas["Volume"] }) {
  const { data: checks } = useQuery(scaleChecksQuery(volume));
  const { data: tilts } = useQuery(camerasQuery(volume));
  if (!checks) return null;
  const tilted = tilts?.cameras.reduce((sum, { held_frames }) => sum + held_frames, 0);
  const { cameras, held_count, unclear_footprints } = checks;
  const dots = cameras.reduce((sum, { waiting }) => sum + waiting, 0);
  const waits = [
    tilted &&
      `The camera may look at the seabed at an angle. Densities and sizes in ${counted(tilted, "frame")} wait for its geometry.`,
    dots && `The laser dots in ${counted(dots, "frame")} give no scale until you confirm them.`,
    held_count && `The scale of ${counted(held_count, "frame")} is in doubt, and is held back.`,
    unclear_footprints &&
      `The footprint of ${counted(unclear_footprints, "image")} may include surround.`,
  ].filter(Boolean);
  return (
    <>
      {waits.length > 0 && (
        <div className={cx(ui.card, ui.row, ui.next)}>
          <p className={ui.spacer}>{waits.join(" ")}</p>
          <Link className={cx(ui.button, ui.primary)} to="../scale">
            Check the scale
          </Link>
        </div>
      )}
      <p className={ui.muted}>
        You can look at the <Link to="../scale">laser dots</Link>, the camera’s{" "}
        <Link to="../scale">tilt</Link> and the <Link to="../overlaps">overlapping frames</Link>{" "}
        that were found, and overrule them.
      </p>
    </>
  );
}

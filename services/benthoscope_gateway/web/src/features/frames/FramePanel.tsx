import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { figure, percent } from "../../lib/ui/format";
import { keepFocus } from "../../lib/ui/keys";
import { cx, ui } from "../../lib/ui/styles";
import { defineUndo, recordOnceDone } from "../../lib/undo";
import styles from "./FramePanel.module.css";
import { ownershipText } from "./OwnedPart";
import { changeFrames, type FrameChange, opticsQuery } from "./queries";
import { HOLDS, SOURCES, scaleText } from "./scale/scale";
import type { Measures } from "./scale/useMeasures";
import { placeExampleDots } from "./scale/writes";

const FLAGS = [
  ["unusable", "Unusable"],
  ["fully_searched", "Marked as searched"],
] as const;

type Flag = (typeof FLAGS)[number];

const FLAG_STEPS = defineUndo<{ volumeId: number; imageId: number; change: FrameChange }>({
  name: "frame flags",
  revert: ({ volumeId, imageId, change }) => changeFrames(volumeId, [imageId], change, true),
});

type Props = { frame: Schemas["Frame"]; measures: Measures };

/** The image as a sample of the seabed: its scale, and whether it is counted. */
export function FramePanel({ frame, measures }: Props) {
  const { volumeId } = useWorkspace();
  const navigate = useNavigate();
  const volumePath = `/volumes/${volumeId}`;
  const { scale_hold, laser_dots, are_dots_drawn } = frame;
  const { data: optics } = useQuery(opticsQuery(volumeId));
  const change = useMutation({
    async mutationFn([flag, text]: Flag) {
      const { id, filename, [flag]: before } = frame;
      const changing = changeFrames(volumeId, [id], { [flag]: !before }, true);
      const undoing = { volumeId, imageId: id, change: { [flag]: before } };
      const what = `your change to “${text}”`;
      await recordOnceDone(changing, volumeId, FLAG_STEPS, undoing, {
        what,
        image: { id, filename },
      });
    },
  });
  const follow = useMutation({
    mutationFn: () => placeExampleDots(volumeId, frame.id, laser_dots),
    onSuccess: () => navigate(`${volumePath}/scale`),
  });
  const button = (text: string, onClick: () => void) =>
    can("annotator") && (
      <button type="button" onClick={onClick} {...keepFocus}>
        {text}
      </button>
    );
  return (
    <section className={cx(ui.shortcuts, styles.frame)} aria-label="Scale and area">
      <h2>Scale and area</h2>
      <output>
        {scaleAndArea(frame)}
        {are_dots_drawn && !laser_dots && ". Marked as having no dots"}
      </output>
      {frame.metres_per_px && frame.seabed_share === null && can("annotator") && (
        <Link to={`${volumePath}/numbers`}>Measure the images</Link>
      )}
      {scale_hold && <Link to={`${volumePath}/scale`}>Check the scale</Link>}
      {laser_dots && optics && !optics.laser_spacing_m && (
        <Link to={`${volumePath}/numbers`}>Give the lasers’ spacing</Link>
      )}
      {frame.overlaps_id && !frame.unusable && (
        <Link to={`${volumePath}/overlaps?image=${frame.id}`}>
          It {ownershipText(frame)}. What you mark in the dimmed part counts in another image.
        </Link>
      )}
      {laser_dots && button("No dots here", () => measures.setDots(null))}
      {are_dots_drawn && laser_dots && button("Let the others follow", () => follow.mutate())}
      {are_dots_drawn && button("Back to automatic", () => measures.setDots("automatic"))}
      {FLAGS.map(([flag, text]) => (
        <button
          type="button"
          key={flag}
          aria-pressed={frame[flag]}
          disabled={!can("annotator")}
          onClick={() => change.mutate([flag, text] as Flag)}
          {...keepFocus}
        >
          {text}
          <span className={ui.switch}>{frame[flag] ? "yes" : "no"}</span>
        </button>
      ))}
    </section>
  );
}

function scaleAndArea(frame: Schemas["Frame"]): string {
  const { metres_per_px, scale_source, scale_hold, whole_area_m2, seabed_share } = frame;
  if (scale_hold) return `Its scale is held back, as ${HOLDS[scale_hold]}`;
  if (!metres_per_px || !scale_source) return "No scale";
  const source = `from ${SOURCES[scale_source]}`;
  if (frame.perspective) {
    const { tilt_deg, height_m } = frame.perspective;
    const view = `Tilted by ${Math.round(tilt_deg)}°, ${figure(height_m ?? 0)} m high, ${source}`;
    const area = whole_area_m2 ? `${figure(whole_area_m2)} m². ` : "";
    return `${view}. ${area}The darkened part counts only where another frame shows it nearer`;
  }
  const scale = scaleText(metres_per_px);
  if (seabed_share === null) return `${scale}, ${source}. Its area is known once it is measured`;
  const surround = seabed_share < 0.995 ? `. Surround takes up ${percent(1 - seabed_share)}` : "";
  return `${scale}, ${figure(whole_area_m2 ?? 0)} m², ${source}${surround}`;
}

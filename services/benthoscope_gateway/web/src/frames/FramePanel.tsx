import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { can } from "../api/session";
import { usePlace } from "../pages/place";
import { figure } from "../ui/format";
import { keepFocus, type Shortcut, ShortcutButton } from "../ui/keys";
import { changeFrames, type FrameChange, opticsQuery } from "./queries";
import { SOURCES, scaleText } from "./scale";
import type { Measures } from "./useMeasures";

const FLAGS = [
  ["unusable", "Unusable"],
  ["fully_searched", "Fully searched"],
] as const;

type Props = { frame: Schemas["Frame"]; measures: Measures; placing: Shortcut };

/** The image as a sample of the seabed: its scale, and whether it is counted. */
export function FramePanel({ frame, measures, placing }: Props) {
  const { volumeId, path } = usePlace();
  const { metres_per_px, scale_source, area_m2, laser_dots, are_dots_drawn } = frame;
  const { data: optics } = useQuery(opticsQuery(volumeId));
  const change = useMutation({
    mutationFn: (wanted: FrameChange) => changeFrames(volumeId, [frame.id], wanted),
  });
  const button = (text: string, onClick: () => void) =>
    can("annotator") && (
      <button type="button" onClick={onClick} {...keepFocus}>
        <kbd>·</kbd>
        {text}
      </button>
    );
  return (
    <section className="shortcuts frame" aria-label="Scale and area">
      <h2>Scale and area</h2>
      <output>
        {metres_per_px && scale_source
          ? `${scaleText(metres_per_px)}, ${figure(area_m2 ?? 0)} m², from ${SOURCES[scale_source]}`
          : "No scale"}
        {are_dots_drawn && !laser_dots && ". Marked as having no dots"}
      </output>
      {laser_dots && optics && !optics.laser_spacing_m && (
        <Link to={`/volumes/${volumeId}/numbers`}>Give the lasers’ spacing</Link>
      )}
      {frame.overlaps_id && (
        <Link to={`${path}/images/${frame.overlaps_id}`}>Not counted: it overlaps another</Link>
      )}
      <ShortcutButton shortcut={placing} />
      {laser_dots && button("No dots here", () => measures.placeDots(null))}
      {are_dots_drawn && button("Back to automatic", measures.findDots)}
      {FLAGS.map(([flag, text]) => (
        <button
          type="button"
          key={flag}
          aria-pressed={frame[flag]}
          disabled={!can("annotator")}
          onClick={() => change.mutate({ [flag]: !frame[flag] })}
          {...keepFocus}
        >
          <kbd>·</kbd>
          {text}
          <span className="switch">{frame[flag] ? "yes" : "no"}</span>
        </button>
      ))}
    </section>
  );
}

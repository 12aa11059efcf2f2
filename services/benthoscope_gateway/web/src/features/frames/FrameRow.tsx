import { Link } from "react-router";
import { can } from "../../lib/api/session";
import { figure, number } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import { shareText } from "./OwnedPart";
import type { FrameCounts } from "./queries";
import { HOLDS, SOURCES, scaleText } from "./scale/scale";

const REVIEWS = {
  marked: "fully searched",
  import: "searched, by an import",
  search: "candidates reviewed",
  drawing: "annotated by hand",
};

type Props = {
  frame: FrameCounts;
  labelIds: (number | null)[];
  showsAnnotations: boolean;
  isSelected: boolean;
  onToggle: (asRange: boolean) => void;
};

export function FrameRow({ frame, labelIds, showsAnnotations, isSelected, onToggle }: Props) {
  const { id, filename, altitude_m, area_m2, metres_per_px, scale_source, scale_hold } = frame;
  const { review, reviewed_by, unsearched_label_ids } = frame;
  // A blank is unknown. A zero was looked at.
  const count = (found = 0, isSought = true) =>
    (found > 0 || (reviewed_by !== null && isSought)) && number(found);
  const unfinished = review === "partial" ? "partly reviewed" : review;
  return (
    <tr className={frame.is_counted ? undefined : ui.muted}>
      <th scope="row">
        {can("annotator") && (
          <input
            type="checkbox"
            aria-label={`Select ${filename}`}
            checked={isSelected}
            onChange={({ nativeEvent }) => onToggle((nativeEvent as MouseEvent).shiftKey)}
          />
        )}
        <Link to={`../images/${id}`}>{filename}</Link>
      </th>
      <td className={ui.words}>
        <Standing frame={frame} />
      </td>
      <td className={ui.words}>{frame.transect}</td>
      <td>{altitude_m !== null && figure(altitude_m)}</td>
      <td>{!frame.unusable && area_m2 !== null && figure(area_m2)}</td>
      <td className={ui.words}>
        {metres_per_px && scale_source && `${scaleText(metres_per_px)}, ${SOURCES[scale_source]}`}
        {scale_hold && <Link to="../scale">held back, as {HOLDS[scale_hold]}</Link>}
      </td>
      <td className={ui.words}>{reviewed_by ? REVIEWS[reviewed_by] : unfinished}</td>
      {showsAnnotations && <td>{count(frame.annotations)}</td>}
      <td>{!frame.unusable && count(frame.found)}</td>
      {labelIds.map((labelId) => (
        <td key={labelId}>
          {!frame.unusable &&
            count(
              frame.labels.find((each) => each.label_id === labelId)?.count,
              !unsearched_label_ids.includes(labelId),
            )}
        </td>
      ))}
    </tr>
  );
}

function Standing({ frame }: { frame: FrameCounts }) {
  const { id, unusable, overlaps_id, owned_share, is_counted, is_measured } = frame;
  if (unusable) return <span className={ui.warning}>no: unusable</span>;
  const share = is_counted ? `in part: ${shareText(owned_share)}` : "no: nothing new";
  if (overlaps_id) return <Link to={`../overlaps?image=${id}`}>{share}</Link>;
  if (!is_counted) return "no: no seabed";
  return is_measured ? "yes" : "overlap not checked";
}

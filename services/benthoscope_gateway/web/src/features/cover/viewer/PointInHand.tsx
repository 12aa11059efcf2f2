import { can } from "../../../lib/api/session";
import { percent } from "../../../lib/ui/format";
import { keepFocus } from "../../../lib/ui/keys";
import { cx, ui } from "../../../lib/ui/styles";
import type { Tree } from "../../labels/tree";
import type { SamplePoint } from "../answerWrites";
import { choicesFor, isOpen, shownLabel } from "../labelling";
import { PointOpinions } from "../PointOpinions";
import styles from "./PointInHand.module.css";

type Props = { point?: SamplePoint; tree: Tree; onChoose: (labelId: number) => void };

/** What is known of the point in hand, and its suggestions. */
export function PointInHand({ point, tree, onChoose }: Props) {
  if (!point) {
    return (
      <p className={cx(ui.muted, styles.inHand)}>
        Click a point, or go to one with J.
        {can("annotator") && " A double click places an extra point, which corrects the map."}
      </p>
    );
  }
  const name = tree.name(shownLabel(point, tree));
  const isHersAlone = point.opinions.length <= 1 && (!!point.own || !point.opinions.length);
  return (
    <section className={cx(ui.shortcuts, styles.inHand)} aria-label="This point">
      <h2>
        {point.is_extra ? "Extra point" : `Point ${point.number}`}
        {point.is_disputed && <span className={ui.warning}>disputed</span>}
      </h2>
      <strong className={cx(ui.clipped, styles.name)} title={name}>
        {isOpen(point) ? (point.is_extra ? "Pick a label to keep it" : "No label yet") : name}
      </strong>
      {choicesFor(point, tree).map(({ label_id, confidence }) => (
        <button
          type="button"
          key={label_id}
          disabled={!can("annotator")}
          onClick={() => onChoose(label_id)}
          {...keepFocus}
        >
          <span className={cx(ui.clipped, ui.spacer)}>{tree.name(label_id)}?</span>
          {percent(confidence)}
        </button>
      ))}
      {point.is_set_aside && (
        <p className={ui.muted}>It lies in a zone or on an unusable image, and does not count.</p>
      )}
      {!isHersAlone && <PointOpinions point={point} />}
    </section>
  );
}

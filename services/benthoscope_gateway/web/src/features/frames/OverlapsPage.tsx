/** Overlapping frames side by side, so that she can overrule them. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { confirmingLoss } from "../../lib/ui/dialogs/confirming";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { recordFinal } from "../../lib/undo";
import checksStyles from "./checks.module.css";
import { FramePicture } from "./FramePicture";
import styles from "./OverlapsPage.module.css";
import { OwnedPart, ownershipText } from "./OwnedPart";
import { Pager } from "./Pager";
import { changeRules, overlapsQuery, refreshFrames, rulesQuery } from "./queries";

export function OverlapsPage() {
  const imageId = Number(useSearchParams()[0].get("image")) || undefined;
  return <Overlaps key={imageId} imageId={imageId} />;
}

function Overlaps({ imageId }: { imageId?: number }) {
  const { volumeId } = useWorkspace();
  const [cursors, setCursors] = useState<string[]>([]);
  const query = useQuery(overlapsQuery(volumeId, imageId, cursors.at(-1)));
  const { data: rules } = useQuery(rulesQuery(volumeId));
  const change = useMutation({
    mutationFn: (checks_overlap: boolean) => changeRules(volumeId, { checks_overlap }),
  });
  if (!query.data || !rules) return <Pending query={query} what="the overlaps" />;
  const { items, next_cursor } = query.data;
  const isOn = rules.checks_overlap;
  return (
    <main className={cx(ui.page, checksStyles.frameChecks)} key={cursors.length}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Overlapping images</h1>
        {imageId && <Link to="../overlaps">See all pairs</Link>}
        <Link to="../numbers">Back to the counts</Link>
      </div>
      <div className={cx(ui.card, ui.row)}>
        <p className={ui.spacer}>
          {isOn
            ? "Each piece of seabed counts in the first image that shows it, with its animals, whichever image you marked them in. The yellow outline in each picture is where the other one lies."
            : "Overlap is switched off for this volume, so every usable image counts whole."}
        </p>
        {can("annotator") && (
          <button type="button" disabled={change.isPending} onClick={() => change.mutate(!isOn)}>
            {isOn ? "Switch overlap off" : "Switch overlap on"}
          </button>
        )}
      </div>
      {isOn && !items.length && <p className={ui.muted}>No overlap has been found.</p>}
      {isOn && items.map((pair) => <Pair key={`${pair.image.id} ${pair.earlier.id}`} {...pair} />)}
      {isOn && (cursors.length > 0 || next_cursor) && (
        <div className={ui.row}>
          <Pager
            {...{ cursors, setCursors }}
            next={next_cursor}
            isLoading={query.isPlaceholderData}
          />
        </div>
      )}
    </main>
  );
}

function Pair(pair: Schemas["OverlapPair"]) {
  const { image, earlier, is_distinct, is_unmatched, outline, earlier_outline } = pair;
  const { volumeId } = useWorkspace();
  const rule = useMutation({
    mutationFn: () =>
      confirmingLoss((query) =>
        body(
          api.PUT("/api/v1/images/{image_id}/overlap", {
            // To overrule is to count more, which needs no question.
            params: { path: { image_id: image.id }, query: is_distinct ? query : {} },
            body: { other_id: earlier.id, is_distinct: !is_distinct },
          }),
        ),
      ),
    onSuccess: () =>
      recordFinal(volumeId, "your answer on an overlap", "Change it under Images › Overlap."),
    onSettled: refreshFrames,
  });
  const side = (own: Schemas["Image"], other: number[][] | null, standing: string) => (
    <figure>
      <FramePicture image={own}>
        {own === image && !is_distinct && !is_unmatched && (
          <OwnedPart width={own.width} height={own.height} outline={pair.owned_outline} />
        )}
        {other && <polygon className={checksStyles.guess} points={other.join(" ")} />}
      </FramePicture>
      <figcaption>
        <Link to={`../images/${own.id}`}>{own.filename}</Link>
        {!is_distinct && standing}
      </figcaption>
    </figure>
  );
  return (
    <section
      className={cx(ui.card, ui.stack)}
      aria-label={`${image.filename} and ${earlier.filename}`}
    >
      <div className={styles.sideBySide}>
        {side(earlier, earlier_outline, " comes earlier.")}
        {side(image, outline, is_unmatched ? " has no area for now." : ` ${ownershipText(pair)}.`)}
      </div>
      <div className={ui.row}>
        <output className={ui.spacer}>
          {is_distinct && "✓ These two are marked as showing different seabed."}
          {is_unmatched &&
            "Positions put these two on the same seabed, but no pictures match here. If the two passes lie apart, your answer holds for this whole stretch. Otherwise exclude one of them."}
        </output>
        {can("annotator") && (
          <button type="button" disabled={rule.isPending} onClick={() => rule.mutate()}>
            {is_distinct ? "Take that back" : "They show different seabed"}
          </button>
        )}
      </div>
    </section>
  );
}

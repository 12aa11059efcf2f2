/** How far a continuous review is, overall and for each label. */

import { useMutation } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body, type Job, type Schemas } from "../../../lib/api/client";
import { COUNTS, queryClient } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { counted, number, percent } from "../../../lib/ui/format";
import { Select } from "../../../lib/ui/forms/Select";
import { cx, ui } from "../../../lib/ui/styles";
import { makeCurrent } from "../../labels/labels";
import { useTree } from "../../labels/queries";
import styles from "./Shares.module.css";
import { aimOf, sharePercent } from "./standing";
import type { Review } from "./useReview";

const AIMS = [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99];

export function ShareFound({ review: { job, progress } }: { review: Review }) {
  const estimate = progress.share_found;
  const aim = aimOf(job);
  const shown = estimate ? `About ${sharePercent(estimate.share)} found` : "Share not known yet";
  return (
    <div className={styles.share}>
      <strong>{shown}</strong>
      <div className={ui.row}>
        <div
          className={cx(ui.spacer, styles.bar)}
          role="img"
          aria-label={`${shown}, with an aim of ${percent(aim)}`}
        >
          <span className={styles.found} style={{ width: percent(estimate?.share ?? 0) }} />
          <span className={styles.aim} style={{ left: percent(aim) }} />
        </div>
        <Aim job={job} />
      </div>
      <p className={ui.muted}>
        {counted(progress.found ?? 0, "annotation")}.{" "}
        {estimate
          ? `The share is rough, perhaps ${sharePercent(estimate.low)} to ${percent(estimate.high)}. The audit gives the figure to publish.`
          : job.model_id
            ? "The share shows after a few pages of a detector that finds most of your animals."
            : "The share shows once a detector has searched."}
      </p>
    </div>
  );
}

function Aim({ job }: { job: Job }) {
  const params = { path: { job_id: job.id } };
  const change = useMutation({
    mutationFn: (aim: number) =>
      body(api.PATCH("/api/v1/jobs/{job_id}", { params, body: { aim } })),
    onSuccess: () =>
      Promise.all(
        [["jobs"], [COUNTS]].map((queryKey) => queryClient.invalidateQueries({ queryKey })),
      ),
  });
  const aim = change.isPending ? change.variables : aimOf(job);
  if (!can("annotator")) return <span>Aim {percent(aim)}</span>;
  return (
    <Select
      label="Aim"
      value={aim}
      options={[...new Set([...AIMS, aim])].sort().map((each) => [each, percent(each)])}
      onChange={(value) => change.mutate(Number(value))}
    />
  );
}

const UNKNOWN_SHARE = "Not known until the detector can tell this label from the others.";

export function LabelShares({ review: { job, progress } }: { review: Review }) {
  const tree = useTree();
  const nameOf = ({ label_id }: Schemas["LabelProgress"]) => tree.name(label_id) || "No label";
  // In an order that her answers do not change, so that no link moves as she reaches for it.
  const labels = progress.labels?.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b))) ?? [];
  if (!labels.some(({ label_id }) => label_id)) return null;
  return (
    <>
      <ul className={styles.labels} aria-label="Share found of each label">
        {labels.map((label) => {
          const { label_id, share_found, has_few_examples, likely_left, found } = label;
          const name = nameOf(label);
          return (
            <li key={label_id} className={ui.row}>
              <span className={cx(ui.spacer, ui.clipped)} title={`${name}: ${number(found)} found`}>
                {name}
              </span>
              {label_id && has_few_examples ? (
                <span className={ui.warning}>too few</span>
              ) : (
                <span title={share_found === null ? UNKNOWN_SHARE : undefined}>
                  {share_found === null ? "–" : sharePercent(share_found)}
                </span>
              )}
              {label_id && likely_left > 0 && can("annotator") && (
                <Link
                  to={`/jobs/${job.id}?taxon=${label_id}`}
                  aria-label={`Show only ${name}`}
                  title={`Show pages of ${name} only. About ${number(likely_left)} are worth a look.`}
                  // The current label would overrule the predicted one.
                  onClick={() => makeCurrent(null)}
                >
                  only
                </Link>
              )}
            </li>
          );
        })}
      </ul>
      {labels.some(({ label_id, has_few_examples }) => label_id && has_few_examples) && (
        <p className={ui.advice}>
          The detector learns poorly from too few examples. To find more, point at a patch of that
          animal and press M.
        </p>
      )}
    </>
  );
}

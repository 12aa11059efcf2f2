import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, body, type Job, type Schemas } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { useJob } from "../../lib/api/workspace";
import { counted, date, number } from "../../lib/ui/format";
import { Select } from "../../lib/ui/forms/Select";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { useTree } from "../labels/queries";
import type { Tree } from "../labels/tree";
import { ActiveTasks } from "../tasks/useLongWork";
import { Accept, TakeBack } from "./actions";
import {
  animalsOf,
  boundOf,
  bulkQuery,
  type Check,
  hasAccepted,
  isOpen,
  rereadBulk,
  share,
  waitingOf,
} from "./queries";
import { Sample } from "./Sample";

const PRECISIONS = [0.9, 0.95, 0.98, 0.99];

/** The sample of the open check, or else the start of a check and the earlier ones. */
export function BulkPage() {
  const job = useJob();
  const query = useQuery(bulkQuery(job));
  if (job.model_id === null) {
    return (
      <Placeholder title="The detector has found nothing yet">
        <Link to={`/jobs/${job.id}`}>See what to do next</Link>
      </Placeholder>
    );
  }
  const status = query.data;
  if (!status) return <Pending query={query} what="the checks" />;
  const open = status.checks.find(isOpen);
  if (open && can("annotator")) return <Sample key={open.id} check={open} />;
  return (
    <main className={ui.page}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Confirm the sure ones in bulk</h1>
        <Link
          className={cx(ui.button, status.checks.length > 0 && !status.is_offered && ui.primary)}
          to={`/jobs/${job.id}/candidates`}
        >
          Back to the review
        </Link>
      </div>
      <ActiveTasks kind="accept_in_bulk" volumeId={job.volume_id} />
      <ActiveTasks kind="take_back_bulk" volumeId={job.volume_id} />
      {status.checks.toReversed().map((check) => (
        <Outcome key={check.id} check={check} />
      ))}
      {can("annotator") && <Start job={job} status={status} />}
    </main>
  );
}

function Start({ job, status }: { job: Job; status: Schemas["BulkStatus"] }) {
  const [precision, setPrecision] = useState(0.95);
  const tree = useTree();
  const starting = useMutation({
    mutationFn: () =>
      body(
        api.POST("/api/v1/jobs/{job_id}/bulk-checks", {
          params: { path: { job_id: job.id } },
          body: { precision, label_id: status.label_id },
        }),
      ),
    onSettled: rereadBulk,
    meta: { showsError: true },
  });
  const isFirst = !status.checks.length;
  return (
    <section className={cx(ui.card, ui.stack)} aria-label="New check">
      <h2>{isFirst ? "Check a sample" : "Check another sample"}</h2>
      <p>
        You answer a random sample of the possible animals of one label, from the surest down, each
        by its best sighting. The others are then accepted unseen, as far down as the sample shows
        them to be right. What is left stays in the review.
      </p>
      <p className={ui.muted}>
        They are marked as the model’s in exports and reports, and you can take them back in one
        step. Your answers on the sample count as ordinary ones, whatever comes of the check.
      </p>
      {status.obstacle ? (
        <p className={ui.warning}>{status.obstacle}.</p>
      ) : (
        <div className={ui.row}>
          <span className={ui.spacer}>{waitingOf(tree, status)} can be covered.</span>
          <Select
            label="Share that must be right "
            value={precision}
            options={PRECISIONS.map((each) => [each, share(each)])}
            onChange={(value) => setPrecision(Number(value))}
          />
          <button
            type="button"
            className={cx((isFirst || status.is_offered) && ui.primary)}
            disabled={starting.isPending}
            onClick={() => starting.mutate()}
          >
            Start the check
          </button>
        </div>
      )}
      {starting.error && (
        <p role="alert" className={ui.warning}>
          {starting.error.message}.
        </p>
      )}
    </section>
  );
}

function titleOf({ state, count, detector, label_id }: Check, tree: Tree): string {
  const animals = animalsOf(tree, count, label_id);
  return {
    open: "A check is open",
    closed: "Nothing was accepted",
    accepting: `Not finished: ${animals} accepted so far`,
    accepted: `${animals} accepted in the name of ${detector.name}`,
    taking_back: "Not all are taken back yet",
    taken_back: `${animals} accepted, and taken back`,
  }[state];
}

function Outcome({ check }: { check: Check }) {
  const { state, sampled, wrong, count, standing } = check;
  const tree = useTree();
  return (
    <section className={cx(ui.card, ui.stack)} aria-label="Check">
      <h2>{titleOf(check, tree)}</h2>
      {state === "accepted" && (
        <p>
          {boundOf(check)}
          {standing < count && ` ${number(standing)} of those accepts still stand.`}
        </p>
      )}
      <div className={ui.row}>
        <span className={cx(ui.spacer, ui.muted)}>
          {date(check.created_at)}. The sample had {counted(sampled, "possible animal")}
          {count > 0 && " in their range of scores"}, with {number(wrong)} wrong. The aim was{" "}
          {share(check.precision)}.
        </span>
        {can("annotator") && state === "accepting" && <Accept check={check} label="Go on" />}
        {can("annotator") && hasAccepted(check) && <TakeBack check={check} />}
      </div>
    </section>
  );
}

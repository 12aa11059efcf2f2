import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate, useSearchParams } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { jobsQuery } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { cx, ui } from "../../lib/ui/styles";
import { LabelFinder } from "../labels/LabelFinder";
import { useTree } from "../labels/queries";
import styles from "./NewTriageForm.module.css";
import { triagePath } from "./queries";

type Source = { subject: Schemas["Subject"]; job_id: number | null };

const POLICIES: Record<Schemas["Policy"], string> = {
  default: "Where an answer helps most",
  naive: "Everyone, everything",
  "gap-2": "In rounds (gap-2)",
  "gap-3": "In rounds, surer (gap-3)",
  "gap-4": "In rounds, surest (gap-4)",
};
const SUBJECTS: Record<string, string | undefined> = {
  proposals: "what stands out",
  candidates: "the detector’s finds",
};
const IMAGES: Source = { subject: "images", job_id: null };

const nameOf = ({ subject, job_id }: Source) =>
  job_id === null ? "Whole images" : `Job ${job_id}: ${SUBJECTS[subject]}`;

export function NewTriageForm({ volumeId }: { volumeId: number }) {
  const navigate = useNavigate();
  const [linked] = useSearchParams();
  const { data: jobs } = useQuery(jobsQuery(volumeId));
  const tree = useTree();
  const [chosen, setChosen] = useState(
    `Job ${linked.get("job")}: ${SUBJECTS[linked.get("subject") ?? ""]}`,
  );
  const [labelIds, setLabelIds] = useState<number[]>([]);
  if (!jobs) return null;

  const sources = jobs
    .toReversed()
    .flatMap(({ id: job_id, model_id }): Source[] => [
      ...(model_id ? [{ subject: "candidates", job_id } as const] : []),
      { subject: "proposals", job_id },
    ])
    .concat(IMAGES);
  const source = sources.find((each) => nameOf(each) === chosen) ?? sources[0] ?? IMAGES;
  async function start(field: Fields) {
    // What she has just reviewed is not to be asked again.
    await saved();
    const triage = await body(
      api.POST("/api/v1/volumes/{volume_id}/triages", {
        params: { path: { volume_id: volumeId } },
        body: {
          ...source,
          label_ids: labelIds,
          limit: Number(field("limit")),
          policy: field("policy") as Schemas["Policy"],
          lease_s: Number(field("lease")),
          with_models: !!field("models"),
        },
      }),
    );
    navigate(triagePath(triage), { state: { notes: triage.notes } });
  }
  return (
    <section className={cx(ui.card, ui.stack, styles.newTriage)}>
      <h2>Start a triage</h2>
      <div className={cx(ui.row, styles.row)}>
        <LabelFinder
          hotkey="L"
          prompt="Add a label to choose"
          tree={tree}
          onPick={(id) => setLabelIds((ids) => [...new Set([...ids, id])])}
        />
        {labelIds.map((id) => (
          <button
            type="button"
            key={id}
            aria-label={`Remove ${tree.name(id)}`}
            onClick={() => setLabelIds(labelIds.filter((other) => other !== id))}
          >
            {tree.name(id)} ✕
          </button>
        ))}
        {!labelIds.length && (
          <p className={ui.muted}>
            {source === IMAGES
              ? "Whole images need a label to be sorted by."
              : "Without any, the question is whether an animal is there."}
          </p>
        )}
      </div>
      <Form className={ui.stack} send={start} once>
        <div className={cx(ui.row, styles.row, ui.fields)}>
          <label>
            What to sort
            <select value={nameOf(source)} onChange={({ target }) => setChosen(target.value)}>
              {sources.map(nameOf).map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
          <label>
            Items, at most
            <input name="limit" type="number" min={1} max={100_000} defaultValue={1000} required />
          </label>
          <label>
            Who is asked what
            <select name="policy">
              {Object.entries(POLICIES).map(([policy, name]) => (
                <option key={policy} value={policy}>
                  {name}
                </option>
              ))}
            </select>
          </label>
          <label title="After so long a silence, her items go to others">
            Lease, in seconds
            <input name="lease" type="number" min={1} max={86_400} defaultValue={120} required />
          </label>
        </div>
        <div className={cx(ui.row, styles.row)}>
          <label className={cx(ui.row, styles.row, ui.spacer)}>
            <input name="models" type="checkbox" defaultChecked />
            The detector answers too, and so does a classifier that you have applied to these items
          </label>
          <button
            type="submit"
            className={ui.primary}
            disabled={source === IMAGES && !labelIds.length}
          >
            Start the triage
          </button>
        </div>
      </Form>
    </section>
  );
}

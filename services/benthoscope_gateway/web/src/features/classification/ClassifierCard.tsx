import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../../lib/api/client";
import { confusionQuery } from "../../lib/api/pictures";
import { can } from "../../lib/api/session";
import { DownloadButton } from "../../lib/ui/DownloadButton";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { counted, date, number, percent } from "../../lib/ui/format";
import type { Fields } from "../../lib/ui/forms/Form";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./ClassifierCard.module.css";
import { classifierName, followClassification, isOfImages } from "./queries";
import { ScopeField } from "./TrainForm";

const KINDS: Record<Schemas["ClassifierManifest"]["describer"], string> = {
  "dinov2-regions-1": "Regions, by DINOv2",
  "resnet50-regions-1": "Regions, by ResNet-50",
  "resnet50-images-1": "Whole images, by ResNet-50",
};

type Props = {
  classifier: Schemas["Classifier"];
  volumeId: number;
  /** Whether the volume's suggestions come from it. */
  isInUse: boolean;
  isBusy: boolean;
};

export function ClassifierCard({ classifier, volumeId, isInUse, isBusy }: Props) {
  const { id, manifest } = classifier;
  const { report, labels, level, notes } = manifest;
  const [isOpen, setOpen] = useState(false);
  const fetchFile = () =>
    body(
      api.GET("/api/v1/classifiers/{classifier_id}/archive", {
        params: { path: { classifier_id: id } },
        parseAs: "blob",
      }),
    );
  async function apply(field: Fields) {
    const scope = (field("scope") || undefined) as Schemas["Scope"] | undefined;
    await body(
      api.POST("/api/v1/volumes/{volume_id}/naming/apply", {
        params: { path: { volume_id: volumeId } },
        body: { classifier_id: id, scope },
      }),
    );
    await followClassification(volumeId);
  }
  const figures = report && {
    "Top-1": report.top_1,
    "Top-3": report.top_3,
    "Mean recall": report.mean_recall,
  };
  return (
    <li className={cx(ui.card, ui.stack)} aria-label={classifierName(classifier)}>
      <div className={ui.row}>
        <div className={ui.spacer}>
          <strong>{classifierName(classifier)}</strong>{" "}
          {isInUse && <span className={ui.tag}>in use here</span>}
          <p className={ui.muted}>
            {KINDS[manifest.describer]} · {counted(labels.length, "label")}
            {level && ` at ${level}`} · {date(manifest.provenance.created_at)}
          </p>
        </div>
        <dl className={cx(ui.row, styles.scores)}>
          {Object.entries(figures ?? {}).map(([name, share]) => (
            <div key={name}>
              <dt className={ui.muted}>{name}</dt>
              <dd>{percent(share)}</dd>
            </div>
          ))}
        </dl>
        {can("annotator") && !isBusy && (
          <DialogButton text="Apply" title="Apply it to this volume" action="Start" send={apply}>
            {isOfImages(classifier) ? (
              <p>It suggests labels for each whole image. They show in the Images view.</p>
            ) : (
              <div className={ui.fields}>
                <ScopeField />
              </div>
            )}
          </DialogButton>
        )}
        <DownloadButton filename={`classifier-${id}.zip`} fetchFile={fetchFile}>
          Download
        </DownloadButton>
      </div>
      {notes.map((note) => (
        <p className={ui.warning} key={note}>
          {note}
        </p>
      ))}
      {report && (
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary>Recall of each label, and what it confuses</summary>
          {isOpen && <Report {...{ id, labels, report }} />}
        </details>
      )}
    </li>
  );
}

type ReportProps = {
  id: number;
  labels: string[];
  report: NonNullable<Props["classifier"]["manifest"]["report"]>;
};

function Report({ id, labels, report }: ReportProps) {
  const picture = useQuery(confusionQuery(id));
  const { examples, recall } = report;
  return (
    <div className={styles.report}>
      <div className={ui.stack}>
        <table className={ui.counts}>
          <thead>
            <tr>
              <th>Label</th>
              <th>Examples</th>
              <th>Recall</th>
            </tr>
          </thead>
          <tbody>
            {labels.map((label, at) => (
              <tr key={label}>
                <th scope="row">{label}</th>
                <td>{number(examples[at] ?? 0)}</td>
                <td>{percent(recall[at] ?? 0)}</td>
              </tr>
            ))}
          </tbody>
        </table>
        <p className={ui.muted}>
          Each example was scored while its image, and those that may overlap it, were kept from
          training.
        </p>
      </div>
      {picture.data ? (
        <img src={picture.data.src} alt="Confusion matrix" />
      ) : (
        <Pending query={picture} what="the confusion matrix" />
      )}
    </div>
  );
}

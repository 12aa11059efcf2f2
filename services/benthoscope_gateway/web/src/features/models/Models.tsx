import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body, type Schemas, sending } from "../../lib/api/client";
import { comparisonQuery, modelsQuery, queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { counted, date, number, percent } from "../../lib/ui/format";
import { FileButton } from "../../lib/ui/forms/FileButton";
import { saveFile } from "../../lib/ui/saveFile";
import { cx, ui } from "../../lib/ui/styles";
import { Devices } from "./Devices";

export const modelName = ({ id, manifest }: Schemas["Model"]) =>
  `Model ${id}, from ${manifest.provenance.volume}`;

function samplesOf({ manifest }: Schemas["Model"]): string {
  return Object.entries(manifest.provenance.accepted)
    .map(([label, count]) => `${number(count)} ${label || "unlabelled"}`)
    .join(", ");
}

/** Lists the project's detectors, and downloads or imports them. */
export function Models() {
  const { data: models } = useQuery(modelsQuery);
  const download = useMutation({
    mutationFn: (model_id: number) =>
      body(
        api.GET("/api/v1/models/{model_id}/archive", {
          params: { path: { model_id } },
          parseAs: "blob",
        }),
      ),
    onSuccess: (file, id) => saveFile(file, `model-${id}.zip`),
  });
  const upload = useMutation({
    mutationFn: (file: File) => body(api.POST("/api/v1/models", sending(file))),
    onSuccess: () => queryClient.invalidateQueries(modelsQuery),
  });
  return (
    <>
      <div className={cx(ui.row, ui.heading)}>
        <h2 className={ui.spacer}>Trained detectors</h2>
        {can("admin") && (
          <FileButton accept=".zip" disabled={upload.isPending} onFile={upload.mutate}>
            Upload a model
          </FileButton>
        )}
      </div>
      <Devices />
      {models?.length === 0 && (
        <p className={ui.muted}>Each round of training adds one. Any volume can start from it.</p>
      )}
      <ul className={ui.cards}>
        {models?.toReversed().map((model) => (
          <li className={cx(ui.card, ui.row)} key={model.id}>
            <div className={ui.spacer}>
              <strong>{modelName(model)}</strong>{" "}
              <span className={ui.muted}>{model.description}</span>
              <p className={cx(ui.muted, ui.clipped)}>{samplesOf(model)}</p>
            </div>
            <span className={ui.muted}>{date(model.manifest.provenance.created_at)}</span>
            <button type="button" onClick={() => download.mutate(model.id)}>
              Download
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}

const COLUMNS = ["Model", "Searched", "Checked by eye", "Recall", "Precision", "Average precision"];

const shown = (share: number | null) => (share === null ? "–" : percent(share));

export function Comparison({ volumeId }: { volumeId: number }) {
  const { data } = useQuery(comparisonQuery(volumeId));
  if (!data?.items.length) return null;
  const reasons = new Set(data.items.flatMap((row) => row.no_recall ?? []));
  function modelsWith(reason: string) {
    const ids = new Set(
      data?.items.filter((row) => row.no_recall === reason).map((row) => row.model_id),
    );
    return `${ids.size > 1 ? "models" : "model"} ${[...ids].join(", ")}`;
  }
  return (
    <details className={ui.card}>
      <summary>How well each detector finds this volume’s animals</summary>
      <table className={ui.counts}>
        <thead>
          <tr>
            {COLUMNS.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {data.items.map((row) => (
            <tr key={`${row.job_id} ${row.model_id}`}>
              <th scope="row">
                Model {row.model_id}
                {row.trained_here === null && " (uploaded)"}
              </th>
              <td>{counted(row.images, "image")}</td>
              <td>
                {row.checked_images
                  ? `${counted(row.annotations, "animal")} in ${counted(row.checked_images, "image")}`
                  : "none"}
              </td>
              <td>{shown(row.recall)}</td>
              <td>{shown(row.precision)}</td>
              <td>{shown(row.average_precision)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {[...reasons].map((reason) => (
        <p key={reason}>
          There is no recall for {modelsWith(reason)}. {reason}
        </p>
      ))}
      <p className={ui.muted}>
        A model is measured on images that it has not learnt from, and that a person has audited or
        searched in full. Without those, its precision is given once all its finds are answered. To
        rank any models on the same images, freeze a <Link to="/models">test set</Link>.
      </p>
    </details>
  );
}

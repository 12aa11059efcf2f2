import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body } from "../api/client";
import { tallyQuery, volumeQuery } from "../api/queries";
import { useLabelNames } from "../labels/labels";
import { counted, number } from "../ui/format";
import { saveFile } from "../ui/saveFile";
import { Pending, Placeholder } from "../ui/states";
import { saved } from "../verdicts/outbox";
import { useJob } from "./JobFrame";

const FORMATS = [
  { format: "csv", name: "CSV", suffix: "csv", use: "One row a circle, for a spreadsheet or R" },
  { format: "coco", name: "COCO", suffix: "json", use: "Boxes and outlines, for machine learning" },
] as const;

export function ExportPage() {
  const { volume_id } = useJob();
  const query = useQuery(tallyQuery(volume_id));
  const { data: volume } = useQuery(volumeQuery(volume_id));
  const names = useLabelNames();
  const download = useMutation({
    async mutationFn({ format, suffix }: (typeof FORMATS)[number]) {
      await saved();
      const file = await body(
        api.GET("/api/v1/volumes/{volume_id}/export", {
          params: { path: { volume_id }, query: { format } },
          parseAs: "blob",
        }),
      );
      saveFile(file, `${volume?.name ?? ""} annotations.${suffix}`.trim());
    },
  });

  const tally = query.data;
  if (!tally) return <Pending query={query} what="the annotations" />;
  if (!tally.accepted) {
    return (
      <Placeholder title="There is nothing to export yet">
        <p>Only what you accept is exported.</p>
        <Link to="../proposals">Review proposals</Link>
      </Placeholder>
    );
  }
  return (
    <main className="page">
      <h1>Export {counted(tally.accepted, "annotation")}</h1>
      <p className="muted">Each names who accepted it. What nobody has reviewed is left out.</p>
      {FORMATS.map((choice) => (
        <div className="card row" key={choice.format}>
          <p className="spacer">{choice.use}</p>
          <button
            type="button"
            className="primary"
            disabled={download.isPending}
            onClick={() => download.mutate(choice)}
          >
            Download {choice.name}
          </button>
        </div>
      ))}
      <table className="card counts">
        <tbody>
          {tally.labels.map(({ label_id, count }) => (
            <tr key={label_id}>
              <th scope="row">{label_id === null ? "No label" : names.get(label_id)}</th>
              <td>{number(count)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {(["unsure", "disputed"] as const).map(
        (status) =>
          tally[status] > 0 && (
            <p key={status}>
              <Link to={`../annotations?status=${status}`}>
                {counted(tally[status], `${status} region`)}
              </Link>{" "}
              will be left out.
            </p>
          ),
      )}
    </main>
  );
}

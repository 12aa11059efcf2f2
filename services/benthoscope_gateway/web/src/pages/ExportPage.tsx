import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useParams } from "react-router";
import { api, body } from "../api/client";
import { tallyQuery, volumeQuery } from "../api/queries";
import { can } from "../api/session";
import { Push } from "../exchange/Push";
import { useLabelNames } from "../labels/labels";
import { counted, number } from "../ui/format";
import { Notes } from "../ui/Notes";
import { saveFile } from "../ui/saveFile";
import { Pending, Placeholder } from "../ui/states";
import { saved } from "../verdicts/outbox";
import { useJob } from "./JobFrame";
import { TopBar } from "./TopBar";

const FORMATS = [
  ["csv", "CSV", "csv", "One row a circle, for a spreadsheet or R"],
  ["coco", "COCO", "json", "Boxes and outlines, for machine learning"],
  ["yolo", "YOLO", "yolo.zip", "Boxes, in a text file for each image"],
  ["biigle", "BIIGLE report", "biigle.csv", "Every shape, as in BIIGLE’s own CSV report"],
  ["biigle-labels", "label tree", "labels.zip", "All labels, for BIIGLE to import"],
  ["ifdo", "iFDO", "ifdo.json", "With the images’ metadata, for archives and BIIGLE"],
  ["fathomnet", "FathomNet CSV", "fathomnet.csv", "Boxes, on images that are hosted in public"],
] as const;

export function ExportPage() {
  return <Exports volume_id={useJob().volume_id} inJob />;
}

export function VolumeExportPage() {
  const id = Number(useParams().volumeId);
  return (
    <>
      <TopBar volume={useQuery(volumeQuery(id)).data} />
      <Exports volume_id={id} />
    </>
  );
}

function Exports({ volume_id, inJob }: { volume_id: number; inJob?: boolean }) {
  const query = useQuery(tallyQuery(volume_id));
  const { data: volume } = useQuery(volumeQuery(volume_id));
  const names = useLabelNames();
  const [baseUrl, setBaseUrl] = useState("");
  const download = useMutation({
    async mutationFn([format, , suffix]: (typeof FORMATS)[number]): Promise<string[]> {
      await saved();
      const base_url = (format === "fathomnet" && baseUrl) || undefined;
      const reply = api.GET("/api/v1/volumes/{volume_id}/export", {
        params: { path: { volume_id }, query: { format, base_url } },
        parseAs: "blob",
      });
      saveFile(await body(reply), `${volume?.name ?? ""} annotations.${suffix}`.trim());
      return JSON.parse((await reply).response.headers.get("Benthoscope-Notes") ?? "[]");
    },
  });

  const tally = query.data;
  if (!tally) return <Pending query={query} what="the annotations" />;
  if (!tally.accepted) {
    return (
      <Placeholder title="There is nothing to export yet">
        <p>Only what you accept is exported.</p>
        {inJob && can("annotator") && <Link to="../proposals">Review proposals</Link>}
      </Placeholder>
    );
  }
  return (
    <main className="page">
      <h1>Export {counted(tally.accepted, "annotation")}</h1>
      <p className="muted">Each names who accepted it. What nobody has reviewed is left out.</p>
      <div className="card formats">
        {FORMATS.map((choice) => (
          <div className="row" key={choice[0]}>
            <p className="spacer">{choice[3]}</p>
            {choice[0] === "fathomnet" && (
              <input
                type="url"
                aria-label="Where the images are hosted"
                placeholder="https://host/images"
                value={baseUrl}
                onChange={({ target }) => setBaseUrl(target.value)}
              />
            )}
            <button
              type="button"
              className={choice[0] === "csv" ? "primary" : undefined}
              disabled={download.isPending}
              onClick={() => download.mutate(choice)}
            >
              Download {choice[1]}
            </button>
          </div>
        ))}
      </div>
      <Notes notes={download.data ?? []} />
      {volume && can("admin") && <Push volume={volume} />}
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
              {inJob ? (
                <Link to={`../annotations?status=${status}`}>
                  {counted(tally[status], `${status} region`)}
                </Link>
              ) : (
                counted(tally[status], `${status} region`)
              )}{" "}
              will be left out.
            </p>
          ),
      )}
    </main>
  );
}

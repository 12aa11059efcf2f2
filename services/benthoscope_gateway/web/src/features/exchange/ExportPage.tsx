import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { tallyQuery, volumeQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { counted, number } from "../../lib/ui/format";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { surveysQuery } from "../cover/queries";
import { LevelChoice } from "../labels/levels";
import { useTree } from "../labels/queries";
import { Push } from "../sync/Push";
import { saveResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { FormatList } from "./FormatList";
import { PointExport } from "./PointExport";
import { exportFormatsQuery, isOfASurvey } from "./queries";

export function ExportPage() {
  const { volumeId: volume_id, job } = useWorkspace();
  const [level, setLevel] = useState<string | null>(null);
  const query = useQuery({ ...tallyQuery(volume_id, level), placeholderData: keepPreviousData });
  const { data: volume } = useQuery(volumeQuery(volume_id));
  const allFormats = useQuery(exportFormatsQuery).data?.items ?? [];
  const surveys = useQuery(surveysQuery(volume_id)).data ?? [];
  const [baseUrl, setBaseUrl] = useState("");
  const download = useLongWork({
    start({ format, needs_image_urls }: Schemas["ExportFormat"], { wait }) {
      const base_url = (needs_image_urls && baseUrl) || undefined;
      const params = { path: { volume_id }, query: { format, base_url, level, wait } };
      return body(api.GET("/api/v1/volumes/{volume_id}/export", { params }));
    },
    finish: (task, { ending }) =>
      saveResult(task, `${volume?.name ?? ""} annotations.${ending}`.trim()),
  });

  const tally = query.data;
  if (!tally) return <Pending query={query} what="the annotations" />;
  const formats = allFormats.filter(
    (choice) => !isOfASurvey(choice) && (tally.accepted || choice.content !== "annotations"),
  );
  const hasOnlyPoints = !tally.accepted && surveys.length > 0;
  const withoutAnnotations = hasOnlyPoints ? "Export" : "There are no annotations to export yet";
  const points = <PointExport surveys={surveys} volumeName={volume?.name ?? ""} level={level} />;
  return (
    <main className={ui.page}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>
          {tally.accepted ? `Export ${counted(tally.accepted, "annotation")}` : withoutAnnotations}
        </h1>
        <LevelChoice onChange={setLevel} />
      </div>
      {hasOnlyPoints && points}
      {hasOnlyPoints && <h2>Labels</h2>}
      <p className={ui.muted} hidden={hasOnlyPoints}>
        {tally.tracks < tally.accepted &&
          `They are sightings in ${counted(tally.tracks, "track")}. To count the animals as Counts does, count the different values of animal_id. `}
        {tally.accepted
          ? "Each names who accepted it. What nobody has reviewed is left out."
          : "Only what you accept is exported."}{" "}
        {!tally.accepted && job && can("annotator") && (
          <Link to="../proposals">Pick the animals</Link>
        )}
        {tally.accepted > 0 && (
          <Link to={`/volumes/${volume_id}/numbers`}>See the counts and densities</Link>
        )}
      </p>
      <FormatList {...{ formats, download }} onChoose={download.run}>
        {(choice) => (
          <>
            <p className={ui.spacer}>{choice.description}</p>
            {choice.needs_image_urls && (
              <input
                type="url"
                aria-label="Where the images are hosted"
                placeholder="https://host/images"
                value={baseUrl}
                onChange={({ target }) => setBaseUrl(target.value)}
              />
            )}
          </>
        )}
      </FormatList>
      {!hasOnlyPoints && points}
      {volume && (tally.accepted > 0 || hasOnlyPoints) && can("admin") && (
        <Push volume={volume} surveys={surveys} />
      )}
      <Contents {...{ volume_id, tally, level }} />
    </main>
  );
}

type ContentsProps = { volume_id: number; tally: Schemas["Tally"]; level: string | null };

/** What an export holds, and what it leaves out. */
function Contents({ volume_id, tally, level }: ContentsProps) {
  const tree = useTree();
  return (
    <>
      <table className={cx(ui.card, ui.counts)} hidden={!tally.accepted}>
        <tbody>
          {tally.labels.map(({ label_id, count }) => (
            <tr key={label_id}>
              <th scope="row">
                {tree.name(label_id) || (level === "object" ? level : "No label")}
              </th>
              <td>{number(count)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {(["unsure", "disputed"] as const).map(
        (status) =>
          tally[status] > 0 && (
            <p key={status}>
              <Link
                to={
                  status === "disputed"
                    ? `/volumes/${volume_id}/disputes`
                    : "../annotations?status=unsure"
                }
              >
                {counted(tally[status], `${status} region`)}
              </Link>{" "}
              will be left out.
            </p>
          ),
      )}
    </>
  );
}

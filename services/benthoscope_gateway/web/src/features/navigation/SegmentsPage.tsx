import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { volumeQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { DownloadButton } from "../../lib/ui/DownloadButton";
import { Select } from "../../lib/ui/forms/Select";
import { Notes } from "../../lib/ui/Notes";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { Measuring } from "../frames/scale/Measuring";
import { LevelChoice } from "../labels/levels";
import { Field } from "./Field";
import { type Size, segmentsQuery } from "./queries";
import styles from "./SegmentsPage.module.css";
import { Stretches } from "./Stretches";

/** Lengths, counts and densities of the transects, and of segments of them. */
export function SegmentsPage() {
  const query = useQuery(volumeQuery(useWorkspace().volumeId));
  return query.data ? (
    <Segments volume={query.data} />
  ) : (
    <Pending query={query} what="the volume" />
  );
}

function Segments({ volume }: { volume: Schemas["Volume"] }) {
  const [level, setLevel] = useState<string | null>(null);
  const [chosen, setSize] = useState<Size>();
  const [labelKey, setLabelKey] = useState<string>();
  const query = useQuery(segmentsQuery(volume, level, chosen));
  const [path, counts] = [{ volume_id: volume.id }, query.data];
  function fetchFile() {
    const params = { path, query: { level, ...chosen } };
    return body(api.GET("/api/v1/volumes/{volume_id}/segments/table", { params, parseAs: "blob" }));
  }
  const keep = useMutation({
    mutationFn: (size: Size) =>
      body(api.PUT("/api/v1/volumes/{volume_id}/segment-size", { params: { path }, body: size })),
  });
  if (!counts && !query.error) return <Pending query={query} what="the counts along the path" />;

  const size = chosen ?? counts?.size ?? {};
  const labels = counts?.labels ?? [];
  // A survey of burrows has no animals, so it opens on its commonest label.
  const hasAnimals = counts?.transects.some(({ counts }) => counts[0]?.found);
  const named = labels.findIndex(({ name }) => name === labelKey);
  const at = named >= 0 ? named : Math.min(hasAnimals ? 0 : 1, labels.length - 1);
  const isKept = keep.isSuccess && keep.variables === chosen;
  return (
    <main className={cx(ui.page, ui.roomy)} aria-busy={query.isFetching}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Along the path</h1>
        <LevelChoice onChange={setLevel} />
        <DownloadButton filename={`${volume.name} segments.csv`} fetchFile={fetchFile}>
          Download the table
        </DownloadButton>
      </div>
      <div className={cx(ui.row, styles.choices)}>
        <Select
          label="Count "
          value={labels[at]?.name ?? ""}
          options={labels.map(({ name }) => [name, name])}
          onChange={setLabelKey}
        />
        <Select
          label="in segments by "
          value={size.duration_s ? "duration" : "length"}
          options={[
            ["length", "length"],
            ["duration", "duration"],
          ]}
          onChange={(kind) => setSize(kind === "length" ? { length_m: 50 } : { duration_s: 60 })}
        />
        <Field
          label="of "
          aria-label={size.duration_s ? "Seconds" : "Metres"}
          type="number"
          step="any"
          min={size.duration_s ? 1 : 0.1}
          max={1e6}
          required
          value={size.duration_s ?? size.length_m}
          onCommit={(text) =>
            setSize(size.duration_s ? { duration_s: Number(text) } : { length_m: Number(text) })
          }
        />
        <span>{size.duration_s ? "seconds" : "metres"}</span>
        {chosen && can("annotator") && (
          <button type="button" disabled={isKept} onClick={() => keep.mutate(chosen)}>
            {isKept ? "✓ Used in the report" : "Use this size in the report"}
          </button>
        )}
      </div>
      <Notes error={query.error} />
      {counts && !query.error && (
        <>
          <Measuring volume={volume} unmeasured={counts.unmeasured} isCurrent={!query.isFetching} />
          {counts.no_density && !counts.unmeasured && (
            <p className={ui.warning}>There are no densities. {counts.no_density}.</p>
          )}
          {counts.notes.length > 0 && (
            <p className={ui.card}>
              {counts.notes.map((note) => `${note}. `)}
              <Link to="../navigation">Go to the navigation logs</Link>
            </p>
          )}
          <Stretches title="Transects" stretches={counts.transects} at={at} />
          <Stretches
            key={JSON.stringify(counts.size)}
            title="Segments"
            stretches={counts.segments}
            at={at}
            unit={counts.size.duration_s ? "s" : "m"}
          />
          <p className={ui.muted}>
            Lengths are those of the smoothed path. Densities come from the reviewed images, as on
            the page of counts, and are not corrected by an audit. A count per metre depends on the
            width of the view, and on how much of the path the images show.
          </p>
        </>
      )}
    </main>
  );
}

import { useEffect, useRef, useState } from "react";
import type { Choice } from "../../lib/api/choice";
import { api, body } from "../../lib/api/client";
import { inProject } from "../../lib/api/session";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { saveResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { Details, useDetails } from "./Details";
import { TimeZoneForm } from "./TimeZoneForm";
import { UnnamedTaxa } from "./UnnamedTaxa";
import { UnstatedKinds } from "./UnstatedKinds";

const REPORTS = [
  ["html", "report", "report.html", "A document to hand in or print, with methods and figures"],
  ["csv", "tables", "tables.zip", "The report’s tables as CSV, for R or a spreadsheet"],
  ["geojson", "GeoJSON", "map.geojson", "Paths, images and animals, for a GIS"],
  ["dwca", "Darwin Core", "dwca.zip", "A Darwin Core archive, for OBIS or GBIF"],
] as const;

/** The report on one volume or on several: its details, its downloads, and what they need. */
export function Reports({ volumes, query }: Pick<Choice, "volumes" | "query">) {
  const name = volumes.length === 1 ? volumes[0]?.name : `${volumes.length} volumes`;
  const download = useLongWork({
    start([format]: (typeof REPORTS)[number], { wait }) {
      const params = { path: inProject(), query: { ...query, format, wait } };
      return body(api.GET("/api/v1/projects/{project_id}/report", { params }));
    },
    finish: (task, [, , suffix]) => saveResult(task, `${name} ${suffix}`),
  });
  // Each volume takes requests of its own, so several are asked about only once that matters.
  const [wantsToPublish, setWantsToPublish] = useState(false);
  const asked = volumes.length === 1 || wantsToPublish ? volumes : [];
  const details = useDetails(query.volume_id);
  const card = useRef<HTMLElement>(null);
  const { error, result, reset } = download;
  // The answer appears below the buttons, which on a small screen is out of sight.
  useEffect(() => {
    if (error || result?.length) card.current?.scrollIntoView({ block: "start" });
  }, [error, result]);
  useEffect(() => reset(), [JSON.stringify(query)]);
  return (
    <>
      <Details {...details} />
      <section ref={card} className={cx(ui.card, ui.formats)}>
        {REPORTS.map((report) => (
          <div className={ui.row} key={report[0]}>
            <p className={ui.spacer}>{report[3]}</p>
            <button
              type="button"
              className={report[0] === "html" ? ui.primary : undefined}
              disabled={download.isPending || !!details.problem}
              title={details.problem}
              onClick={() => {
                if (report[0] === "dwca") setWantsToPublish(true);
                download.run(report);
              }}
            >
              Download {report[1]}
            </button>
          </div>
        ))}
        {download.progress}
        <Notes notes={result ?? []} error={error} />
        <UnstatedKinds volumeIds={asked.map(({ id }) => id)} />
        <TimeZoneForm volumes={asked} onSaved={reset} />
        <UnnamedTaxa volumeIds={query.volume_id} />
      </section>
    </>
  );
}

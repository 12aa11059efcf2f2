import { api, body, type Schemas } from "../../lib/api/client";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { saveResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { TimeZoneForm } from "./TimeZoneForm";
import { UnstatedKinds } from "./UnstatedKinds";

const REPORTS = [
  ["html", "report", "report.html", "One HTML page, with the figures and how they came about"],
  ["csv", "tables", "tables.zip", "The report’s tables as CSV"],
  ["dwca", "Darwin Core", "dwca.zip", "A Darwin Core archive, for OBIS or GBIF"],
] as const;

export function Reports({ volume, level }: { volume: Schemas["Volume"]; level: string | null }) {
  const download = useLongWork({
    start([format]: (typeof REPORTS)[number], { wait }) {
      const params = { path: { volume_id: volume.id }, query: { format, level, wait } };
      return body(api.GET("/api/v1/volumes/{volume_id}/report", { params }));
    },
    finish: (task, [, , suffix]) => saveResult(task, `${volume.name} ${suffix}`),
  });
  return (
    <section className={cx(ui.card, ui.formats)}>
      {REPORTS.map((report) => (
        <div className={ui.row} key={report[0]}>
          <p className={ui.spacer}>{report[3]}</p>
          <button
            type="button"
            className={report[0] === "html" ? ui.primary : undefined}
            disabled={download.isPending}
            onClick={() => download.run(report)}
          >
            Download {report[1]}
          </button>
        </div>
      ))}
      {download.progress}
      <Notes notes={download.result ?? []} error={download.error} />
      <UnstatedKinds volumeId={volume.id} />
      <TimeZoneForm volumeId={volume.id} onSaved={download.reset} />
    </section>
  );
}

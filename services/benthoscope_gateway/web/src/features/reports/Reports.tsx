import { useMutation } from "@tanstack/react-query";
import { api, type Schemas } from "../../lib/api/client";
import { Notes } from "../../lib/ui/Notes";
import { saveReply } from "../../lib/ui/saveFile";
import { TimeZoneForm } from "./TimeZoneForm";
import { UnstatedKinds } from "./UnstatedKinds";

const REPORTS = [
  ["html", "report", "report.html", "One HTML page, with the figures and how they came about"],
  ["csv", "tables", "tables.zip", "The report’s tables as CSV"],
  ["dwca", "Darwin Core", "dwca.zip", "A Darwin Core archive, for OBIS or GBIF"],
] as const;

export function Reports({ volume, level }: { volume: Schemas["Volume"]; level: string | null }) {
  const download = useMutation({
    mutationFn: ([format, , suffix]: (typeof REPORTS)[number]) =>
      saveReply(
        api.GET("/api/v1/volumes/{volume_id}/report", {
          params: { path: { volume_id: volume.id }, query: { format, level } },
          parseAs: "blob",
        }),
        `${volume.name} ${suffix}`,
      ),
    meta: { showsError: true },
  });
  return (
    <section className="card formats">
      <h2>Report</h2>
      {REPORTS.map((report) => (
        <div className="row" key={report[0]}>
          <p className="spacer">{report[3]}</p>
          <button
            type="button"
            disabled={download.isPending}
            onClick={() => download.mutate(report)}
          >
            Download {report[1]}
          </button>
        </div>
      ))}
      <Notes notes={download.data ?? []} error={download.error} />
      <UnstatedKinds volumeId={volume.id} />
      <TimeZoneForm volumeId={volume.id} onSaved={download.reset} />
    </section>
  );
}

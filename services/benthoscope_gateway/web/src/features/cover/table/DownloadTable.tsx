import { useMutation } from "@tanstack/react-query";
import { api, body } from "../../../lib/api/client";
import { saved } from "../../../lib/outbox";
import { saveFile } from "../../../lib/ui/saveFile";
import { inSurvey, type Survey } from "../queries";

type Props = { survey: Survey; level: string | null; precision: number };

export function DownloadTable({ survey, level, precision }: Props) {
  const download = useMutation({
    async mutationFn() {
      await saved();
      const params = { ...inSurvey(survey.id), query: { level, precision } };
      const path = "/api/v1/cover-surveys/{survey_id}/cover/table";
      const file = await body(api.GET(path, { params, parseAs: "blob" }));
      saveFile(file, `${survey.name}${level ? ` by ${level}` : ""}.csv`);
    },
  });
  return (
    <button type="button" disabled={download.isPending} onClick={() => download.mutate()}>
      Download the table
    </button>
  );
}

import { api, body } from "../../../lib/api/client";
import { saved } from "../../../lib/outbox";
import { DownloadButton } from "../../../lib/ui/DownloadButton";
import { inSurvey, type Survey } from "../queries";

type Props = { survey: Survey; level: string | null; precision: number };

export function DownloadTable({ survey, level, precision }: Props) {
  async function fetchFile() {
    await saved();
    const params = { ...inSurvey(survey.id), query: { level, precision } };
    const path = "/api/v1/cover-surveys/{survey_id}/cover/table";
    return body(api.GET(path, { params, parseAs: "blob" }));
  }
  const filename = `${survey.name}${level ? ` by ${level}` : ""}.csv`;
  return (
    <DownloadButton filename={filename} fetchFile={fetchFile}>
      Download the table
    </DownloadButton>
  );
}

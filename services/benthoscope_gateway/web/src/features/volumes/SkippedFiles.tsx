import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../../lib/api/client";
import { skippedQuery } from "../../lib/api/queries";
import { counted } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";

const OPEN_UP_TO = 5;

type Props = { title: string; files: { filename: string; reason: string }[] };

export function FileProblems({ title, files }: Props) {
  return (
    <details className={ui.card} open={files.length <= OPEN_UP_TO}>
      <summary>⚠ {title}</summary>
      <table>
        <tbody>
          {files.map(({ filename, reason }) => (
            <tr key={filename}>
              <th scope="row">{filename}</th>
              <td>{reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}

export function SkippedFiles({ volume }: { volume: Schemas["Volume"] }) {
  const { data } = useQuery({ ...skippedQuery(volume), enabled: volume.skipped_count > 0 });
  return data?.length ? (
    <FileProblems title={`${counted(data.length, "file")} skipped`} files={data} />
  ) : null;
}

import type { ReactNode } from "react";
import type { Schemas } from "../../lib/api/client";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";

type Format = Schemas["ExportFormat"];
type Props = {
  formats: Format[];
  /** The long work of exporting. */
  download: { isPending: boolean; progress: ReactNode; result?: string[]; error: Error | null };
  onChoose: (format: Format) => void;
  /** Describes a format, and asks for what it needs. */
  children: (format: Format) => ReactNode;
};

/** A row and a button for each format, and what the last download has to say. */
export function FormatList({ formats, download, onChoose, children }: Props) {
  return (
    <>
      <div className={cx(ui.card, ui.formats)}>
        {formats.map((choice) => (
          <div className={ui.row} key={choice.format}>
            {children(choice)}
            <button
              type="button"
              className={choice.format === "csv" ? ui.primary : undefined}
              disabled={download.isPending}
              onClick={() => onChoose(choice)}
            >
              Download {choice.title}
            </button>
          </div>
        ))}
        {download.progress}
      </div>
      <Notes notes={download.result} error={download.error} />
    </>
  );
}

import { useState } from "react";
import { api, body, type Schemas, sending } from "../../lib/api/client";
import { counted, number } from "../../lib/ui/format";
import { FileButton } from "../../lib/ui/forms/FileButton";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { fetchResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { FileProblems } from "../volumes/SkippedFiles";

function summary({ images, with_metadata, added, known, labels }: Schemas["Imported"]): string {
  return [
    `Matched ${counted(images, "image")}`,
    with_metadata && `${number(with_metadata)} with metadata`,
    labels && counted(labels, "label"),
    added && `added ${counted(added, "annotation")}`,
    known && `${number(known)} annotated already`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function ImportFile({ volumeId }: { volumeId: number }) {
  const [within, setWithin] = useState("");
  const {
    result: data,
    error,
    isPending,
    run,
    progress,
  } = useLongWork({
    start: (file: File, { wait }) =>
      body(
        api.POST("/api/v1/volumes/{volume_id}/import", {
          params: {
            path: { volume_id: volumeId },
            query: { name: file.name.slice(0, 150), within: within || undefined, wait },
          },
          ...sending(file),
        }),
      ),
    finish: fetchResult<Schemas["Imported"]>,
    changesData: true,
  });
  return (
    <>
      <div className={cx(ui.card, ui.row)}>
        <div className={ui.spacer}>
          <strong>Annotations, metadata or a label tree</strong>
          <p className={ui.muted}>
            From BIIGLE, SQUIDLE+, FathomNet, iFDO, COCO, zipped YOLO or CSV
          </p>
        </div>
        <input
          aria-label="Only for this subfolder"
          placeholder="Only for this subfolder"
          value={within}
          onChange={({ target }) => setWithin(target.value)}
        />
        <FileButton disabled={isPending} onFile={run}>
          {isPending ? "Importing…" : "Import a file"}
        </FileButton>
      </div>
      {progress && <div className={ui.card}>{progress}</div>}
      <Notes notes={data ? [summary(data), ...data.notes] : []} error={error} />
      {!!data?.unmatched.length && (
        <FileProblems
          title="Images in the file that the volume does not have"
          files={data.unmatched.map((filename) => ({ filename, reason: "" }))}
        />
      )}
    </>
  );
}

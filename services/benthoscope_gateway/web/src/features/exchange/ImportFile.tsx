import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas, sending } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { counted, number } from "../../lib/ui/format";
import { FileButton } from "../../lib/ui/forms/FileButton";
import { Notes } from "../../lib/ui/Notes";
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
  const { data, error, isPending, mutate } = useMutation({
    mutationFn: (file: File) =>
      body(
        api.POST("/api/v1/volumes/{volume_id}/import", {
          params: {
            path: { volume_id: volumeId },
            query: { name: file.name.slice(0, 150), within: within || undefined },
          },
          ...sending(file),
        }),
      ),
    onSuccess: () => queryClient.invalidateQueries(),
  });
  return (
    <>
      <div className="card row">
        <div className="spacer">
          <strong>Annotations, metadata or a label tree</strong>
          <p className="muted">From BIIGLE, SQUIDLE+, FathomNet, iFDO, COCO, zipped YOLO or CSV</p>
        </div>
        <input
          aria-label="Only for this subfolder"
          placeholder="Only for this subfolder"
          value={within}
          onChange={({ target }) => setWithin(target.value)}
        />
        <FileButton disabled={isPending} onFile={mutate}>
          {isPending ? "Importing…" : "Import a file"}
        </FileButton>
      </div>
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

import { useMutation } from "@tanstack/react-query";
import { api, body, sending } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { DownloadButton } from "../../../lib/ui/DownloadButton";
import { counted } from "../../../lib/ui/format";
import { FileButton } from "../../../lib/ui/forms/FileButton";
import { Notes } from "../../../lib/ui/Notes";
import { editingLabels } from "../queries";
import labelsPageStyles from "./LabelsPage.module.css";

/** Downloads or imports the whole label tree as a table. */
export function LabelTable() {
  const fetchFile = () => body(api.GET("/api/v1/label-tree", { parseAs: "blob" }));
  const { data, error, isPending, mutate } = useMutation({
    mutationFn: (file: File) =>
      editingLabels((query) =>
        body(api.POST("/api/v1/label-tree", { ...sending(file), params: { query } })),
      ),
    meta: { showsError: true },
  });
  const notes = data ? [`Read ${counted(data.labels, "label")}`, ...data.notes] : [];
  return (
    <>
      {can("admin") && (
        <FileButton disabled={isPending} onFile={mutate}>
          {isPending ? "Importing…" : "Import a table"}
        </FileButton>
      )}
      <DownloadButton filename="labels.csv" fetchFile={fetchFile}>
        Download the table
      </DownloadButton>
      <div className={labelsPageStyles.outcome}>
        <Notes notes={notes} error={error} />
      </div>
    </>
  );
}

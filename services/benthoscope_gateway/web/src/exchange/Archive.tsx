import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, sending } from "../api/client";
import { queryClient } from "../api/queries";
import { FileButton } from "../ui/FileButton";
import { counted } from "../ui/format";
import { Notes } from "../ui/Notes";
import { saved } from "../verdicts/outbox";

/** The whole project, to take from the ship to the institute. */
export function Archive() {
  const [images, setImages] = useState(true);
  const [as_me, setAsMe] = useState(false);
  const download = useMutation({
    async mutationFn() {
      await saved();
      const { ticket } = await body(api.POST("/api/v1/tickets"));
      // A plain link, since the archive may be far larger than the browser's memory.
      const link = document.createElement("a");
      link.href = `api/v1/archive?${new URLSearchParams({ ticket, images: String(images) })}`;
      link.download = "";
      link.click();
    },
  });
  const restore = useMutation({
    mutationFn: (file: File) =>
      body(api.POST("/api/v1/archive", { params: { query: { as_me } }, ...sending(file) })),
    onSuccess: () => queryClient.invalidateQueries(),
  });
  const { data } = restore;
  return (
    <>
      <h1 className="heading">The whole project</h1>
      <div className="card formats">
        <div className="row">
          <label className="spacer">
            <input type="checkbox" checked={images} onChange={() => setImages(!images)} /> With the
            images
          </label>
          <button type="button" onClick={() => download.mutate()}>
            Download an archive
          </button>
        </div>
        <div className="row">
          <label className="spacer">
            <input type="checkbox" checked={as_me} onChange={() => setAsMe(!as_me)} /> It is my own
            work, from another machine
          </label>
          <FileButton accept=".zip" disabled={restore.isPending} onFile={restore.mutate}>
            {restore.isPending ? "Importing…" : "Import an archive"}
          </FileButton>
        </div>
      </div>
      <Notes
        notes={data ? [`Imported ${counted(data.volume_ids.length, "volume")}`, ...data.notes] : []}
        error={restore.error}
      />
    </>
  );
}

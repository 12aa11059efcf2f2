import { useMutation } from "@tanstack/react-query";
import { type ComponentProps, useState } from "react";
import { api, body, type Schemas, sending } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";
import { confirmingLoss } from "../../lib/ui/dialogs/confirming";
import { counted } from "../../lib/ui/format";
import { FileButton } from "../../lib/ui/forms/FileButton";
import { Notes } from "../../lib/ui/Notes";
import { saveThroughFrame } from "./saveThroughFrame";

/** The whole project, to take from the ship to the institute. */
export function Archive() {
  return (
    <>
      <h1 className="heading">The whole project</h1>
      <div className="card stack">
        <Download />
        <Import />
      </div>
    </>
  );
}

function Download() {
  const [images, setImages] = useState(true);
  const [refusal, setRefusal] = useState<Error>();
  const download = useMutation({
    async mutationFn(skip_missing: boolean) {
      setRefusal(undefined);
      await saved();
      const check = await body(api.GET("/api/v1/archive/check", { params: { query: { images } } }));
      if (skip_missing || !check.missing.length) {
        const { ticket } = await body(api.POST("/api/v1/tickets"));
        const query = { ticket, images: String(images), skip_missing: String(skip_missing) };
        saveThroughFrame(`api/v1/archive?${new URLSearchParams(query)}`, setRefusal);
      }
      return check;
    },
    meta: { showsError: true },
  });
  const lacking = download.data?.notes ?? [];
  const wentOn = download.variables;
  function toggleImages() {
    setImages(!images);
    download.reset();
  }
  return (
    <>
      <div className="row">
        <label className="spacer">
          <input type="checkbox" checked={images} onChange={toggleImages} /> With the images
        </label>
        <button type="button" disabled={download.isPending} onClick={() => download.mutate(false)}>
          {download.isPending ? "Checking the files…" : "Download an archive"}
        </button>
      </div>
      {lacking.length > 0 && (
        <div className="row">
          <p className="warning spacer" role="alert">
            {wentOn
              ? "⚠ This archive is not whole. Its file missing.json lists all that it lacks."
              : "⚠ The archive would not be whole, so nothing was downloaded. Bring these files back or relink the volume, and try again."}
          </p>
          {!wentOn && (
            <button type="button" onClick={() => download.mutate(true)}>
              Download without them
            </button>
          )}
        </div>
      )}
      <Answer notes={lacking} error={download.error ?? refusal} />
    </>
  );
}

function Import() {
  const [as_me, setAsMe] = useState(false);
  const restore = useMutation({
    async mutationFn(file: File) {
      await saved();
      return confirmingLoss((allowed) => {
        const params = { query: { as_me, ...allowed } };
        return body(api.POST("/api/v1/archive", { params, ...sending(file) }));
      });
    },
    onSuccess: () => queryClient.invalidateQueries(),
    meta: { showsError: true },
  });
  const { data } = restore;
  return (
    <>
      <div className="row">
        <label className="spacer">
          <input type="checkbox" checked={as_me} onChange={() => setAsMe(!as_me)} /> It is my own
          work, from another machine
        </label>
        <FileButton accept=".zip" disabled={restore.isPending} onFile={restore.mutate}>
          {restore.isPending ? "Importing…" : "Import an archive"}
        </FileButton>
      </div>
      <Answer notes={data ? [summaryOf(data), ...data.notes] : []} error={restore.error} />
    </>
  );
}

/** The buttons are at the foot of the page, so their answer would appear below the window. */
function Answer({ notes, error }: ComponentProps<typeof Notes>) {
  if (!error && !notes.length) return null;
  return (
    <div key={error?.message ?? notes.join()} ref={reveal}>
      <Notes notes={notes} error={error} />
    </div>
  );
}

function reveal(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest" });
}

function summaryOf({ volume_ids, merged_volume_ids: merged }: Schemas["Restored"]): string {
  const more = merged.length ? `, and merged ${merged.length} that this project had already` : "";
  return `Imported ${counted(volume_ids.length, "volume")}${more}`;
}

import { useMutation } from "@tanstack/react-query";
import { type ComponentProps, useState } from "react";
import { api, body, type Schemas, sending } from "../../lib/api/client";
import { counted } from "../../lib/ui/format";
import { FileButton } from "../../lib/ui/forms/FileButton";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { fetchResult } from "../tasks/queries";
import { ActiveTasks, useLongWork } from "../tasks/useLongWork";
import { saveThroughFrame } from "./saveThroughFrame";

/** Downloads or imports the whole project, for example to take it from ship to institute. */
export function Archive() {
  return (
    <>
      <h2 className={ui.heading}>The whole project</h2>
      <p className={ui.muted}>
        An archive is one file with all of it, to keep as a copy or to take to another machine.
      </p>
      <div className={cx(ui.card, ui.stack)}>
        <Download />
        <Import />
      </div>
    </>
  );
}

function Download() {
  const [images, setImages] = useState(true);
  const [refusal, setRefusal] = useState<Error>();
  const archive = useLongWork({
    start: (skip_missing: boolean, { wait }) =>
      body(api.GET("/api/v1/archive", { params: { query: { images, skip_missing, wait } } })),
    async finish({ id }) {
      const { ticket } = await body(api.POST("/api/v1/tickets"));
      saveThroughFrame(`api/v1/tasks/${id}/result?${new URLSearchParams({ ticket })}`, setRefusal);
    },
  });
  const download = useMutation({
    async mutationFn(skip_missing: boolean) {
      setRefusal(undefined);
      archive.reset();
      const check = await body(api.GET("/api/v1/archive/check", { params: { query: { images } } }));
      if (skip_missing || !check.missing.length) archive.run(skip_missing);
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
      <div className={ui.row}>
        <label className={ui.spacer}>
          <input type="checkbox" checked={images} onChange={toggleImages} /> With the images
        </label>
        <button
          type="button"
          disabled={download.isPending || archive.isPending}
          onClick={() => download.mutate(false)}
        >
          {download.isPending ? "Checking the files…" : "Download an archive"}
        </button>
      </div>
      {lacking.length > 0 && (
        <div className={ui.row}>
          <p className={cx(ui.warning, ui.spacer)} role="alert">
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
      {archive.progress}
      <Answer notes={lacking} error={download.error ?? archive.error ?? refusal} />
    </>
  );
}

function Import() {
  const [as_me, setAsMe] = useState(false);
  const restore = useLongWork({
    start: (file: File, query) =>
      body(
        api.POST("/api/v1/archive", { params: { query: { as_me, ...query } }, ...sending(file) }),
      ),
    finish: fetchResult<Schemas["Restored"]>,
    changesData: true,
  });
  const data = restore.result;
  return (
    <>
      <div className={ui.row}>
        <label className={ui.spacer}>
          <input type="checkbox" checked={as_me} onChange={() => setAsMe(!as_me)} /> It is my own
          work, from another machine
        </label>
        <FileButton accept=".zip" disabled={restore.isPending} onFile={restore.run}>
          {restore.isPending ? "Importing…" : "Import an archive"}
        </FileButton>
      </div>
      {restore.progress}
      <ActiveTasks kind="restore" />
      <Answer notes={data ? [summaryOf(data), ...data.notes] : []} error={restore.error} />
    </>
  );
}

/** Shows notes and scrolls to them, since they would appear below the edge of the window. */
function Answer({ notes = [], error }: ComponentProps<typeof Notes>) {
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

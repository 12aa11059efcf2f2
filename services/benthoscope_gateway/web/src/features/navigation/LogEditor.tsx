import { useEffect, useRef, useState } from "react";
import { Link } from "react-router";
import { api, body } from "../../lib/api/client";
import { counted, figure, number } from "../../lib/ui/format";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { fetchResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { ClockForm } from "./ClockForm";
import { ColumnChoices } from "./ColumnChoices";
import { CoverageTable } from "./CoverageTable";
import styles from "./LogEditor.module.css";
import { LogMap } from "./LogMap";
import { inLog, type Log, type Options, type Preview } from "./queries";

const LOG = "/api/v1/volumes/{volume_id}/navigation-logs/{log_id}";

/** Shows what a log would give the images, anew after each correction, and applies it. */
export function LogEditor({ log }: { log: Log }) {
  const [options, setOptions] = useState(log.options);
  const [preview, setPreview] = useState<Preview>();
  const latest = useRef(options);
  const request = (body: Options, wait: false) => ({
    params: { path: inLog(log), query: { wait } },
    body,
  });
  const looking = useLongWork({
    start: (asked: Options, { wait }) => body(api.POST(`${LOG}/preview`, request(asked, wait))),
    async finish(task, asked) {
      const result = await fetchResult<Preview>(task);
      if (asked === latest.current) setPreview(result);
    },
  });
  const applying = useLongWork({
    start: (asked: Options, { wait }) => body(api.PUT(LOG, request(asked, wait))),
    finish: (task) => fetchResult<Preview>(task),
    changesData: true,
  });
  function change(next: Options) {
    latest.current = next;
    setOptions(next);
    applying.reset();
    looking.run(next);
  }
  useEffect(() => looking.run(latest.current), []);

  const isBusy = looking.isPending || applying.isPending;
  // A log that misses all of the images that are there has a wrong clock, or is of another dive.
  const isUseful = !!preview && !preview.problem && (preview.covered > 0 || !preview.images);
  const suggestion = preview?.suggestion;
  return (
    <main className={cx(ui.page, ui.roomy)} aria-busy={isBusy}>
      <div className={ui.row}>
        <h1 className={cx(ui.spacer, ui.clipped)}>{log.name}</h1>
        <Link className={ui.button} to=".">
          All logs
        </Link>
        <button
          type="button"
          className={preview?.covered ? ui.primary : undefined}
          disabled={isBusy || !isUseful || !!looking.error || !!applying.result}
          onClick={() => applying.run(options)}
        >
          {preview?.covered
            ? `Apply to ${counted(preview.covered, "image")}`
            : isUseful
              ? "Apply to later images"
              : "Apply"}
        </button>
      </div>
      {applying.result ? (
        <p className={cx(ui.card, ui.next, ui.row)} role="status">
          <span className={ui.spacer}>
            The log is applied. Images that you add later get its values too.
          </span>
          <Link to="../segments">See the densities along the path</Link>
        </p>
      ) : (
        <p className={ui.muted}>
          {preview && !preview.problem && `${summary(preview)} `}
          {log.is_applied
            ? "Your corrections hold once you apply it again."
            : "No image is changed until you apply it."}
        </p>
      )}
      {(applying.progress || (!preview && looking.progress)) && (
        <div className={ui.card}>{applying.progress || looking.progress}</div>
      )}
      <Notes error={looking.error ?? applying.error} />
      {preview?.problem && <Notes error={new Error(`${preview.problem}.`)} />}
      {suggestion && (
        <div className={cx(ui.card, ui.row)}>
          <p className={cx(ui.spacer, ui.warning)}>{suggestion.text}.</p>
          <button type="button" disabled={isBusy} onClick={() => change(suggestion.options)}>
            Try that
          </button>
        </div>
      )}
      {preview && (
        <div className={styles.halves}>
          <div className={cx(ui.stack, isBusy && styles.stale)}>
            <LogMap preview={preview} />
            <Notes notes={preview.notes.map((note) => `${note}.`)} />
            <CoverageTable preview={preview} onChanged={() => change({ ...options })} />
          </div>
          <div className={ui.stack}>
            <ClockForm {...{ options, preview }} onChange={change} />
            <ColumnChoices columns={preview.columns} options={options} onChange={change} />
          </div>
        </div>
      )}
    </main>
  );
}

function summary({ rows, first_time, last_time, length_m, covered, images }: Preview): string {
  return [
    `The log has ${counted(rows, "row")}${first_time ? `, from ${first_time} to ${last_time}` : ""}.`,
    length_m && `Its path is ${figure(length_m)} m long.`,
    `It covers ${number(covered)} of ${counted(images, "image")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

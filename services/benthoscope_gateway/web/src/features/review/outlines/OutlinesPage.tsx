import { useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { api, body } from "../../../lib/api/client";
import { tallyQuery } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { useWorkspace } from "../../../lib/api/workspace";
import { counted, number } from "../../../lib/ui/format";
import { keepFocus } from "../../../lib/ui/keys";
import { Notes } from "../../../lib/ui/Notes";
import { Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { recordFinal } from "../../../lib/undo";
import { useFreshStart } from "../../labels/labels";
import { useTree } from "../../labels/queries";
import { lastTaskQuery } from "../../tasks/queries";
import { ActiveTasks, useLongWork } from "../../tasks/useLongWork";
import { useBookmark } from "../bookmark";
import { Grid } from "../grid/Grid";
import { usePageSize } from "../grid/pageSize";
import { cursorSource, listVolume, type Page } from "../sources";
import { judgingOutlines } from "./judging";
import styles from "./OutlinesPage.module.css";

const UNCHECKED = { status: "accepted", outline_source: "automatic" } as const;

/** Starts the outlining of a volume's annotations, and shows the outlines that nobody has checked. */
export function OutlinesPage() {
  const { volumeId } = useWorkspace();
  const tree = useTree();
  const { data: tally } = useQuery(tallyQuery(volumeId));
  // An outline needs as large a patch as suggestions do.
  const { pageSize, sizeChoice } = usePageSize(true);
  const bookmark = useBookmark(pageSize);
  useFreshStart(false);
  const isAtEnd = useRef(false);
  const work = useLongWork({
    async start(volume_id: number) {
      const params = { path: { volume_id } };
      const task = await body(api.POST("/api/v1/volumes/{volume_id}/outlines", { params }));
      recordFinal(volume_id, "“Outline all”", "Refuse an outline to get its earlier shape back.");
      return task;
    },
    async finish() {
      // A page that she is working on stays as it is.
      if (isAtEnd.current) bookmark.moveTo([]);
    },
    changesData: true,
  });
  const { data: last } = useQuery(lastTaskQuery("outline", volumeId));
  const notes = last?.state === "succeeded" && !work.isPending ? last.notes : [];

  const listed = cursorSource(
    (cursor) => listVolume(volumeId, { ...UNCHECKED, limit: pageSize, cursor }),
    bookmark,
  );
  function onShow(page?: Page) {
    isAtEnd.current = !page;
    listed.onShow?.(page);
  }
  const [unchecked, left] = [tally?.automatic_outlines ?? 0, tally?.to_outline ?? 0];
  const end = (
    <Placeholder
      title={work.isPending ? "The outlines are being made" : "No more outlines wait for a check"}
    >
      {!work.isPending && left > 0 && (
        <p>
          “Outline all” will try {counted(left, "annotation")} with a point, a circle or a box.
          Where it finds no outline, the shape stays as it is.
        </p>
      )}
      {unchecked > 0 && (
        <button type="button" onClick={() => bookmark.moveTo([])}>
          Show {counted(unchecked, "new or skipped outline")}
        </button>
      )}
    </Placeholder>
  );
  const panel = () => (
    <section className={cx(ui.stack, styles.outlining)}>
      <h2>Outlines</h2>
      <dl>
        <dt>Not tried yet</dt>
        <dd>{tally ? number(left) : "–"}</dd>
        <dt>Not checked yet</dt>
        <dd>{tally ? number(unchecked) : "–"}</dd>
      </dl>
      {can("annotator") && (
        <button
          type="button"
          className={ui.primary}
          disabled={!left || work.isPending}
          onClick={() => work.run(volumeId)}
          {...keepFocus}
        >
          Outline all
        </button>
      )}
      {work.progress}
      <ActiveTasks kind="outline" volumeId={volumeId} />
      {notes.length > 0 && !work.error && <p className={ui.muted}>From the last “Outline all”:</p>}
      <Notes notes={notes} error={work.error} />
      <p className={ui.muted}>
        With a scale, an outline gives the animal’s length, width and area. If you refuse one, the
        annotation stays, with its earlier shape.
      </p>
    </section>
  );
  return (
    <main className={ui.workbench}>
      <header>
        <h1 className={ui.clipped}>
          {can("annotator")
            ? "Click the bad outlines, and confirm the others. The most doubtful come first"
            : "As a viewer you can look, but not answer"}
        </h1>
        {sizeChoice}
      </header>
      <Grid
        key={bookmark.visit}
        source={{ ...listed, onShow }}
        mode={judgingOutlines}
        {...{ tree, pageSize, panel, end }}
        quiet
        showsShapes
      />
    </main>
  );
}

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
import { useFreshStart } from "../../labels/labels";
import { useTree } from "../../labels/queries";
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
    start: (volume_id: number) =>
      body(api.POST("/api/v1/volumes/{volume_id}/outlines", { params: { path: { volume_id } } })),
    async finish({ notes }) {
      // A page that she is working on stays as it is.
      if (isAtEnd.current) bookmark.moveTo([]);
      return notes;
    },
    changesData: true,
  });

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
          “Outline all” will trace {counted(left, "annotation")} with a point, a circle or a box.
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
        <dt>Not outlined yet</dt>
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
      <Notes notes={work.result ?? []} error={work.error} />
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

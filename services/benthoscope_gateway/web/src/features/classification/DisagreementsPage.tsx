import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, body } from "../../lib/api/client";
import { namingQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { usePlace } from "../../lib/api/workspace";
import { Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { keeping } from "../annotations/labelling";
import { load, type Region } from "../annotations/regions";
import { LabelPanel } from "../labels/LabelPanel";
import { useFreshStart } from "../labels/labels";
import { useReviewTree } from "../labels/levels";
import { Grid } from "../review/grid/Grid";
import { usePageSize } from "../review/grid/pageSize";
import { type Duty, relabelling, verdictKeys } from "../review/grid/reviewMode";
import type { Sheet } from "../review/grid/useGridPage";
import { cursorSource } from "../review/sources";

/** No key relabels a whole page here: a person's label is more often right than not. */
function relabellingOrKeeping(sheet: Sheet): Duty {
  const gestures = relabelling(sheet, sheet.renamed);
  const kept = (region: Region) => keeping(region, sheet.tree);
  const rest = sheet.regions.filter(
    (region) => can("annotator") && region.status === "accepted" && !sheet.isChanged(region),
  );
  return {
    ...gestures,
    finish: {
      label: rest.length ? `Keep the other ${rest.length}, and go on` : "Go on",
      run: () => sheet.record(rest, kept),
    },
    onPage: [],
    onPatch: [
      ["Space", "Relabel, or take back", (region) => gestures.toggle([region])],
      ["K", "Keep its label", (region) => sheet.give([region], kept)],
      ...verdictKeys(sheet),
    ],
  };
}

export function DisagreementsPage() {
  const { volumeId, path } = usePlace();
  const { data: naming } = useQuery(namingQuery(volumeId));
  const tree = useReviewTree();
  const { pageSize, sizeChoice } = usePageSize(true);
  const [visit, setVisit] = useState(0);
  useFreshStart();

  const toNames = (
    <Link className={cx(ui.button, ui.primary)} to={`${path}/names`}>
      Go to the classifiers
    </Link>
  );
  if (naming?.classifier_id === null) {
    return (
      <Placeholder title="No classifier has named this volume’s regions yet">
        <p>Once one has, the annotations that it would name otherwise are listed here.</p>
        {toNames}
      </Placeholder>
    );
  }
  const source = cursorSource((cursor) => {
    const query = { cursor, limit: pageSize, level: tree.level };
    const params = { path: { volume_id: volumeId }, query };
    return load(() => body(api.GET("/api/v1/volumes/{volume_id}/disagreements", { params })));
  });
  return (
    <main className={ui.workbench}>
      <header>
        <h1 className={ui.clipped}>
          The most doubted labels first. Take a suggestion from below a patch, or keep its label
        </h1>
        {sizeChoice}
      </header>
      <Grid
        key={JSON.stringify([tree.level, pageSize, visit])}
        {...{ source, tree, pageSize }}
        duty={relabellingOrKeeping}
        quiet
        panel={(onPick) => <LabelPanel {...{ volumeId, onPick }} defaultName="As suggested" />}
        end={
          <Placeholder title="The classifier doubts no more annotations">
            <div className={ui.row}>
              <button type="button" onClick={() => setVisit(visit + 1)}>
                Start over
              </button>
              {toNames}
            </div>
          </Placeholder>
        }
      />
    </main>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, body } from "../../lib/api/client";
import { classificationQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { keeping } from "../annotations/labelling";
import { load, type Region } from "../annotations/regions";
import { LabelPanel } from "../labels/LabelPanel";
import { useFreshStart } from "../labels/labels";
import { useReviewTree } from "../labels/levels";
import { Grid } from "../review/grid/Grid";
import { usePageSize } from "../review/grid/pageSize";
import { type ReviewMode, relabelling, verdictKeys } from "../review/grid/reviewMode";
import type { GridActions } from "../review/grid/useGridActions";
import { cursorSource } from "../review/sources";

/**
 * Returns the mode for disagreements. No key relabels a whole page here, since a person's label is
 * more often right than the classifier's.
 */
function relabellingOrKeeping(actions: GridActions): ReviewMode {
  const gestures = relabelling(actions, actions.renamed);
  const kept = (region: Region) => keeping(region, actions.tree);
  const rest = actions.regions.filter(
    (region) => can("annotator") && region.status === "accepted" && !actions.isChanged(region),
  );
  return {
    ...gestures,
    finish: {
      label: rest.length ? `Keep the other ${rest.length}, and go on` : "Go on",
      run: () => actions.record(rest, kept),
    },
    onPage: [],
    onPatch: [
      ["Space", "Relabel, or take back", (region) => gestures.toggle([region])],
      ["K", "Keep its label", (region) => actions.give([region], kept)],
      ...verdictKeys(actions),
    ],
  };
}

export function DisagreementsPage() {
  const { volumeId, path } = useWorkspace();
  const { data: classification } = useQuery(classificationQuery(volumeId));
  const tree = useReviewTree();
  const { pageSize, sizeChoice } = usePageSize(true);
  const [visit, setVisit] = useState(0);
  useFreshStart();

  const toNames = (
    <Link className={cx(ui.button, ui.primary)} to={`${path}/names`}>
      Go to the classifiers
    </Link>
  );
  if (classification?.classifier_id === null) {
    return (
      <Placeholder title="No classifier has suggested labels here yet">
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
        mode={relabellingOrKeeping}
        quiet
        panel={() => <LabelPanel volumeId={volumeId} defaultName="As suggested" />}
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

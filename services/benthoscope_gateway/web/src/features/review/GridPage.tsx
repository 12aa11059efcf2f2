import type { ReactNode } from "react";
import { Link, Navigate, useLocation, useNavigate } from "react-router";
import type { Stage } from "../../lib/api/client";
import { isActive } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { DuplicatesNotice } from "../annotations/duplicates/DuplicatesNotice";
import type { Region } from "../annotations/regions";
import { LabelPanel } from "../labels/LabelPanel";
import { useCurrentLabel, useFreshStart } from "../labels/labels";
import { useReviewTree } from "../labels/levels";
import { useBookmark } from "./bookmark";
import { checking, SELECTING } from "./checking";
import { Filters, useFilter } from "./Filters";
import { Grid } from "./grid/Grid";
import styles from "./grid/Grid.module.css";
import { usePageSize } from "./grid/pageSize";
import { ProgressPanel } from "./ProgressPanel";
import { queueSource } from "./queue";
import { reviewing } from "./reviewing";
import { listSource, ofWorkspace } from "./sources";
import { useClassification } from "./useClassification";

/** A stage's grid. A continuous review has one queue in place of both. */
export function StagePage({ stage, aside }: { stage: Stage; aside?: ReactNode }) {
  const { job, path } = useWorkspace();
  const { search } = useLocation();
  if (job?.settings.continuous) return <Navigate to={path + search} replace />;
  return <GridPage key={stage} stage={stage} aside={aside} />;
}

/** The grid's heading, which says what a click does. */
export function Instruction({ stage, isNamed }: { stage: Stage | null; isNamed?: boolean }) {
  const current = useReviewTree().name(useCurrentLabel(({ id }) => id));
  const inStage = isNamed
    ? "Click the animals, or reject the false ones and confirm"
    : "Click or drag over the animals";
  const amongAnnotations = current
    ? `A click relabels as ${current}`
    : "Click to select, or pick a label and click";
  const words = stage ? inStage : amongAnnotations;
  return (
    <h1 className={styles.instruction}>
      {can("annotator") ? words : "As a viewer you can look, but not answer"}
    </h1>
  );
}

type Props = {
  stage: Stage | null;
  sweep?: boolean;
  /** What a later feature adds to the panel. */
  aside?: ReactNode;
};

/** Proposals (stage 2), candidates (stage 4) or the volume's annotations (null). A sweep shows only unusual ones. */
export function GridPage({ stage, sweep = false, aside }: Props) {
  const workspace = useWorkspace();
  const { volumeId, job, path } = workspace;
  const tree = useReviewTree();
  const { classification, wasClassified } = useClassification(volumeId);
  const navigate = useNavigate();
  const isNamed = stage !== 2 && wasClassified;
  const { pageSize, sizeChoice } = usePageSize(isNamed);
  const filtering = useFilter(stage ? "unreviewed" : "accepted");
  const { filter, isDefault, set } = filtering;
  const isQueue = stage !== null && isDefault && can("annotator");
  const bookmark = useBookmark(pageSize);
  const isPredicted = stage === 4 || (stage === 2 && !!job?.classifier_id);
  useFreshStart(isPredicted || !stage);

  if (stage !== 2 && !classification.data)
    return <Pending query={classification} what="the patches" />;
  if (stage === 4 && job?.model_id === null) {
    return (
      <Placeholder title="The detector has found nothing yet">
        <p>A detector is trained on the animals that you pick among what stands out.</p>
        <Link to={path}>See what to do next</Link>
      </Placeholder>
    );
  }

  function onLike({ id }: Region) {
    if (stage) set({ like: String(id) });
    else navigate(`${path}/${job?.model_id ? "candidates" : "proposals"}?like=${id}`);
  }
  const working = isQueue && isActive(job?.task);
  const end = (
    <Placeholder
      title={
        working
          ? "Nothing more just yet"
          : isQueue
            ? "You have been through them all"
            : "No more regions match"
      }
    >
      {working && <p>The job is still working, and more will come.</p>}
      {isQueue && <DuplicatesNotice />}
      <div className={ui.row}>
        <button type="button" onClick={() => bookmark.moveTo([])}>
          {isQueue ? "Look for new and skipped ones" : "Start over"}
        </button>
        <Link className={cx(ui.button, ui.primary)} to={path}>
          See what to do next
        </Link>
      </div>
    </Placeholder>
  );
  return (
    <main className={ui.workbench}>
      <header>
        <Instruction stage={stage} isNamed={isNamed} />
        <Filters {...filtering} stage={stage} />
        {sizeChoice}
      </header>
      <Grid
        key={JSON.stringify([
          stage,
          sweep,
          bookmark.visit,
          stage === 4 && !isQueue && job?.model_id,
        ])}
        source={
          isQueue && job
            ? queueSource(job, pageSize, { stage, sweep })
            : listSource(ofWorkspace(workspace, stage), filter, pageSize, bookmark)
        }
        mode={(actions) => (stage ? reviewing(actions, isQueue) : checking(actions))}
        tree={tree}
        quiet={!stage}
        pageSize={pageSize}
        onLike={job && onLike}
        panel={(hasSuggestions) => (
          <>
            <LabelPanel
              volumeId={volumeId}
              defaultName={
                !stage
                  ? SELECTING
                  : hasSuggestions
                    ? "As suggested"
                    : isPredicted
                      ? "As predicted"
                      : undefined
              }
            />
            {job && stage && can("annotator") && <ProgressPanel job={job} stage={stage} />}
            {aside}
            {!stage && <Link to={`/catalogue?volume=${volumeId}`}>Catalogue of the labels</Link>}
            {!stage && <DuplicatesNotice />}
          </>
        )}
        end={end}
      />
    </main>
  );
}

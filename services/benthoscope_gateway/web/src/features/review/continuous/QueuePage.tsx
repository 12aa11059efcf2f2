import type { ComponentProps, ReactNode } from "react";
import { Link, useSearchParams } from "react-router";
import { can } from "../../../lib/api/session";
import { useJob } from "../../../lib/api/workspace";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { LabelPanel } from "../../labels/LabelPanel";
import { useFreshStart } from "../../labels/labels";
import { useReviewTree } from "../../labels/levels";
import { useBookmark } from "../bookmark";
import { Filters, useFilter } from "../Filters";
import { Grid } from "../grid/Grid";
import { usePageSize } from "../grid/pageSize";
import { queueSource } from "../queue";
import { reviewing } from "../reviewing";
import { awaitsSecondLook } from "../secondLooks";
import { cursorSource, listScored } from "../sources";
import { useClassification } from "../useClassification";
import { EmptyQueue, useInterlude } from "./Interludes";
import styles from "./QueuePage.module.css";
import { QueuePanel } from "./QueuePanel";
import type { State } from "./standing";
import { type Review, useReview } from "./useReview";
import { WayOn } from "./WayOn";

/** In these, the header says so in place of the instruction. It takes no room from the patches. */
const ANNOUNCED: State[] = ["paused", "stuck", "unsearched", "enough", "finished"];

/** A continuous review's one queue. `?taxon=ID` narrows it, and a filter turns it into a list. */
export function QueuePage({ aside }: { aside?: ReactNode }) {
  const job = useJob();
  const review = useReview(job);
  const tree = useReviewTree();
  const { classification, wasClassified } = useClassification(job.volume_id);
  const { pageSize, sizeChoice } = usePageSize(wasClassified);
  const [params, setParams] = useSearchParams();
  const filtering = useFilter("unreviewed");
  const taxonId = (can("annotator") && Number(params.get("taxon"))) || undefined;
  const isQueue = can("annotator") && (filtering.isDefault || !!taxonId);
  const bookmark = useBookmark(pageSize);
  useFreshStart();
  if (!classification.data) return <Pending query={classification} what="the patches" />;

  const { remaining, advice, found } = review?.progress ?? {};
  const source = isQueue
    ? queueSource(job, pageSize, { labelId: taxonId, news: [remaining, advice, found].join() })
    : cursorSource(
        (cursor) =>
          listScored(job, undefined, { ...filtering.filter, finer: true, limit: pageSize, cursor }),
        bookmark,
      );
  const back = (
    <Link className={ui.button} to={`/jobs/${job.id}`}>
      ← Back to all animals
    </Link>
  );
  const isAnnounced = can("annotator") && review && ANNOUNCED.includes(review.state);
  return (
    <main className={ui.workbench}>
      <header
        className={cx(
          isAnnounced && (review.state === "paused" ? styles.paused : styles.announced),
        )}
      >
        {isAnnounced ? (
          <div className={cx(ui.row, ui.spacer)} role="status" title={review.advice}>
            <strong className={ui.clipped}>{review.title}</strong>
            <WayOn review={review} />
          </div>
        ) : (
          <h1 className={ui.clipped}>
            {can("annotator")
              ? "Click or drag over the animals"
              : "As a viewer you can look, but not answer"}
          </h1>
        )}
        {taxonId ? (
          <>
            <strong className={cx(ui.clipped, styles.taxon)}>Only {tree.name(taxonId)}</strong>
            {back}
          </>
        ) : (
          <Filters {...filtering} stage={job.model_id ? 4 : 2} />
        )}
        {sizeChoice}
      </header>
      <AskingGrid
        key={bookmark.visit}
        review={isQueue ? review : undefined}
        source={source}
        mode={(actions) => ({
          ...reviewing(actions, isQueue),
          flagOf: (region) => (awaitsSecondLook(region) ? "second look" : undefined),
        })}
        tree={tree}
        quiet={false}
        pageSize={pageSize}
        onLike={({ id }) =>
          setParams({ ...(!taxonId && Object.fromEntries(params)), like: `${id}` })
        }
        panel={(hasSuggestions) => (
          <>
            <LabelPanel
              volumeId={job.volume_id}
              defaultName={
                hasSuggestions
                  ? "As suggested"
                  : job.model_id || job.classifier_id
                    ? "As predicted"
                    : undefined
              }
            />
            {review && <QueuePanel review={review} />}
            {aside}
          </>
        )}
        end={
          isQueue && !taxonId ? (
            <EmptyQueue job={job} review={review} startOver={() => bookmark.moveTo([])} />
          ) : (
            <Placeholder
              title={
                taxonId ? `No more of ${tree.name(taxonId)} just now` : "No more regions match"
              }
            >
              {(taxonId || !filtering.isDefault) && back}
            </Placeholder>
          )
        }
      />
    </main>
  );
}

/** A grid that may put a question between two pages. */
function AskingGrid({ review, ...props }: ComponentProps<typeof Grid> & { review?: Review }) {
  return <Grid {...props} {...useInterlude(review)} />;
}

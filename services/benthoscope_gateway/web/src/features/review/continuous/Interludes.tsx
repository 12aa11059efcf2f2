/** What stands in place of a page: a question at a page turn, or why the queue is empty. */

import { useState } from "react";
import { Link, useNavigate } from "react-router";
import type { Job } from "../../../lib/api/client";
import { isActive } from "../../../lib/api/queries";
import { storageKey } from "../../../lib/api/session";
import { counted } from "../../../lib/ui/format";
import { ShortcutButton, useShortcuts } from "../../../lib/ui/keys";
import { Placeholder } from "../../../lib/ui/states";
import { ui } from "../../../lib/ui/styles";
import { DuplicatesNotice } from "../../annotations/duplicates/DuplicatesNotice";
import { TaskProgress } from "../../tasks/TaskProgress";
import { mayFinish } from "../FinishReview";
import { afterPage, NEVER_ASKED, type Question } from "./asking";
import styles from "./QueuePage.module.css";
import { aimOf } from "./standing";
import type { Review } from "./useReview";
import { WayOn } from "./WayOn";

// An Enter this soon was pressed out of habit, before she had read anything.
const READING_MS = 1000;

const fitWords = (count: number) =>
  `Fit ${counted(count, "circle")}, so that the detector learns the sizes`;

/** Returns the question to show in place of the page, if any, and what to call at a page turn. */
export function useInterlude(review: Review | undefined) {
  const [question, setQuestion] = useState<Question>();
  function onTurn(isAnswered: boolean) {
    if (!isAnswered || !review) return setQuestion(undefined);
    const { job, state, progress } = review;
    const key = storageKey(`asked/${job.id}/${job.created_at}`);
    const [due, asked] = afterPage(JSON.parse(localStorage.getItem(key) ?? "null") ?? NEVER_ASKED, {
      state,
      mayFinish: mayFinish(job),
      aim: aimOf(job),
      toFit: progress.to_fit ?? 0,
      modelId: job.model_id,
    });
    setQuestion(due);
    localStorage.setItem(key, JSON.stringify(asked));
  }
  const goOn = () => setQuestion(undefined);
  const Shown = question && { fit: FitQuestion, stop: StopAdvice }[question];
  return { onTurn, interlude: Shown && review && <Shown review={review} goOn={goOn} /> };
}

type Props = { review: Review; goOn: () => void };

/** Enter is no answer here: pressed out of habit, it would pass circles that do not fit. */
function FitQuestion({ review: { job, progress }, goOn }: Props) {
  const navigate = useNavigate();
  const [count] = useState(progress.to_fit ?? 0);
  const fit = {
    keys: ["f"],
    shown: "F",
    label: fitWords(count),
    run: () => void navigate(`/jobs/${job.id}/refine`),
  };
  const decline = { keys: ["n", "Escape"], shown: "N", label: "Not now", run: goOn };
  useShortcuts([fit, decline]);
  return (
    <Placeholder title="Would you fit a few circles?">
      <p>These few teach the detector most, and it fits all the others itself.</p>
      <div className={ui.row}>
        <ShortcutButton shortcut={decline} />
        <ShortcutButton shortcut={fit} primary />
      </div>
    </Placeholder>
  );
}

function StopAdvice({ review, goOn }: Props) {
  const [shownAt] = useState(() => performance.now());
  const keepOn = {
    keys: ["Enter"],
    shown: "Enter",
    label: "Go on picking",
    run: (key?: KeyboardEvent) =>
      void ((!key || performance.now() - shownAt > READING_MS) && goOn()),
  };
  useShortcuts([keepOn, { keys: ["n", "Escape"], run: goOn }]);
  return (
    <Placeholder title={review.title}>
      <p>{review.advice}</p>
      <DuplicatesNotice />
      <div className={ui.row}>
        <ShortcutButton shortcut={keepOn} />
        {review.state !== "picking" && <WayOn review={review} />}
      </div>
    </Placeholder>
  );
}

type EndProps = { job: Job; review?: Review; startOver: () => void };

/** Says why the queue is empty. The next page takes its place as soon as there is one. */
export function EmptyQueue({ job, review, startOver }: EndProps) {
  if (!review || review.state === "picking" || review.state === "waiting") {
    const toFit = review?.progress.to_fit;
    const hasSkipped = review?.state === "picking" && !isActive(job.task);
    const isFirst = !review?.progress.total;
    return (
      <Placeholder
        title={
          hasSkipped
            ? "You have been through them all"
            : `The ${isFirst ? "first" : "next"} patches are on their way`
        }
      >
        <p>
          {hasSkipped
            ? "Some patches have no answer yet."
            : "They appear here by themselves. The work goes on if you close this page."}
        </p>
        <div className={styles.work}>
          <TaskProgress task={job.task} />
        </div>
        <div className={ui.row}>
          {review?.state === "picking" && (
            <button type="button" onClick={startOver}>
              Look for new and skipped ones
            </button>
          )}
          {!!toFit && (
            <Link className={ui.button} to={`/jobs/${job.id}/refine`}>
              {fitWords(toFit)}
            </Link>
          )}
        </div>
      </Placeholder>
    );
  }
  return (
    <Placeholder title={review.title}>
      <p>{review.advice}</p>
      {job.task.error && <p role="alert">⚠ {job.task.error}</p>}
      <DuplicatesNotice />
      <div className={ui.row}>
        {review.progress.remaining > 0 && (
          <button type="button" onClick={startOver}>
            Look for new and skipped ones
          </button>
        )}
        <WayOn review={review} />
      </div>
    </Placeholder>
  );
}

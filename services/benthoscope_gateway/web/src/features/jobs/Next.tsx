import type { ReactNode } from "react";
import type { Job } from "../../lib/api/client";
import { cx, ui } from "../../lib/ui/styles";
import { TaskProgress } from "../tasks/TaskProgress";
import styles from "./Next.module.css";
import { BESIDE } from "./nextStep";
import { type Steps, useSteps } from "./useSteps";

type Props = { steps: Steps; below?: ReactNode };

/** A staged job's next step. */
export function Next({ steps: { next, advice, leftOut, buttons }, below }: Props) {
  const other = BESIDE[next];
  const beside = other && buttons[other];
  return <NextCard {...{ advice, leftOut, beside, below }} action={buttons[next]} />;
}

type CardProps = {
  advice: string;
  leftOut?: string;
  action: ReactNode;
  beside?: ReactNode;
  below?: ReactNode;
};

/** Says what to do next, and has the button that does it. */
export function NextCard({ advice, leftOut, action, beside, below }: CardProps) {
  return (
    <section className={cx(ui.card, ui.next, ui.stack)} aria-label="Next step">
      <div className={ui.row}>
        <h2 className={styles.title}>Next</h2>
        <div className={ui.spacer}>
          <output>{advice}</output>
          {leftOut && <p className={cx(ui.muted, styles.aside)}>{leftOut}</p>}
        </div>
        {beside}
        <div className={styles.action}>{action}</div>
      </div>
      {below}
    </section>
  );
}

/** The next step with the progress of the job's work, for a page that shows nothing else of it. */
export function NextOfStaged({ job }: { job: Job }) {
  return <Next steps={useSteps(job)} below={<TaskProgress task={job.task} />} />;
}

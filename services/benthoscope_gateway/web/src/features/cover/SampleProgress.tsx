import type { ReactNode } from "react";
import { Link } from "react-router";
import { isActive } from "../../lib/api/queries";
import { number } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import { coverPath, type Progress, type Survey } from "./queries";

type Props = { survey: Survey; progress?: Progress; children?: ReactNode };

/** How far the labelling has come, for a side panel. */
export function SampleProgress({ survey, progress, children }: Props) {
  const { task } = survey;
  if (!progress) return null;
  return (
    <section aria-label="Progress">
      <h2>Progress</h2>
      <dl>
        <dt>Labelled</dt>
        <dd>
          {number(progress.answered)} of {number(progress.points)}
        </dd>
      </dl>
      {isActive(task) && (
        <p className={ui.advice}>The points are being prepared for suggestions. You can go on.</p>
      )}
      {task && !isActive(task) && task.state !== "succeeded" && (
        <p className={ui.warning}>
          ⚠ Preparing the suggestions has stopped. <Link to={coverPath(survey)}>See why</Link>
        </p>
      )}
      {children}
    </section>
  );
}

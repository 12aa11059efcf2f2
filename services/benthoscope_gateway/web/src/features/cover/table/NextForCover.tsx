import { useMutation } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body, type Schemas } from "../../../lib/api/client";
import { COUNTS, readAnew } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { counted } from "../../../lib/ui/format";
import { Select } from "../../../lib/ui/forms/Select";
import { cx, ui } from "../../../lib/ui/styles";
import { TaskProgress } from "../../tasks/TaskProgress";
import { OtherTask } from "../../tasks/useLongWork";
import { coverPath, inSurvey, type Progress, type Survey } from "../queries";

const PRECISIONS = [1, 2, 3, 5, 10];

type Props = {
  survey: Survey;
  progress: Progress;
  result: Schemas["CoverResult"];
  precision: number;
  setPrecision: (share: number) => void;
};

/** Says what her precision still needs, and leads to the work. */
export function NextForCover({ survey, progress, result, precision, setPrecision }: Props) {
  const { needs, next_step } = result;
  const path = coverPath(survey);
  const place = useMutation({
    mutationFn: () =>
      body(
        api.POST("/api/v1/cover-surveys/{survey_id}/place", {
          params: { ...inSurvey(survey.id), query: { wait: false } },
        }),
      ),
    onSuccess: () => readAnew([COUNTS]),
  });
  const mayLabel = can("annotator") && progress.answered < progress.points;
  const mayPlace = can("annotator") && progress.images_to_place > 0 && !progress.placing;
  return (
    <section className={cx(ui.card, ui.next, ui.stack)} aria-label="Next step">
      <div className={ui.row}>
        <div className={cx(ui.spacer, ui.stack)}>
          {needs && (
            <Select
              label="For cover within "
              value={precision}
              options={PRECISIONS.map((by) => [by / 100, `± ${counted(by, "percentage point")}`])}
              onChange={(share) => setPrecision(Number(share))}
            />
          )}
          <output>
            {needs?.advice ??
              next_step ??
              (progress.points ? "Label the random sample, page by page." : "There are no points.")}
          </output>
        </div>
        <Link className={ui.button} to={`${path}/images`}>
          Open the images
        </Link>
        {mayLabel && (
          <Link className={cx(ui.button, ui.primary)} to={`${path}/label`}>
            Label points
          </Link>
        )}
      </div>
      {mayPlace && (
        <div className={ui.row}>
          <p className={ui.spacer}>
            Without points so far: {counted(progress.images_to_place, "image")}.
          </p>
          <button type="button" disabled={place.isPending} onClick={() => place.mutate()}>
            Place their points
          </button>
        </div>
      )}
      {progress.disputed > 0 && (
        <p className={ui.warning}>
          ⚠ People disagree on {counted(progress.disputed, "point")}.{" "}
          {can("annotator") && <Link to={`${path}/label?show=disputed`}>Look at the disputed</Link>}
        </p>
      )}
      {progress.placing && <OtherTask id={progress.placing.id} />}
      {survey.task && <TaskProgress task={survey.task} />}
    </section>
  );
}

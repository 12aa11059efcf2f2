import { Link, useNavigate } from "react-router";
import { api, body } from "../../../lib/api/client";
import { COUNTS, queryClient, readAnew } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { saved } from "../../../lib/outbox";
import { confirmingLoss } from "../../../lib/ui/dialogs/confirming";
import { DialogButton } from "../../../lib/ui/dialogs/DialogButton";
import { counted, figure } from "../../../lib/ui/format";
import type { Fields } from "../../../lib/ui/forms/Form";
import { NameField } from "../../../lib/ui/forms/fields";
import { cx, ui } from "../../../lib/ui/styles";
import { forgetSteps } from "../../../lib/undo";
import { inSurvey, type Progress, type Survey } from "../queries";
import { DESIGNS } from "./NewSurveyForm";
import { TeacherField, teacherIn } from "./TeacherField";

const SURVEY = "/api/v1/cover-surveys/{survey_id}";

function describe({ design, points_per_image, margin, seed }: Survey): string {
  if (points_per_image === null) return "Its points were imported.";
  const points = `${counted(points_per_image, "point")} an image`;
  return `${DESIGNS[design]}, with ${points}, a margin of ${figure(100 * margin)}% and seed ${seed}.`;
}

/** Says how a survey was made, and lets her change it, delete it or start another. */
export function SurveyActions({ survey, progress }: { survey: Survey; progress: Progress }) {
  const navigate = useNavigate();
  const params = inSurvey(survey.id);
  const labelled = progress.answered + progress.extra;
  const start = `/volumes/${survey.volume_id}/cover`;
  async function change(field: Fields) {
    const changed = { name: field("name"), learns_from_id: teacherIn(field) };
    await body(api.PATCH(SURVEY, { params, body: changed }));
    await readAnew([COUNTS]);
  }
  async function remove() {
    // Answers that came after it would be refused.
    await saved();
    await confirmingLoss(
      (allowed) => body(api.DELETE(SURVEY, { params: { ...params, query: allowed } })),
      labelled,
    );
    forgetSteps(survey.volume_id);
    queryClient.removeQueries({ queryKey: [COUNTS] });
    navigate(start, { replace: true });
  }
  return (
    <section className={ui.row} aria-label="This survey">
      <p className={ui.spacer}>{describe(survey)}</p>
      {can("annotator") && (
        <>
          <DialogButton text="Change" title="Change the survey" action="Save" send={change}>
            <div className={cx(ui.stack, ui.fields)}>
              <NameField label="Name" value={survey.name} />
              <TeacherField volumeId={survey.volume_id} survey={survey} />
            </div>
          </DialogButton>
          <Link className={ui.button} to={`${start}/new`}>
            New survey
          </Link>
        </>
      )}
      {can("admin") && (
        <DialogButton
          text="Delete"
          title={`Delete the survey “${survey.name}”?`}
          action="Delete the survey"
          danger
          send={remove}
        >
          <p>
            <strong>Lost for good, for every member:</strong> its points, and all answers on them.
            People have labelled {counted(labelled, "point")}.
          </p>
          <p>
            <strong>What stays:</strong> the images, their annotations and the labels.
          </p>
        </DialogButton>
      )}
    </section>
  );
}

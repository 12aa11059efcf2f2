import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { can } from "../../../lib/api/session";
import { counted, number } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { coverPath, progressQuery, type Survey, surveysQuery } from "../queries";

/** The way to cover from a volume's overview. */
export function CoverCard({ volumeId, mayStart }: { volumeId: number; mayStart: boolean }) {
  const { data: surveys } = useQuery(surveysQuery(volumeId));
  if (!surveys || (!surveys.length && !mayStart)) return null;
  return (
    <section className={cx(ui.card, ui.stack)} aria-label="Cover">
      {surveys.map((survey) => (
        <SurveyRow key={survey.id} survey={survey} />
      ))}
      {!surveys.length && (
        <div className={ui.row}>
          <p className={ui.spacer}>
            <strong>Quadrats, corals, kelp or sediment?</strong> What cannot be counted is measured
            as cover, from sample points.
          </p>
          <Link className={ui.button} to={`/volumes/${volumeId}/cover`}>
            Estimate percent cover
          </Link>
        </div>
      )}
    </section>
  );
}

function SurveyRow({ survey }: { survey: Survey }) {
  const { data: progress } = useQuery(progressQuery(survey));
  return (
    <div className={ui.row}>
      <p className={ui.spacer}>
        <strong>{survey.name}</strong>
        {progress &&
          `: ${number(progress.answered)} of ${counted(progress.points, "sample point")} labelled`}
      </p>
      {can("annotator") && progress && progress.answered < progress.points && (
        <Link className={ui.button} to={`${coverPath(survey)}/label`}>
          Label points
        </Link>
      )}
      <Link className={ui.button} to={coverPath(survey)}>
        See the cover
      </Link>
    </div>
  );
}

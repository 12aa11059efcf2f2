import { useQuery } from "@tanstack/react-query";
import { Select } from "../../../lib/ui/forms/Select";
import { type Survey, surveysQuery } from "../queries";

type Props = { survey: Survey; onChange: (surveyId: number) => void };

/** Offers the volume's other surveys, if it has any. */
export function SurveyChoice({ survey, onChange }: Props) {
  const { data: surveys = [] } = useQuery(surveysQuery(survey.volume_id));
  if (surveys.length < 2) return null;
  return (
    <Select
      label="Survey "
      value={survey.id}
      options={surveys.map(({ id, name }) => [id, name])}
      onChange={(id) => onChange(Number(id))}
    />
  );
}

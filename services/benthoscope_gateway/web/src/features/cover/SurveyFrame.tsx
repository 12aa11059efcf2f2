import { useQuery } from "@tanstack/react-query";
import { Link, Outlet, useOutletContext, useParams } from "react-router";
import { hasStatus } from "../../lib/api/errors";
import { useWorkspace, type Workspace } from "../../lib/api/workspace";
import { Pending, Placeholder } from "../../lib/ui/states";
import { type Survey, surveyQuery } from "./queries";

/** Loads the survey that the address names, for the pages within it. */
export function SurveyFrame() {
  const workspace = useWorkspace();
  const query = useQuery(surveyQuery(Number(useParams().surveyId)));
  const survey = query.data;
  if (hasStatus(query.error, 404, 422) || (survey && survey.volume_id !== workspace.volumeId)) {
    return (
      <Placeholder title="This volume has no such cover survey">
        <Link to={`${workspace.path}/cover`}>Go to its cover</Link>
      </Placeholder>
    );
  }
  if (!survey) return <Pending query={query} what="the cover survey" />;
  return <Outlet key={survey.id} context={{ ...workspace, survey }} />;
}

export const useSurvey = () => useOutletContext<Workspace & { survey: Survey }>().survey;

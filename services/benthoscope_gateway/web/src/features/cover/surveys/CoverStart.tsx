import { useQuery } from "@tanstack/react-query";
import { Link, Navigate } from "react-router";
import { can } from "../../../lib/api/session";
import { useWorkspace } from "../../../lib/api/workspace";
import { Pending } from "../../../lib/ui/states";
import { ui } from "../../../lib/ui/styles";
import { coverPath, latestOf, surveysQuery } from "../queries";
import { NewSurveyForm } from "./NewSurveyForm";

/** Leads to the volume's latest survey, or to the making of its first. */
export function CoverStart() {
  const query = useQuery(surveysQuery(useWorkspace().volumeId));
  if (!query.data || !query.isFetchedAfterMount)
    return <Pending query={query} what="the cover surveys" />;
  const latest = latestOf(query.data);
  return <Navigate to={latest ? coverPath(latest) : "new"} replace />;
}

export function NewSurveyPage() {
  const { volumeId, path } = useWorkspace();
  return (
    <main className={ui.page}>
      <h1>Estimate percent cover</h1>
      <p>
        Corals, kelp, sponges and sediment are measured by the share of the seabed that they cover.
        Benthoscope places sample points on every image, and you say what is under some of them. A
        classifier learns from you and labels the rest. Your random sample corrects its mistakes,
        and gives each figure a 95% interval.
      </p>
      {can("annotator") ? (
        <NewSurveyForm volumeId={volumeId} />
      ) : (
        <p className={ui.muted}>An annotator can start a cover survey.</p>
      )}
      {can("admin") && (
        <p className={ui.muted}>
          If you have counted points in CoralNet, CPCe or SQUIDLE+ already, import their file on{" "}
          <Link to={path}>the overview</Link>. You get their cover at once.
        </p>
      )}
    </main>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Link, Outlet, useOutletContext, useParams } from "react-router";
import { hasStatus } from "../../lib/api/errors";
import { can } from "../../lib/api/session";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { type Triage, triagePath, triageQuery } from "./queries";

export const useTriage = () => useOutletContext<Triage>();

export function TriageFrame() {
  const { volumeId, triageId } = useParams();
  const query = useQuery(triageQuery(Number(triageId)));
  if (hasStatus(query.error, 404)) {
    return (
      <Placeholder title="There is no such triage">
        <p>An admin may have discarded it.</p>
        <Link to={`/volumes/${volumeId}/triages`}>See the volume’s triages</Link>
      </Placeholder>
    );
  }
  if (!query.data) return <Pending query={query} what="the triage" />;
  return <Outlet key={triageId} context={query.data} />;
}

/** Shows the views that take answers, unless the user cannot answer or the triage is finished. */
export function AnsweringFrame() {
  const triage = useTriage();
  if (can("annotator") && !triage.finished_at) return <Outlet context={triage} />;
  return (
    <Placeholder title={triage.finished_at ? "This triage is finished" : "A viewer cannot answer"}>
      <Link className={cx(ui.button, ui.primary)} to={triagePath(triage)}>
        See how it stands
      </Link>
    </Placeholder>
  );
}

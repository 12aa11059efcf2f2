import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { counted, date } from "../../lib/ui/format";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { choicesOf, titleOf } from "./choices";
import { NewTriageForm } from "./NewTriageForm";
import { triagePath, triagesQuery } from "./queries";

export function TriagesPage() {
  const { volumeId } = useWorkspace();
  const query = useQuery(triagesQuery(volumeId));
  if (!query.data) return <Pending query={query} what="the triages" />;
  return (
    <main className={ui.page}>
      <h1>Review as a team</h1>
      <p className={ui.muted}>
        In a triage, people and models answer the same question, each blind to the others. Their
        answers are weighed by how reliable each proves, and an admin settles what stays disputed.
      </p>
      <ul className={ui.cards}>
        {query.data
          .toSorted((a, b) => b.id - a.id)
          .map((triage) => (
            <li key={triage.id}>
              <Link to={triagePath(triage)}>
                <strong>{titleOf(triage)}</strong>
                <span className={cx(ui.spacer, ui.clipped)}>{choicesOf(triage)}</span>
                <span className={ui.muted}>
                  {counted(triage.item_count, "item")}, {date(triage.created_at)}
                </span>
                <span className={triage.finished_at ? ui.button : cx(ui.button, ui.primary)}>
                  {triage.finished_at ? "Finished" : "Open"}
                </span>
              </Link>
            </li>
          ))}
      </ul>
      {can("admin") ? (
        <NewTriageForm volumeId={volumeId} />
      ) : (
        !query.data.length && <p className={ui.muted}>There is none yet. An admin can start one.</p>
      )}
    </main>
  );
}

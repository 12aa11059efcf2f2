import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Link, useParams } from "react-router";
import { queryClient } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { useWaiting } from "../../../lib/outbox";
import { counted } from "../../../lib/ui/format";
import { undoShortcut, useShortcuts } from "../../../lib/ui/keys";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { useEditor } from "../../annotations/editor";
import { useFreshStart } from "../../labels/labels";
import { type Audit, auditPath, sampleQuery, type Unit, unitNoun } from "./queries";
import { UnitView } from "./UnitView";
import { MARKS, type MarkWrite } from "./writes";

export function AuditPage() {
  const query = useQuery(sampleQuery(Number(useParams().auditId)));
  // It is read beside the query, so that a write goes in the very render in which its reply shows.
  const unsent = useWaiting(MARKS);
  useFreshStart();
  if (!can("annotator")) return <Placeholder title="A viewer cannot audit" />;
  if (!query.data) return <Pending query={query} what="the audit" />;
  const { audit } = query.data;
  if (audit.replaced_by_id) {
    return (
      <Placeholder title="A newer audit has replaced this one">
        <p>
          Someone has started a new audit of this volume. The marks in this one no longer count.
        </p>
        <Link
          className={cx(ui.button, ui.primary)}
          to={auditPath({ ...audit, id: audit.replaced_by_id })}
        >
          Go to the new audit
        </Link>
      </Placeholder>
    );
  }
  return <Sample key={audit.id} {...query.data} unsent={unsent} />;
}

/** Steps through the audit's units. None can be skipped, or the sample would not be random. */
function Sample({ audit, units, unsent }: { audit: Audit; units: Unit[]; unsent: MarkWrite[] }) {
  const [chosenId, choose] = useState<number>();
  const due = units.find(({ is_done }) => !is_done);
  const unit = units.find(({ id }) => id === chosenId) ?? due;
  // A unit that she finishes stays on the screen until she goes on.
  useEffect(() => choose(unit?.id), [unit?.id]);
  const editor = useEditor();
  const undo = () => choose(editor.undo(unit?.image_id) ?? chosenId);
  useShortcuts(unit ? [] : [undoShortcut(undo)]);

  if (!unit) {
    return (
      <Placeholder title="The audit is done">
        <p>You have searched {counted(units.length, unitNoun(audit))}.</p>
        <Link className={cx(ui.button, ui.primary)} to={`/volumes/${audit.volume_id}/numbers`}>
          See the totals
        </Link>
        {units.length > 0 && (
          <button type="button" onClick={() => choose(units.at(-1)?.id)}>
            Look back at your marks
          </button>
        )}
      </Placeholder>
    );
  }
  const at = units.indexOf(unit);
  const next = units[at + 1];
  function goOnIfAgreed() {
    const stored = queryClient.getQueryData(sampleQuery(audit.id).queryKey)?.units[at];
    if (stored?.unmarked?.length === 0) choose((id) => (id === stored.id ? undefined : id));
  }
  return (
    <UnitView
      key={unit.id}
      {...{ editor, audit, unit, next, undo }}
      unsent={unsent.filter(({ unitId }) => unitId === unit.id)}
      progress={[at + 1, units.length]}
      onStep={(by) => (by < 0 ? at > 0 : unit.is_done) && choose(units[at + by]?.id)}
      onFinished={goOnIfAgreed}
    />
  );
}

import { useIneffective } from "../features/annotations/effects";
import { useDrafts } from "../features/ecology/audits/drafts";
import { can } from "../lib/api/session";
import { settleRefused, useOutbox } from "../lib/outbox/outbox";
import { counted } from "../lib/ui/format";

export function SaveStatus() {
  const { unsaved, trouble, refused } = useOutbox();
  const audit = useDrafts();
  const ineffective = useIneffective().outcomes.length;
  if (!can("annotator") && !unsaved && !refused) {
    return <span className="save-status">{can("viewer") && "View only"}</span>;
  }
  if (audit.drafts.length && !unsaved) {
    return (
      <output className={audit.trouble ? "save-status warning" : "save-status"} aria-label="Saving">
        {audit.trouble ? `⚠ Marks unsaved: keep this tab open. ${audit.trouble}` : "Saving marks…"}
      </output>
    );
  }
  if (ineffective && !unsaved && !refused) {
    return (
      <output className="save-status warning" aria-label="Saving">
        ⚠ {ineffective} had no effect
      </output>
    );
  }
  const stuck = unsaved > 0 && trouble;
  return (
    <output className={stuck ? "save-status warning" : "save-status"} aria-label="Saving">
      {stuck
        ? `⚠ ${counted(unsaved, "verdict")} unsaved, kept in this browser. ${trouble}`
        : unsaved
          ? `Saving ${unsaved}…`
          : refused
            ? `⚠ ${refused} refused`
            : "✓ All saved"}
    </output>
  );
}

export function RefusedVerdicts() {
  const { refused, refusal } = useOutbox();
  if (!refused) return null;
  return (
    <div className="banner warning" role="alert">
      <span>
        ⚠ The server refused {counted(refused, "verdict")}: {refusal}
      </span>
      <button type="button" onClick={() => settleRefused("retry")}>
        Send again
      </button>
      <button type="button" onClick={() => settleRefused("discard")}>
        Discard
      </button>
    </div>
  );
}

import { can } from "../api/session";
import { counted } from "../ui/format";
import { settleRefused, useOutbox } from "./outbox";

export function SaveStatus() {
  const { unsaved, trouble, refused } = useOutbox();
  if (!can("annotator") && !unsaved && !refused) {
    return <span className="save-status">{can("viewer") && "View only"}</span>;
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

/** What can be done with a triage as a whole. */

import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { DownloadButton } from "../../lib/ui/DownloadButton";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { counted, number } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import { recordFinal } from "../../lib/undo";
import { fetchResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { inTriage, type Triage } from "./queries";

type Props = { triage: Triage };

export function Export({ triage: { id } }: Props) {
  const fetchFile = () =>
    body(api.GET("/api/v1/triages/{triage_id}/export", { params: inTriage(id), parseAs: "blob" }));
  return (
    <DownloadButton filename={`triage ${id}.csv`} fetchFile={fetchFile}>
      Download CSV
    </DownloadButton>
  );
}

export function Discard({ triage: { id, volume_id } }: Props) {
  const navigate = useNavigate();
  async function discard() {
    await body(api.DELETE("/api/v1/triages/{triage_id}", { params: inTriage(id) }));
    queryClient.removeQueries({ queryKey: ["triages"] });
    navigate(`/volumes/${volume_id}/triages`, { replace: true });
  }
  return (
    <DialogButton
      text="Discard"
      title={`Discard triage ${id}?`}
      action="Discard the triage"
      danger
      send={discard}
    >
      <p>Everyone’s answers and all rulings are lost for good. The volume stays as it is.</p>
    </DialogButton>
  );
}

export function Finish({ triage, progress }: Props & { progress: Schemas["TriageProgress"] }) {
  const { settled, ruled, open, disputed, unseen } = progress;
  const finishing = useLongWork({
    start: ({ id }: Triage, query) =>
      body(api.POST("/api/v1/triages/{triage_id}/finish", { params: { ...inTriage(id), query } })),
    finish(task) {
      recordFinal(triage.volume_id, "finishing a triage", "Correct its results under Annotations.");
      return fetchResult(task);
    },
    changesData: true,
  });
  return (
    <DialogButton
      text="Finish"
      title={`Finish triage ${triage.id}?`}
      action="Finish the triage"
      send={() => finishing.runAsync(triage)}
    >
      <p>
        The results of {counted(settled + ruled, "item")} are stored as{" "}
        {triage.job_id ? "verdicts" : "labels of whole images"}: {number(settled)} settled and{" "}
        {number(ruled)} ruled.
        {unseen > 0 && ` No person has seen ${number(unseen)} of them.`}
      </p>
      {open + disputed > 0 && (
        <p className={ui.warning}>
          ⚠ Still without a result: {number(open)} open and {number(disputed)} disputed. Of these,
          only people’s careful answers are stored, as their own.
        </p>
      )}
      <p>Nobody can answer or rule afterwards, and it cannot be undone.</p>
      {finishing.progress}
    </DialogButton>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { jobsQuery, queryClient, tallyQuery } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { counted } from "../../lib/ui/format";
import { forgetSteps } from "../../lib/undo";

type Props = { volume: Schemas["Volume"] };

export function DeleteVolume({ volume }: Props) {
  const navigate = useNavigate();
  async function remove() {
    // Verdicts that came after it would be refused.
    await saved();
    const params = { path: { volume_id: volume.id } };
    await body(api.DELETE("/api/v1/volumes/{volume_id}", { params }));
    forgetSteps(volume.id);
    // Going back must not show its pages from memory.
    queryClient.removeQueries();
    navigate("/", { replace: true });
  }
  return (
    <DialogButton
      text="Delete"
      title={`Delete the volume “${volume.name}”?`}
      action="Delete the volume"
      danger
      send={remove}
    >
      <Consequences volume={volume} />
    </DialogButton>
  );
}

function Consequences({ volume }: Props) {
  const { data: tally } = useQuery(tallyQuery(volume.id));
  const { data: jobs } = useQuery(jobsQuery(volume.id));
  return (
    <>
      <p>
        <strong>Lost for good, for every member:</strong>{" "}
        {tally ? counted(tally.accepted, "annotation") : "its annotations"} and all other verdicts,{" "}
        {jobs ? counted(jobs.length, "job") : "its jobs"}, its cover surveys, audits, triages, zones
        and test sets, and the images that were uploaded or pulled into it.
      </p>
      <p>
        <strong>What stays:</strong> images that are read in place
        {volume.folder && ` (${volume.folder})`}, the models trained on it, and the labels.
      </p>
    </>
  );
}

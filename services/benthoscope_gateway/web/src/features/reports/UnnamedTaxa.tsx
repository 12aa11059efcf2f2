import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { can } from "../../lib/api/session";
import { ui } from "../../lib/ui/styles";
import { projectTallyQuery } from "../labels/LabelPanel";
import { useTree } from "../labels/queries";
import { someNames } from "./someNames";

/** Says before she publishes which organisms have no scientific name to be published under. */
export function UnnamedTaxa({ volumeIds }: { volumeIds: number[] }) {
  const tree = useTree();
  const { data: tally } = useQuery(projectTallyQuery(volumeIds, null));
  const names = (tally?.labels ?? [])
    .flatMap(({ label_id }) => tree.get(label_id) ?? [])
    .filter(({ kind }) => (kind ?? "organism") === "organism")
    .filter(({ id }) => !tree.lineage(id).some(({ aphia_id }) => aphia_id))
    .map(({ name }) => name);
  if (!names.length) return null;
  return (
    <div className={ui.stack}>
      <h3>Scientific names</h3>
      <p className={ui.muted}>
        Darwin Core publishes an organism that is not tied to WoRMS only as “Biota”. These labels
        are not tied to it: {someNames(names)}. {can("admin") ? "Select" : "An admin can select"}{" "}
        each under <Link to="/labels">Labels</Link>, and choose Look up in WoRMS.
      </p>
    </div>
  );
}

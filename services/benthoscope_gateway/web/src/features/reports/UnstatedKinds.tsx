import { useQueries } from "@tanstack/react-query";
import { api, body } from "../../lib/api/client";
import { COUNTS } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { ui } from "../../lib/ui/styles";
import { KindsButton } from "../labels/editing/Kinds";
import { useTree } from "../labels/queries";
import { someNames } from "./someNames";

const ROUTE = "/api/v1/volumes/{volume_id}/unstated-kinds";

/** Asks what the volumes' labels stand for. It is not shown once every one has a kind. */
export function UnstatedKinds({ volumeIds }: { volumeIds: number[] }) {
  const tree = useTree();
  const replies = useQueries({
    queries: volumeIds.map((volume_id) => ({
      queryKey: [COUNTS, "unstated kinds", volume_id],
      queryFn: () => body(api.GET(ROUTE, { params: { path: { volume_id } } })),
      gcTime: 0,
    })),
  });
  const labelIds = [...new Set(replies.flatMap(({ data }) => data?.label_ids ?? []))];
  if (!labelIds.length) return null;
  const names = labelIds.map((id) => tree.name(id));
  return (
    <div className={ui.stack}>
      <h3>Kinds of labels</h3>
      <p className={ui.muted}>
        Darwin Core and the measures of diversity take only organisms. Nobody has said whether{" "}
        {labelIds.length === 1 ? "this is" : "each of these is"} an organism, a trace, a substrate,
        an artefact or a tag: {someNames(names)}.{!can("admin") && " Ask an admin to say so."}
      </p>
      <div className={ui.row}>
        <KindsButton labelIds={labelIds} />
      </div>
    </div>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { Link } from "react-router";
import { useWorkspace } from "../../../lib/api/workspace";
import { counted } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { groupsQuery } from "./queries";

/** Leads to the likely duplicates, if there are any. */
export function DuplicatesNotice() {
  const { volumeId } = useWorkspace();
  const { data } = useQuery(groupsQuery(volumeId, "likely", useId()));
  const count = data?.items.length;
  if (!count) return null;
  return (
    <p className={cx(ui.advice, ui.ready)}>
      {data.next_cursor && "More than "}
      {counted(count, "animal")} may be annotated more than once.{" "}
      <Link to={`/volumes/${volumeId}/duplicates`}>Check the duplicates</Link>
    </p>
  );
}

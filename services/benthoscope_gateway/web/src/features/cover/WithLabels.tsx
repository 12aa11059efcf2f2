import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Pending, Placeholder } from "../../lib/ui/states";
import { ReviewLevel, useReviewLevel } from "../labels/levels";
import { levelsQuery, treeQuery } from "../labels/queries";
import type { Tree } from "../labels/tree";

/** Shows its children once the labels are known at her level, so that no point lacks its name. */
export function WithLabels({ children }: { children: (tree: Tree) => ReactNode }) {
  const levels = useQuery(levelsQuery);
  const { level } = useReviewLevel();
  const labels = useQuery(treeQuery(level));
  if (!levels.data) return <Pending query={levels} what="the labels" />;
  if (labels.data?.level !== level) return <Pending query={labels} what="the labels" />;
  if (level !== "object") return children(labels.data);
  return (
    <Placeholder title="Points cannot be labelled at the level “object”">
      <ReviewLevel />
    </Placeholder>
  );
}

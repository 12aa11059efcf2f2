import { useQuery } from "@tanstack/react-query";
import { tallyQuery } from "../../lib/api/queries";
import { ui } from "../../lib/ui/styles";
import { useReviewTree } from "../labels/levels";

// Training warns of the same number.
const FEW = 10;
const NAMED = 3;

/** Names the labels that a detector would learn poorly, once others have enough examples. */
export function FewExamples({ volumeId }: { volumeId: number }) {
  const tree = useReviewTree();
  const counts = useQuery(tallyQuery(volumeId, tree.level)).data?.labels ?? [];
  const rare = counts.filter(({ label_id, count }) => label_id && count < FEW);
  if (!rare.length || !counts.some(({ count }) => count >= 2 * FEW)) return null;
  const names = rare
    .slice(0, NAMED)
    .map(({ label_id, count }) => `${tree.name(label_id)} (${count})`);
  const more = rare.length > NAMED ? ` and ${rare.length - NAMED} more` : "";
  return (
    <p className={ui.warning}>
      There are too few examples of {names.join(", ")}
      {more} for a detector to learn well. To find more, point at one and press M.
    </p>
  );
}

import { ui } from "../../lib/ui/styles";
import { useTree } from "../labels/queries";
import type { SamplePoint } from "./answerWrites";

/** Who has said what of a point. A machine's label is always named as one. */
export function PointOpinions({ point }: { point: SamplePoint }) {
  const tree = useTree();
  if (!point.opinions.length) return null;
  return (
    <ul data-part="opinions" aria-label="Who said what">
      {point.opinions.map(({ agent_id, name, kind, label_id, counts }) => (
        <li key={agent_id} className={counts ? undefined : ui.muted}>
          {name}
          {(kind === "model" || kind === "program") && " (a machine)"}: {tree.name(label_id)}
        </li>
      ))}
    </ul>
  );
}

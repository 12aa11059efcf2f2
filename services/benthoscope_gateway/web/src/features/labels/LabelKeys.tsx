import { can } from "../../lib/api/session";
import { number } from "../../lib/ui/format";
import { editsAll, keepFocus, useShortcuts } from "../../lib/ui/keys";
import { ui } from "../../lib/ui/styles";
import labelPanelStyles from "./LabelPanel.module.css";
import { colourOf, useCurrentLabel } from "./labels";

export const NUMBERED = 9;

type Props = {
  /** In the order of their keys, from 0. */
  entries: { id: number | null; name: string; count?: number }[];
  onPick: (labelId: number | null) => void;
};

/** Labels as buttons, the first ten with number keys. */
export function LabelKeys({ entries, onPick }: Props) {
  const current = useCurrentLabel(({ id }) => id);
  const picks = can("annotator");
  useShortcuts(
    editsAll(
      entries
        .slice(0, NUMBERED + 1)
        .map(({ id }, key) => ({ keys: [`${key}`, `Digit${key}`], run: () => onPick(id) })),
    ),
  );
  return entries.map(({ id, name, count }, key) => (
    <button
      type="button"
      key={id}
      disabled={!picks}
      aria-pressed={picks && id === current}
      onClick={() => onPick(id)}
      {...keepFocus}
    >
      <kbd style={{ background: colourOf(id) }}>{picks && key <= NUMBERED ? key : "·"}</kbd>
      <span className={ui.clipped} title={name}>
        {name}
      </span>
      {count !== undefined && <span className={labelPanelStyles.count}>{number(count)}</span>}
    </button>
  ));
}

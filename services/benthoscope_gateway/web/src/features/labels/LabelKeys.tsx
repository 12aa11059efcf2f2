import { can } from "../../lib/api/session";
import { number } from "../../lib/ui/format";
import { editsAll, keepFocus, useShortcuts } from "../../lib/ui/keys";
import { ui } from "../../lib/ui/styles";
import { inkOn, useColours } from "./colours";
import labelPanelStyles from "./LabelPanel.module.css";
import { useCurrentLabel } from "./labels";

export type Entry = { id: number | null; name: string; key?: number; count?: number };

type Props = { entries: Entry[]; onPick: (labelId: number | null) => void };

/** Labels as buttons, with their number keys. */
export function LabelKeys({ entries, onPick }: Props) {
  const current = useCurrentLabel(({ id }) => id);
  const colourOf = useColours();
  const picks = can("annotator");
  useShortcuts(
    editsAll(
      entries
        .filter(({ key }) => key !== undefined)
        .map(({ id, key }) => ({ keys: [`${key}`, `Digit${key}`], run: () => onPick(id) })),
    ),
  );
  return entries.map(({ id, name, key, count }) => (
    <button
      type="button"
      key={id}
      disabled={!picks}
      aria-pressed={picks && id === current}
      onClick={() => onPick(id)}
      {...keepFocus}
    >
      <kbd style={{ background: colourOf(id), color: inkOn(colourOf(id)) }}>
        {(picks ? key : undefined) ?? "·"}
      </kbd>
      <span className={ui.clipped} title={name}>
        {name}
      </span>
      {count !== undefined && <span className={labelPanelStyles.count}>{number(count)}</span>}
    </button>
  ));
}

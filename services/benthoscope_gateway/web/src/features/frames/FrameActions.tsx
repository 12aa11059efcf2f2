import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { counted } from "../../lib/ui/format";
import { Form } from "../../lib/ui/forms/Form";
import { notify } from "../../lib/ui/notices";
import { cx, ui } from "../../lib/ui/styles";
import { recordFinal } from "../../lib/undo";
import styles from "./FrameActions.module.css";
import { allCounts, changeFrames, type FrameChange } from "./queries";

const CHANGES: [string, FrameChange][] = [
  ["Exclude", { unusable: true }],
  ["Include", { unusable: false }],
  ["Fully searched", { fully_searched: true }],
  ["Not reviewed", { review_withdrawn: true }],
];

type Props = {
  volumeId: number;
  selected: Set<number>;
  setSelected: (ids: Set<number>) => void;
  children: ReactNode;
};

/** Ways to select frames across all pages, and what can be done with them. */
export function FrameActions({ volumeId, selected, setSelected, children }: Props) {
  const clear = () => setSelected(new Set());
  async function apply(change: FrameChange) {
    await changeFrames(volumeId, [...selected], change, true);
    recordFinal(
      volumeId,
      `your change to ${counted(selected.size, "image")}`,
      "Change it back under Images › Table.",
    );
    clear();
  }
  const change = useMutation({ mutationFn: apply });
  const selectAll = useMutation({
    mutationFn: () => allCounts(volumeId),
    onSuccess: (frames) => setSelected(new Set(frames.map(({ id }) => id))),
  });
  async function selectAbove(height_m: number) {
    const known = (await allCounts(volumeId)).filter(({ altitude_m }) => altitude_m !== null);
    const high = known.filter(({ altitude_m }) => Number(altitude_m) > height_m);
    setSelected(new Set(high.map(({ id }) => id)));
    if (!high.length) notify(known.length ? "No image is that high" : "No image has a height");
  }
  return (
    <div className={cx(ui.card, ui.row, styles.frameActions)}>
      <button type="button" disabled={selectAll.isPending} onClick={() => selectAll.mutate()}>
        Select all
      </button>
      <Form send={(field) => selectAbove(Number(field("height")))}>
        <button type="submit">Select those higher than</button>
        <input name="height" aria-label="Height, m" type="number" min={0} step="any" required />m
      </Form>
      <output className={ui.spacer}>{counted(selected.size, "image")} selected</output>
      <fieldset className={ui.row} disabled={!selected.size || change.isPending}>
        {CHANGES.map(([text, wanted]) => (
          <button type="button" key={text} onClick={() => change.mutate(wanted)}>
            {text}
          </button>
        ))}
        <DialogButton
          text="Set transect"
          title={`The transect of ${counted(selected.size, "image")}`}
          action="Set the transect"
          send={(field) => apply({ transect: field("transect").trim() })}
        >
          <input name="transect" aria-label="Transect or station" required />
        </DialogButton>
        {children}
        <button type="button" onClick={clear}>
          Select none
        </button>
      </fieldset>
    </div>
  );
}

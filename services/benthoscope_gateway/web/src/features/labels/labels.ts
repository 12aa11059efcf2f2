import { useEffect } from "react";
import { create } from "zustand";
import { focusSurface } from "../../lib/ui/keys";

// Okabe and Ito's colours stay apart for colour-blind eyes. A name always goes with them.
const COLOURS = ["#e69f00", "#56b4e9", "#cc79a7", "#f0e442", "#f07c3a", "#8fa8ff", "#ffffff"];
const UNLABELLED = "#2fd6a3";

let positions = new Map<number, number>();

/** Colours follow the order of the project's labels, which holds on any server, unlike their ids. */
export function colourInOrder(ids: number[]): void {
  positions = new Map(ids.toSorted((a, b) => a - b).map((id, position) => [id, position]));
}

export function colourOf(labelId: number | null | undefined): string {
  const position = positions.get(labelId ?? 0) ?? positions.size;
  return (labelId && COLOURS[position % COLOURS.length]) || UNLABELLED;
}

/** Holds the label that the next accept gets. Null stands for the predicted label, if any. */
export const useCurrentLabel = create<{ id: number | null }>(() => ({ id: null }));

export const makingCurrent = (onPick: (id: number | null) => void) => (id: number | null) => {
  useCurrentLabel.setState({ id });
  onPick(id);
};

/** Clears the current label when a view opens, or it would silently overrule the predictions. */
export function useFreshStart(isWanted = true): void {
  useEffect(() => {
    if (isWanted) useCurrentLabel.setState({ id: null });
    focusSurface();
  }, [isWanted]);
}

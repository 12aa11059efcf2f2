/** The colours of labels. A name always goes with them, so no meaning rests on colour alone. */

import { create } from "zustand";
import type { Label } from "./tree";

// The first five are Okabe and Ito's, or lighter, and stay apart for colour-blind eyes.
export const PALETTE = [
  "#e69f00",
  "#56b4e9",
  "#cc79a7",
  "#f0e442",
  "#ffffff",
  "#ff4d4d",
  "#7ddc1f",
  "#9b7bff",
  "#ff4fe1",
  "#ffc9b0",
  "#00f0ff",
  "#a9a9a9",
];
const UNLABELLED = "#2fd6a3";
// Two colours that are closer than this, in RGB, are taken for one.
const ALIKE = 60;

type Coloured = Pick<Label, "id" | "colour" | "synonyms">;

const channels = (colour: string) =>
  [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
const areAlike = (a: string, b: string) =>
  Math.hypot(...channels(a).map((value, at) => value - (channels(b)[at] ?? 0))) < ALIKE;

/**
 * Returns each label's colour. A chosen one holds. The others follow from their ids, which no
 * deletion changes, except that each of the `keyed` ones takes a colour that no other of them has.
 */
export function assignColours(labels: Coloured[], keyed: (number | null)[]): Map<number, string> {
  const colours = new Map(
    labels.map(({ id, colour }) => [
      id,
      colour ? `#${colour}` : PALETTE[(id - 1) % PALETTE.length],
    ]),
  ) as Map<number, string>;
  const own = keyed.flatMap((key) => labels.find(({ id }) => id === key) ?? []);
  const taken = own.flatMap(({ colour }) => (colour ? `#${colour}` : []));
  const isFree = (colour: string) => !taken.some((other) => areAlike(colour, other));
  for (const { id } of own.filter(({ colour }) => !colour)) {
    const usual = colours.get(id) ?? UNLABELLED;
    const colour = [usual, ...PALETTE].find(isFree) ?? usual;
    colours.set(id, colour);
    taken.push(colour);
  }
  for (const { id, synonyms } of labels) {
    for (const synonym of synonyms) colours.set(synonym.id, colours.get(id) ?? UNLABELLED);
  }
  return colours;
}

const usePalette = create(() => ({
  labels: [] as Coloured[],
  keyed: [] as (number | null)[],
  colours: new Map<number, string>(),
}));

/** Takes note of the project's labels, or of those that have keys in the open volume. */
export function recolour(change: { labels: Coloured[] } | { keyed: (number | null)[] }): void {
  const { labels, keyed } = { ...usePalette.getState(), ...change };
  usePalette.setState({ labels, keyed, colours: assignColours(labels, keyed) });
}

export const colourOf = (labelId: number | null | undefined): string =>
  usePalette.getState().colours.get(labelId ?? 0) ?? UNLABELLED;

/** Returns `colourOf`, and renders the component again when a colour changes. */
export function useColours(): typeof colourOf {
  usePalette(({ colours }) => colours);
  return colourOf;
}

/** Returns black or white, whichever can be read on the colour. */
export function inkOn(colour: string): string {
  const [red = 0, green = 0, blue = 0] = channels(colour);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 115 ? "#000" : "#fff";
}

import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { create } from "zustand";
import { labelsQuery } from "../api/queries";

// Okabe and Ito's colours stay apart for colour-blind eyes. A name always goes with them.
const COLOURS = ["#e69f00", "#56b4e9", "#cc79a7", "#f0e442", "#f07c3a", "#8fa8ff", "#ffffff"];
const UNLABELLED = "#2fd6a3";

export function colourOf(labelId: number | null | undefined): string {
  return (labelId && COLOURS[(labelId - 1) % COLOURS.length]) || UNLABELLED;
}

export function useLabelNames(): Map<number, string> {
  const { data } = useQuery(labelsQuery);
  return useMemo(() => new Map(data?.map(({ id, name }) => [id, name])), [data]);
}

/** The label that the next accept gets. Null: the predicted one, if there is one. */
export const useCurrentLabel = create<{ id: number | null }>(() => ({ id: null }));

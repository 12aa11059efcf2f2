import { useState } from "react";

/** The tiles that are selected, by their places on the page. */
export function useSelection() {
  const [selected, setSelected] = useState<number[]>([]);
  const add = (indices: number[]) => setSelected([...new Set([...selected, ...indices])]);
  return {
    selected,
    add,
    /** The first tile decides whether all are added or taken out. */
    toggle(indices: number[]) {
      if (!selected.includes(indices[0] ?? -1)) return add(indices);
      setSelected(selected.filter((at) => !indices.includes(at)));
    },
    clear: () => setSelected([]),
  };
}

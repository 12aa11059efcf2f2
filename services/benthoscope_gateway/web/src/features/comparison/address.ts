/** The parameters of the address that all tabs of Compare share. A tab may keep others too. */

import { useSearchParams } from "react-router";

const SHARED = ["volume", "level", "by", "band", "segment_m"] as const;

export function useAddress() {
  const [search, setSearch] = useSearchParams();
  const numeric = (name: string) => Number(search.get(name)) || undefined;
  const isShared = ([name]: [string, string]) => SHARED.some((each) => each === name);
  return {
    level: search.get("level"),
    grouping: {
      by: search.get("by") ?? undefined,
      band: numeric("band"),
      segment_m: numeric("segment_m"),
    },
    /** What a link to another tab carries along. */
    shared: `${new URLSearchParams([...search].filter(isShared))}`,
    /** An empty value removes its parameter. */
    set(changes: Partial<Record<(typeof SHARED)[number], string>>) {
      const next = new URLSearchParams(search);
      for (const [name, value] of Object.entries(changes)) {
        if (value) next.set(name, value);
        else next.delete(name);
      }
      setSearch(next, { replace: true });
    },
  };
}

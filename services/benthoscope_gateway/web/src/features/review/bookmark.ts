/** Remembers which page of a list is open, so that Back and a reload lead to it again. */

import { useState } from "react";
import { useLocation, useNavigationType } from "react-router";
import { storageKey } from "../../lib/api/session";

export type Bookmark = {
  /** The cursors that lead to the first page to show, one for each page before it. */
  trail: string[];
  note: (trail: string[]) => void;
  /** Starts again at the page that this trail leads to. */
  moveTo: (trail: string[]) => void;
};

/** The grid must be made anew whenever the returned `visit` changes. */
export function useBookmark(pageSize: number): Bookmark & { visit: string } {
  const { pathname, search } = useLocation();
  const isReturn = useNavigationType() === "POP";
  const name = storageKey(`bookmark/${pageSize}${pathname}${search}`);
  const arrive = () => ({
    name,
    moves: 0,
    trail: isReturn ? (JSON.parse(sessionStorage.getItem(name) ?? "[]") as string[]) : [],
  });
  const [known, setKnown] = useState(arrive);
  const place = known.name === name ? known : arrive();
  if (place !== known) setKnown(place);
  return {
    trail: place.trail,
    visit: `${name} ${place.moves}`,
    note: (trail) => sessionStorage.setItem(name, JSON.stringify(trail)),
    moveTo: (trail) => setKnown({ name, trail, moves: place.moves + 1 }),
  };
}

/** The address keeps what the map shows, so that Back and a copied link return to it. */

import { useEffect, useLayoutEffect, useRef } from "react";
import { useSearchParams } from "react-router";
import { type MapView, readView, viewText } from "./views";

// Browsers limit how often a page may change its address.
const SETTLE_MS = 400;

export function useParameters() {
  const [search, setSearch] = useSearchParams();
  function setParameter(name: string, value: string) {
    const next = new URLSearchParams(search);
    if (value) next.set(name, value);
    else next.delete(name);
    setSearch(next, { replace: true });
  }
  return [search, setParameter] as const;
}

export function useKeptView() {
  const [search, setParameter] = useParameters();
  const timer = useRef<number>(undefined);
  function keep(view: MapView) {
    clearTimeout(timer.current);
    setParameter("at", viewText(view));
  }
  // The other parameters may change before the time is up.
  const latest = useRef(keep);
  useEffect(() => {
    latest.current = keep;
  });
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  function keepSoon(view: MapView) {
    clearTimeout(timer.current);
    const page = pageOfAddress();
    // The next page may still be drawing, and must not be sent back here.
    timer.current = setTimeout(() => page === pageOfAddress() && latest.current(view), SETTLE_MS);
  }
  return { kept: readView(search.get("at")), keep, keepSoon };
}

const pageOfAddress = () => location.hash.split("?")[0];

/** Which labels have the keys 1 to 9 in a volume. A label keeps its key until she changes that. */

import { useLayoutEffect, useState } from "react";
import { storageKey } from "../../lib/api/session";
import { recolour } from "./colours";
import { type Keys, keysAtLevel, withKey, withNewcomers } from "./keyOrder";
import type { Tree } from "./tree";

function stored(name: string): Keys {
  try {
    const keys = JSON.parse(localStorage.getItem(name) ?? "[]");
    return Array.isArray(keys) ? keys : [];
  } catch {
    return [];
  }
}

/**
 * `own` are the labels in use, the most used first. Keys are kept in this browser, for each `scope`.
 * All levels share them, so that no key passes to an unrelated label when the level changes.
 */
export function useNumberKeys(scope: string, tree: Tree, own: number[], isLoaded: boolean) {
  const name = storageKey(`number-keys/${scope}/`);
  const [known, setKnown] = useState(() => ({ name, keys: stored(name) }));
  const before = known.name === name ? known.keys : stored(name);
  const offered = new Set(tree.offered.map(({ id }) => id));
  const existing = new Set(tree.labels.filter(({ kind }) => kind !== "tag").map(({ id }) => id));
  const atLevel = (id: number) => tree.allAtLevel([id]).find((each) => offered.has(each)) ?? null;
  const reached = before.map((id) => id && existing.has(id) && atLevel(id));
  const newcomers = own.filter((id) => offered.has(id) && !reached.includes(id));
  const keys = isLoaded ? withNewcomers(before, newcomers, existing) : before;
  const shown = keysAtLevel(keys, atLevel);
  const shownText = JSON.stringify(shown);
  const text = JSON.stringify(keys);
  if (known.name !== name || text !== JSON.stringify(known.keys)) setKnown({ name, keys });
  useLayoutEffect(() => {
    if (isLoaded) localStorage.setItem(name, text);
    recolour({ keyed: JSON.parse(shownText) });
  }, [name, text, shownText, isLoaded]);
  const giveKey = (labelId: number, key: number) =>
    setKnown({ name, keys: withKey(keys, labelId, key) });
  return { keys: shown, giveKey };
}

/** Which labels have the keys 1 to 9 in a volume. A label keeps its key until she changes that. */

import { useLayoutEffect, useState } from "react";
import { storageKey } from "../../lib/api/session";
import { recolour } from "./colours";
import { type Keys, withKey, withNewcomers } from "./keyOrder";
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
 */
export function useNumberKeys(scope: string, tree: Tree, own: number[], isLoaded: boolean) {
  const name = storageKey(`number-keys/${scope}/${tree.level ?? ""}`);
  const [known, setKnown] = useState(() => ({ name, keys: stored(name) }));
  const before = known.name === name ? known.keys : stored(name);
  const offered = new Set(tree.offered.map(({ id }) => id));
  const keys = isLoaded ? withNewcomers(before, own, offered) : before;
  const text = JSON.stringify(keys);
  if (known.name !== name || text !== JSON.stringify(known.keys)) setKnown({ name, keys });
  useLayoutEffect(() => {
    if (isLoaded) localStorage.setItem(name, text);
    recolour({ keyed: JSON.parse(text) });
  }, [name, text, isLoaded]);
  const giveKey = (labelId: number, key: number) =>
    setKnown({ name, keys: withKey(keys, labelId, key) });
  return { keys, giveKey };
}

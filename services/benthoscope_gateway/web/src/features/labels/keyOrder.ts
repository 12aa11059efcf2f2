/** Hands out the number keys. */

export const NUMBERED = 9;

/** The label of each key, from 1. Null is a key that is free. */
export type Keys = (number | null)[];

/** Frees the keys of labels that are gone, and gives free keys to the first of `own`. */
export function withNewcomers(keys: Keys, own: number[], existing: ReadonlySet<number>): Keys {
  const kept = Array.from({ length: NUMBERED }, (_, at) => keys[at] ?? null).map((id) =>
    id && existing.has(id) ? id : null,
  );
  const newcomers = [...new Set(own)]
    .filter((id) => existing.has(id) && !kept.includes(id))
    .slice(0, kept.filter((id) => !id).length)
    .sort((a, b) => a - b);
  return kept.map((id) => id ?? newcomers.shift() ?? null);
}

/**
 * Returns what the keys give at a level. Each follows its label to the coarser one. Of several that
 * meet there, the coarser label's own key counts, or else the first, and the others rest.
 */
export function keysAtLevel(keys: Keys, atLevel: (id: number) => number | null): Keys {
  const lifted = keys.map((id) => id && atLevel(id));
  const keyOf = (id: number | null) => (keys.includes(id) ? keys : lifted).indexOf(id);
  return lifted.map((id, at) => (keyOf(id) === at ? id : null));
}

/** Gives a label that key. The label that had it gets this one's former key, if there was one. */
export const withKey = (keys: Keys, labelId: number, key: number): Keys =>
  keys.map((id, at) => (at === key - 1 ? labelId : id === labelId ? (keys[key - 1] ?? null) : id));

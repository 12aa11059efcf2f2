/** Changes to single marks. They leave alone the marks that a colleague makes meanwhile. */

import type { Mark } from "./queries";

/** `put` adds or replaces marks by their keys, and `remove` lists keys. */
export type MarkChange = { put: Mark[]; remove: string[] };

const keysOf = ({ put, remove }: MarkChange) => [...put.map(({ key }) => key), ...remove];

export function applyChange(marks: Mark[], { put, remove }: MarkChange): Mark[] {
  const byKey = new Map([...marks, ...put].map((mark) => [mark.key, mark]));
  return [...byKey.values()].filter(({ key }) => !remove.includes(key));
}

/** Returns the change that takes `change` back, given the marks as they were before it. */
export function inverseOf(change: MarkChange, before: Mark[]): MarkChange {
  const keys = keysOf(change);
  const put = before.filter(({ key }) => keys.includes(key));
  return { put, remove: keys.filter((key) => !put.some((mark) => mark.key === key)) };
}

/** Returns the part of the older change that concerns other marks than the newer one. */
export function withoutReplaced(older: MarkChange, newer: MarkChange): MarkChange {
  const replaced = keysOf(newer);
  return {
    put: older.put.filter(({ key }) => !replaced.includes(key)),
    remove: older.remove.filter((key) => !replaced.includes(key)),
  };
}

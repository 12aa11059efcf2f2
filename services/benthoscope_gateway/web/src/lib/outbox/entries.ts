/** Keeps the outbox's entries in local storage, with one key each, so that tabs never collide. */

import { nanoid } from "nanoid";

export type Entry = {
  /** The storage key. Keys sort in the order in which the writes were made. */
  key: string;
  kind: string;
  write: unknown;
  /** Until this time the write is not sent, and can be withdrawn. */
  heldUntilMs?: number;
  /** Why the server refused it. A refused write waits for the user's decision. */
  refusal?: string;
  /** When it was first refused. */
  refusedAtMs?: number;
};

const STAMP_DIGITS = 16;

export class Entries {
  // An unchanged entry keeps its identity, and is not parsed again.
  private parsed = new Map<string, { text: string; entry: Entry }>();

  constructor(
    private readonly storage: Storage,
    readonly prefix: string,
  ) {}

  /** Returns all entries, the oldest first. */
  all(): Entry[] {
    const earlier = this.parsed;
    this.parsed = new Map();
    for (const key of this.keys()) {
      const text = this.storage.getItem(key);
      if (text === null) continue;
      const known = earlier.get(key);
      this.parsed.set(key, known?.text === text ? known : { text, entry: this.parse(key, text) });
    }
    return [...this.parsed.values()].map(({ entry }) => entry);
  }

  /** Appends an entry and returns its key. It throws if the storage is full. */
  add(entry: Omit<Entry, "key">): string {
    // It goes after those that wait, even if the clock has been put back.
    const last = this.keys().at(-1);
    const stamp = Math.max(Date.now(), last ? this.stampOf(last) + 1 : 0);
    const key = `${this.prefix}${String(stamp).padStart(STAMP_DIGITS, "0")}-${nanoid(6)}`;
    this.storage.setItem(key, JSON.stringify(entry));
    return key;
  }

  /** Replaces an entry, unless another tab has removed it meanwhile. */
  update({ key, ...entry }: Entry): void {
    if (this.storage.getItem(key) !== null) this.storage.setItem(key, JSON.stringify(entry));
  }

  remove(key: string): void {
    this.storage.removeItem(key);
  }

  private keys(): string[] {
    return Object.keys(this.storage)
      .filter((key) => key.startsWith(this.prefix))
      .sort();
  }

  private stampOf(key: string): number {
    return Number(key.slice(this.prefix.length, this.prefix.length + STAMP_DIGITS));
  }

  private parse(key: string, text: string): Entry {
    try {
      const { batch, ...entry } = JSON.parse(text);
      if (!batch) return { ...entry, key };
      // Version 0.4.0 stored only verdicts, as `{ batch, refusal }`.
      const refusedAtMs = entry.refusal ? this.stampOf(key) : undefined;
      return { ...entry, key, kind: "verdicts", write: { batch }, refusedAtMs };
    } catch {
      return { key, kind: "", write: text, refusal: "It is damaged in this browser’s storage" };
    }
  }
}

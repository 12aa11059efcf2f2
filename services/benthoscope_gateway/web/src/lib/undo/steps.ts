/** Keeps the steps of the undo history in local storage, with one key each, so that tabs never collide. */

import { nanoid } from "nanoid";

export type Step = {
  /** The name of the kind that takes it back, and what that kind needs for it. */
  kind: string;
  data: unknown;
  /** What she did, worded to follow "Took back". */
  what: string;
  /** The image that it changed, if it changed only one. */
  image?: { id: number; filename: string };
  /** The view in which she did it, and the place in that view, such as a page. */
  view?: string;
  position?: number;
};

export const MAX_STEPS_A_VOLUME = 200;
// Browsers give a site about five times this, and the outbox must never lack room.
export const MAX_CHARACTERS = 1_000_000;
const STAMP_DIGITS = 16;

const volumesIn = (key: string) => (key.split("/").at(-1) ?? "").split(",").map(Number);

export class Steps {
  /** It also counts a step that has been taken out, and may yet be put back. */
  private lastStamp = 0;

  constructor(
    private readonly storage: Storage,
    private readonly prefix: string,
  ) {}

  /** Appends a step to the volumes that it changed, and returns its key. The oldest steps make room. */
  push(volumeIds: number[], step: Step): string {
    // It goes after all others, even if the clock has been put back.
    const last = this.keys()
      .at(-1)
      ?.slice(this.prefix.length, this.prefix.length + STAMP_DIGITS);
    this.lastStamp = Math.max(Date.now(), Number(last ?? 0) + 1, this.lastStamp + 1);
    const stamp = String(this.lastStamp).padStart(STAMP_DIGITS, "0");
    const key = `${this.prefix}${stamp}-${nanoid(6)}/${volumeIds.join()}`;
    const text = JSON.stringify(step);
    for (const id of volumeIds) this.remove(this.keysOf(id).slice(0, 1 - MAX_STEPS_A_VOLUME));
    this.trimTo(MAX_CHARACTERS - text.length);
    // If even an empty history has no room, it stays empty, so that no older step passes for this one.
    if (!this.store(key, text)) {
      this.remove(this.keys());
      this.store(key, text);
    }
    return key;
  }

  /** Removes and returns the last step of a volume, or of any. A damaged one ends that history. */
  pop(volumeId?: number): { key: string; step: Step } | undefined {
    const keys = this.keysOf(volumeId);
    const key = keys.at(-1);
    if (!key) return undefined;
    try {
      const step: Step = JSON.parse(this.storage.getItem(key) ?? "");
      this.remove([key]);
      return { key, step };
    } catch {
      this.remove(keys);
      return undefined;
    }
  }

  /** Puts a step back in its place, after an undo has failed. */
  restore(key: string, step: Step): void {
    this.store(key, JSON.stringify(step));
  }

  /** Returns the volume of her very last step. */
  lastVolume(): number | undefined {
    return volumesIn(this.keys().at(-1) ?? "")[0] || undefined;
  }

  forget(volumeId?: number): void {
    this.remove(this.keysOf(volumeId));
  }

  private store(key: string, text: string): boolean {
    try {
      this.storage.setItem(key, text);
      return true;
    } catch {
      return false;
    }
  }

  private trimTo(characters: number): void {
    let total = 0;
    for (const key of this.keys().reverse()) {
      total += this.storage.getItem(key)?.length ?? 0;
      if (total > characters) this.storage.removeItem(key);
    }
  }

  private remove(keys: string[]): void {
    for (const key of keys) this.storage.removeItem(key);
  }

  private keys(): string[] {
    return Object.keys(this.storage)
      .filter((key) => key.startsWith(this.prefix))
      .sort();
  }

  private keysOf(volumeId?: number): string[] {
    return this.keys().filter((key) => volumeId === undefined || volumesIn(key).includes(volumeId));
  }
}

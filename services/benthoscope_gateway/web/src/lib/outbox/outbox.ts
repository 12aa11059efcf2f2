/**
 * The queue through which a reviewer's writes reach the server.
 *
 * A write is stored before it is shown, and removed only when the server has confirmed it. Writes go
 * out in the order in which they were made, from whichever tab is open. One that the server refuses
 * is set aside until the user sends it again or discards it, and does not hold up the others.
 */

import { createStore } from "zustand/vanilla";
import { ApiError } from "../api/errors";
import type { Entries, Entry } from "./entries";
import type { WriteKind } from "./kinds";

/** What the tab that sent some entries tells the other tabs. */
export type Receipt = { keys: string[]; kind: string; write: unknown; reply: unknown };

/** How the tabs that share an outbox work together. */
export type Tabs = {
  /** Runs `job` while no other tab runs one. */
  exclusively<T>(job: () => Promise<T>): Promise<T>;
  announce(receipt: Receipt): void;
};

type OutboxState = {
  waiting: Entry[];
  refused: Entry[];
  /** Why sending does not work just now, or an empty string. */
  trouble: string;
};

type Delivery = { kind: WriteKind; write: unknown; entries: Entry[] };

// Repeating a request that got one of these statuses cannot help.
const REFUSALS = [400, 403, 404, 405, 409, 410, 413, 422];
// A write that keeps crashing the server counts as refused, or it would block all later ones.
const MAX_CRASHES = 5;
const RETRY_MS = 1000;
// Each repeat waits twice as long, or a very busy server would never be heard, only asked again.
const FIRST_TIMEOUT_MS = 30_000;
const LONGEST_TIMEOUT_MS = 240_000;
const MAX_HOLD_MS = 10_000;

/** Returns how much longer the entry is held. A longer hold means that the clock was put back. */
function holdLeftMs({ heldUntilMs = 0 }: Entry): number {
  const left = heldUntilMs - Date.now();
  return left > 0 && left <= MAX_HOLD_MS ? left : 0;
}

export class Outbox {
  readonly state = createStore<OutboxState>(() => ({ waiting: [], refused: [], trouble: "" }));
  private isSending = false;
  private wakeUp?: ReturnType<typeof setTimeout>;
  private crashes = 0;
  private timeoutMs = FIRST_TIMEOUT_MS;
  /** The entries of a refused request. Each is sent alone, to find the one at fault. */
  private suspects = new Set<string>();

  constructor(
    private readonly entries: Entries,
    private readonly kinds: ReadonlyMap<string, WriteKind>,
    private readonly tabs: Tabs,
  ) {}

  /** Stores a write and returns its key. For `holdMs` it is not sent, and can be withdrawn. */
  post<Write, Reply>(kind: WriteKind<Write, Reply>, write: Write, holdMs = 0): string {
    const heldUntilMs = holdMs ? Date.now() + holdMs : undefined;
    const key = this.entries.add({ kind: kind.name, write, heldUntilMs });
    void this.send();
    return key;
  }

  /** Ends the hold on a write, so that it goes out now. */
  release(key: string): void {
    const entry = this.find(key);
    if (entry) this.entries.update({ ...entry, heldUntilMs: undefined });
    void this.send();
  }

  /** Removes a write that is still held, and returns whether it was. */
  withdraw(key: string): boolean {
    const entry = this.find(key);
    if (!entry || !holdLeftMs(entry)) return false;
    this.entries.remove(key);
    void this.send();
    return true;
  }

  /** Resolves once all writes that are not held have been stored or refused. */
  saved(): Promise<void> {
    const isSaved = () => this.state.getState().waiting.every(holdLeftMs);
    return new Promise((resolve) => {
      if (isSaved()) return resolve();
      const stop = this.state.subscribe(() => {
        if (!isSaved()) return;
        stop();
        resolve();
      });
    });
  }

  /** Queues the refused writes again. Returns whether some were left out for newer work. */
  async resendRefused(): Promise<boolean> {
    // All are checked before any is sent, or the first would pass for newer work than the second.
    const checked = await this.tabs.exclusively(async () => {
      const found = [];
      for (const entry of this.entries.all().filter(({ refusal }) => refusal)) {
        const kind = this.kinds.get(entry.kind);
        if (!kind) continue;
        const { write, refusedAtMs = 0 } = entry;
        found.push({
          entry,
          kind,
          left: kind.recheck ? await kind.recheck(write, refusedAtMs) : write,
        });
      }
      for (const { entry, left } of found) {
        if (left === undefined) this.entries.remove(entry.key);
        else this.entries.update({ ...entry, write: left, refusal: undefined });
      }
      return found;
    });
    void this.send();
    return checked.some(
      ({ entry, kind, left }) =>
        left === undefined || kind.count?.(left) !== kind.count?.(entry.write),
    );
  }

  discardRefused(): void {
    for (const { key } of this.state.getState().refused) this.entries.remove(key);
    this.publish();
  }

  /** Takes note that a write has been stored, by this tab or by another. */
  receive({ keys, kind, write, reply }: Receipt): void {
    for (const key of keys) this.entries.remove(key);
    try {
      this.kinds.get(kind)?.onStored?.(write, reply);
    } finally {
      this.publish();
    }
  }

  /** Returns the writes of one kind that are still to be sent, read from the storage. */
  waiting<Write, Reply>(kind: WriteKind<Write, Reply>): Write[] {
    const own = this.entries.all().filter((entry) => entry.kind === kind.name && !entry.refusal);
    return own.map(({ write }) => write as Write);
  }

  /** Removes from the refused writes whatever a newer, stored write has replaced. */
  supersede<Write, Reply>(kind: WriteKind<Write, Reply>, newer: Write, newerKey?: string): void {
    for (const entry of this.entries.all()) {
      if (newerKey && entry.key >= newerKey) break;
      if (!entry.refusal || entry.kind !== kind.name) continue;
      const left = kind.remainder(entry.write as Write, newer);
      if (left === undefined) this.entries.remove(entry.key);
      else this.entries.update({ ...entry, write: left });
    }
  }

  /** Sends until nothing is due. Call it whenever the storage may have changed. */
  async send(): Promise<void> {
    this.publish();
    if (this.isSending) return;
    this.isSending = true;
    while (this.nextDelivery()) {
      const trouble = await this.tabs
        .exclusively(() => this.deliverNext())
        .then(
          () => "",
          (error: Error) => error.message,
        );
      this.publish({ trouble });
      if (trouble) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.isSending = false;
    this.publish({ trouble: "" });
    clearTimeout(this.wakeUp);
    const [held] = this.state.getState().waiting;
    if (held) this.wakeUp = setTimeout(() => this.send(), holdLeftMs(held));
  }

  private find(key: string): Entry | undefined {
    return this.entries.all().find((entry) => entry.key === key);
  }

  private publish(more: Partial<OutboxState> = {}): void {
    const all = this.entries.all().map((entry) => {
      if (entry.refusal || this.kinds.has(entry.kind)) return entry;
      return { ...entry, refusal: "It was made by another version of Benthoscope" };
    });
    this.state.setState({
      waiting: all.filter(({ refusal }) => !refusal),
      refused: all.filter(({ refusal }) => refusal),
      ...more,
    });
  }

  /** Returns the oldest entries that fit one request, so that a quick hand never outruns it. */
  private nextDelivery(): Delivery | undefined {
    const [first, ...later] = this.entries
      .all()
      .filter(({ kind, refusal }) => !refusal && this.kinds.has(kind));
    const kind = first && this.kinds.get(first.kind);
    if (!first || !kind || holdLeftMs(first)) return undefined;
    const delivery = { kind, write: first.write, entries: [first] };
    if (this.suspects.has(first.key)) return delivery;
    for (const entry of later) {
      if (entry.kind !== kind.name || holdLeftMs(entry)) break;
      const merged = kind.merge?.(delivery.write, entry.write);
      if (merged === undefined) break;
      delivery.write = merged;
      delivery.entries.push(entry);
    }
    return delivery;
  }

  /** Makes one request. It throws if the same request should be tried again later. */
  private async deliverNext(): Promise<void> {
    // It is read anew, since another tab may have sent it while this one waited for its turn.
    const delivery = this.nextDelivery();
    if (!delivery) return;
    const { kind, write, entries } = delivery;
    let reply: unknown;
    const signal = AbortSignal.timeout(this.timeoutMs);
    try {
      reply = await kind.send(write, signal);
    } catch (error) {
      if (signal.aborted) this.timeoutMs = Math.min(2 * this.timeoutMs, LONGEST_TIMEOUT_MS);
      if (!this.isRefusal(error)) throw error;
      if (entries.length > 1) this.suspects = new Set(entries.map(({ key }) => key));
      else for (const entry of entries) this.setAside(entry, (error as Error).message);
      return;
    }
    this.crashes = 0;
    this.timeoutMs = FIRST_TIMEOUT_MS;
    const keys = [];
    for (const entry of entries) {
      this.supersede(kind, entry.write, entry.key);
      const declined = kind.declined?.(entry.write, reply);
      if (declined) this.setAside({ ...entry, write: declined.write }, declined.reason);
      else keys.push(entry.key);
    }
    const receipt = { keys, kind: kind.name, write, reply };
    this.tabs.announce(receipt);
    this.receive(receipt);
  }

  private isRefusal(error: unknown): boolean {
    const status = error instanceof ApiError ? error.status : 500;
    this.crashes = status === 500 ? this.crashes + 1 : 0;
    return REFUSALS.includes(status) || this.crashes >= MAX_CRASHES;
  }

  private setAside(entry: Entry, refusal: string): void {
    this.crashes = 0;
    this.entries.update({ ...entry, refusal, refusedAtMs: entry.refusedAtMs ?? Date.now() });
  }
}

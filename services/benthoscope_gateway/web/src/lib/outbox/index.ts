/** The outbox of the user and the project that this tab is signed in to. */

import { useStore } from "zustand";
import { storageKey } from "../api/session";
import { counted } from "../ui/format";
import { Entries, type Entry } from "./entries";
import type { WriteKind } from "./kinds";
import { withLock } from "./lock";
import { Outbox } from "./outbox";

export { latestWins } from "./kinds";

const kinds = new Map<string, WriteKind>();
let opened: Outbox | undefined;

/** Registers a kind of write. Call it at the top level of a module, so that old entries find it. */
export function defineWrite<Write, Reply>(kind: WriteKind<Write, Reply>): WriteKind<Write, Reply> {
  kinds.set(kind.name, kind);
  return kind;
}

/** Returns the outbox. The first call, after signing in, starts sending what was left unsent. */
export function outbox(): Outbox {
  if (opened) return opened;
  const prefix = storageKey("outbox/");
  const channel = new BroadcastChannel(prefix);
  const own = new Outbox(new Entries(localStorage, prefix), kinds, {
    exclusively: (job) => withLock(storageKey("outbox-lock"), job),
    announce: (receipt) => channel.postMessage(receipt),
  });
  opened = own;
  channel.onmessage = ({ data }) => own.receive(data);
  addEventListener("storage", ({ key }) => {
    if (key === null || key.startsWith(prefix)) void own.send();
  });
  void own.send();
  return own;
}

/** Resolves once nothing waits to be sent. Await it before reading what depends on the writes. */
export const saved = () => outbox().saved();

export const useOutbox = () => useStore(outbox().state);

/** Returns the unsent writes of one kind, the oldest first, so that a view can show them at once. */
export function useWaiting<Write, Reply>(kind: WriteKind<Write, Reply>): Write[] {
  const own = useOutbox().waiting.filter((entry) => entry.kind === kind.name);
  return own.map(({ write }) => write as Write);
}

/** Returns a text such as "60 verdicts and 1 length". An `adjective` goes before each noun. */
export function describeEntries(entries: Entry[], adjective?: string): string {
  const counts = new Map<string, number>();
  for (const entry of entries) {
    const kind = kinds.get(entry.kind);
    const noun = [adjective, kind?.noun ?? "change"].filter(Boolean).join(" ");
    counts.set(noun, (counts.get(noun) ?? 0) + (kind?.count?.(entry.write) ?? 1));
  }
  return new Intl.ListFormat("en-GB").format([...counts].map(([noun, n]) => counted(n, noun)));
}

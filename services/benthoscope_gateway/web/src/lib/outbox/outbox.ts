/**
 * Verdicts wait in local storage until the server has confirmed them, so they outlive a closed tab.
 * They go out in order, and their keys make it harmless if two tabs send the same batch.
 */

import { nanoid } from "nanoid";
import { create } from "zustand";
import { ApiError, api, body, type Schemas } from "../api/client";
import { COUNTS, queryClient } from "../api/queries";
import { storageKey } from "../api/session";

type Entry = { batch: Schemas["VerdictBatch"]; refusal?: string };
type Stored = [key: string, entry: Entry];

const MAX_BATCH = 1000;
// Sending these again cannot help.
const REFUSALS = [403, 404, 409, 413, 422];
const MAX_CRASHES = 5;
const RETRY_MS = 1000;
const TIMEOUT_MS = 30_000;
// The counts wait a moment, so that the next page is fetched first.
const RECOUNT_MS = 400;
const STAMP_DIGITS = 16;

export const useOutbox = create(() => ({
  unsaved: 0,
  /** Why sending does not work just now. */
  trouble: "",
  refused: 0,
  refusal: "",
}));

const prefix = () => storageKey("outbox/");

function entries(): Stored[] {
  return Object.entries(localStorage)
    .filter(([key]) => key.startsWith(prefix()))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => [key, JSON.parse(value)]);
}

function publish(): void {
  const state = { unsaved: 0, refused: 0, refusal: "" };
  for (const [, { batch, refusal }] of entries()) {
    state[refusal ? "refused" : "unsaved"] += batch.verdicts.length;
    state.refusal ||= refusal ?? "";
  }
  useOutbox.setState(state);
}

export function post(batch: Schemas["VerdictBatch"]): void {
  // After those that wait, even if the clock has been put back.
  const last = entries().at(-1)?.[0].slice(prefix().length).slice(0, STAMP_DIGITS);
  const stamp = String(Math.max(Date.now(), Number(last ?? 0) + 1)).padStart(STAMP_DIGITS, "0");
  localStorage.setItem(`${prefix()}${stamp}-${nanoid(6)}`, JSON.stringify({ batch }));
  void send();
}

type Listener = (reply: Schemas["StoredVerdicts"], sent: Schemas["NewVerdict"][]) => void;
const listeners: Listener[] = [];

/** `listener` gets the server's reply to each batch, before that batch counts as saved. */
export function onStored(listener: Listener): void {
  listeners.push(listener);
}

export function waitingRegions(): Set<number> {
  const waiting = entries().flatMap(([, { batch, refusal }]) => (refusal ? [] : batch.verdicts));
  return new Set(waiting.flatMap(({ region_id }) => region_id ?? []));
}

let sending = false;
let crashes = 0;
let recountDue = false;

function recountSoon(): void {
  if (recountDue) return;
  recountDue = true;
  setTimeout(() => {
    recountDue = false;
    void queryClient.invalidateQueries({ queryKey: [COUNTS] });
  }, RECOUNT_MS);
}

async function send(): Promise<void> {
  publish();
  if (sending) return;
  sending = true;
  for (let next = nextDelivery(); next.length; next = nextDelivery()) {
    await deliver(next);
    publish();
    recountSoon();
  }
  useOutbox.setState({ trouble: "" });
  sending = false;
}

/** The oldest entries that can go as one batch, so that a quick hand never outruns the server. */
function nextDelivery(): Stored[] {
  const waiting = entries().filter(([, entry]) => !entry.refusal);
  let count = 0;
  const end = waiting.findIndex(([, { batch }]) => {
    count += batch.verdicts.length;
    return count > MAX_BATCH || batch.job_id !== waiting[0]?.[1].batch.job_id;
  });
  return end < 0 ? waiting : waiting.slice(0, end);
}

/** Returns whether all of them are dealt with. */
async function deliver(stored: Stored[]): Promise<boolean> {
  const batches = stored.map(([, { batch }]) => batch);
  const batch = { ...batches[0], verdicts: batches.flatMap(({ verdicts }) => verdicts) };
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const reply = await body(api.POST("/api/v1/verdicts", { body: batch, signal }));
    for (const [key] of stored) localStorage.removeItem(key);
    for (const listener of listeners) listener(reply, batch.verdicts);
    crashes = 0;
    useOutbox.setState({ trouble: "" });
  } catch (error) {
    const { message } = error as Error;
    const status = error instanceof ApiError ? error.status : 0;
    crashes = status === 500 ? crashes + 1 : 0;
    if (!REFUSALS.includes(status) && crashes < MAX_CRASHES) {
      useOutbox.setState({ trouble: message });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      return false;
    }
    // Only the entry that is at fault is set aside, and it must not hold up the others.
    for (const one of stored) {
      if (stored.length === 1)
        localStorage.setItem(one[0], JSON.stringify({ batch, refusal: message }));
      else if (!(await deliver([one]))) return false;
    }
  }
  return true;
}

export function settleRefused(choice: "retry" | "discard"): void {
  for (const [key, { batch }] of entries().filter(([, entry]) => entry.refusal)) {
    if (choice === "retry") localStorage.setItem(key, JSON.stringify({ batch }));
    else localStorage.removeItem(key);
  }
  // What was discarded still looks answered until the regions are read anew.
  choice === "retry" ? void send() : location.reload();
}

/** Resolves once nothing waits. Whatever depends on the verdicts is read after this. */
export function saved(): Promise<void> {
  return new Promise((resolve) => {
    if (!useOutbox.getState().unsaved) return resolve();
    const stop = useOutbox.subscribe(({ unsaved }) => {
      if (unsaved) return;
      stop();
      resolve();
    });
  });
}

export function openOutbox(): void {
  addEventListener("storage", () => void send());
  void send();
}

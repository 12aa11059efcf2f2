import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError } from "../api/errors";
import { Entries } from "./entries";
import type { WriteKind } from "./kinds";
import { withLease } from "./lock";
import { Outbox } from "./outbox";

/** Like the browser's storage, it has its items as its own properties. */
class MemoryStorage {
  [key: string]: unknown;
  getItem(key: string) {
    return this[key] ?? null;
  }
  setItem(key: string, text: string) {
    this[key] = text;
  }
  removeItem(key: string) {
    delete this[key];
  }
}

let storage: Storage;
let requests: string[][];
/** Plays the server. It throws to fail a request, and returns the items that it declines. */
let serve: (items: string[]) => Promise<string[]> | string[];
let tabs: Outbox[];

const refuse = (status: number) => () => {
  throw new ApiError(`Status ${status}`, status);
};
const accept = () => [];
const pass = (ms = 200) => vi.advanceTimersByTimeAsync(ms);
const subjectOf = (item: string) => item.split("=")[0];
const writesOf = (tab: Outbox, list: "waiting" | "refused") =>
  tab.state.getState()[list].map(({ write }) => write);

/** A write is a list of items such as "a=1", which gives the subject "a" a value. */
const NOTES: WriteKind<string[], string[]> = {
  name: "notes",
  noun: "note",
  count: (items) => items.length,
  async send(items) {
    const declined = await serve(items);
    requests.push(items);
    return declined;
  },
  merge: (first, second) => [...first, ...second],
  declined(items, declined) {
    const write = items.filter((item) => declined.includes(item));
    return write.length ? { write, reason: "Too late" } : undefined;
  },
  remainder(refused, newer) {
    const left = refused.filter((item) => !newer.map(subjectOf).includes(subjectOf(item)));
    return left.length ? left : undefined;
  },
};
const MARKS = { ...NOTES, name: "marks" };

function openTab(prefix = "ann/", more: WriteKind[] = []): Outbox {
  const kinds = new Map([NOTES, MARKS, ...more].map((kind) => [kind.name, kind as WriteKind]));
  const tab: Outbox = new Outbox(new Entries(storage, prefix), kinds, {
    exclusively: (job) => withLease(storage, `lock ${prefix}`, job),
    announce(receipt) {
      for (const other of tabs) if (other !== tab) other.receive(receipt);
    },
  });
  tabs.push(tab);
  void tab.send();
  return tab;
}

function closeAllTabs() {
  vi.clearAllTimers();
  tabs = [];
}

beforeEach(() => {
  vi.useFakeTimers();
  storage = new MemoryStorage() as unknown as Storage;
  requests = [];
  serve = accept;
  tabs = [];
});
afterEach(closeAllTabs);

test("writes of all kinds keep their order, and only neighbours are merged", async () => {
  const tab = openTab();
  serve = refuse(0);
  tab.post(NOTES, ["a=1"]);
  tab.post(NOTES, ["b=1"]);
  tab.post(MARKS, ["m=1"]);
  tab.post(NOTES, ["a=2"]);
  await pass(3000);
  expect(tab.state.getState().trouble).toBe("Status 0");
  serve = accept;
  await pass(2000);
  expect(requests).toEqual([["a=1", "b=1"], ["m=1"], ["a=2"]]);
  expect(tab.state.getState()).toEqual({ waiting: [], refused: [], trouble: "" });
});

test("the order holds when the clock is put back", async () => {
  const tab = openTab();
  tab.post(NOTES, ["a=1"]);
  vi.setSystemTime(Date.now() - 3_600_000);
  tab.post(NOTES, ["a=2"]);
  await pass();
  expect(requests.flat()).toEqual(["a=1", "a=2"]);
});

test("a closed tab's writes are sent by the same user's next tab, and by no other", async () => {
  serve = () => new Promise(() => {});
  openTab().post(NOTES, ["a=1"]);
  await pass();
  closeAllTabs();
  serve = accept;
  openTab("bob/");
  await pass(10_000);
  expect(requests).toEqual([]);
  openTab();
  await pass();
  expect(requests).toEqual([["a=1"]]);
});

test("a second tab neither repeats nor overtakes a slow request", async () => {
  const onStored = vi.fn();
  const [first, second] = [openTab(), openTab("ann/", [{ ...NOTES, onStored }])];
  serve = () => new Promise((resolve) => setTimeout(resolve, 9000, []));
  first.post(NOTES, ["a=1"]);
  await pass();
  serve = accept;
  second.post(NOTES, ["a=2"]);
  await pass(10_000);
  expect(requests).toEqual([["a=1"], ["a=2"]]);
  expect(onStored.mock.calls.map(([write]) => write)).toEqual(requests);
});

test("a server that takes longer than the first timeout is heard in the end", async () => {
  vi.spyOn(AbortSignal, "timeout").mockImplementation((ms) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), ms);
    return controller.signal;
  });
  const send: typeof NOTES.send = (_, signal) =>
    new Promise((resolve, reject) => {
      setTimeout(resolve, 45_000, []);
      signal.addEventListener("abort", () => reject(new ApiError("No answer", 0)));
    });
  const tab = openTab("ann/", [{ ...NOTES, send }]);
  tab.post(NOTES, ["a=1"]);
  await pass(80_000);
  expect(writesOf(tab, "waiting")).toEqual([]);
  expect(writesOf(tab, "refused")).toEqual([]);
});

test("only the write at fault is set aside, and it outlives the tab", async () => {
  const tab = openTab();
  serve = (items) => (items.includes("b=1") ? refuse(422)() : []);
  for (const item of ["a=1", "b=1", "c=1"]) tab.post(NOTES, [item]);
  await pass();
  expect(requests).toEqual([["a=1"], ["c=1"]]);
  closeAllTabs();
  expect(openTab().state.getState().refused).toMatchObject([
    { write: ["b=1"], refusal: "Status 422" },
  ]);
});

test("sending again does not replay a write over a newer one", async () => {
  const tab = openTab();
  serve = refuse(403);
  tab.post(NOTES, ["a=1", "b=1"]);
  await pass();
  serve = accept;
  tab.post(MARKS, ["b=2"]);
  tab.post(NOTES, ["a=2"]);
  await pass();
  await Promise.all([tab.resendRefused(), pass()]);
  expect(requests).toEqual([["b=2"], ["a=2"], ["b=1"]]);
});

test("an older write that is sent again does not replace a newer refused one", async () => {
  const tab = openTab();
  serve = refuse(403);
  tab.post(NOTES, ["a=1"]);
  tab.post(NOTES, ["a=2"]);
  await pass();
  serve = (items) => (items.includes("a=2") ? refuse(422)() : []);
  await Promise.all([tab.resendRefused(), pass()]);
  expect(requests).toEqual([["a=1"]]);
  expect(writesOf(tab, "refused")).toEqual([["a=2"]]);
});

test("what the server's recheck finds outdated is left out, and that is reported", async () => {
  const tab = openTab("ann/", [{ ...NOTES, recheck: async (items: string[]) => items.slice(1) }]);
  serve = refuse(409);
  tab.post(NOTES, ["a=1", "b=1"]);
  await pass();
  serve = accept;
  const [leftSomeOut] = await Promise.all([tab.resendRefused(), pass()]);
  expect(leftSomeOut).toBe(true);
  expect(requests).toEqual([["b=1"]]);
});

test("the part that a reply declines is kept until it is discarded", async () => {
  const tab = openTab();
  serve = () => ["b=1"];
  tab.post(NOTES, ["a=1", "b=1"]);
  await pass();
  expect(tab.state.getState().refused).toMatchObject([{ write: ["b=1"], refusal: "Too late" }]);
  tab.discardRefused();
  expect(Object.keys(storage)).toEqual([]);
});

test.each([
  [500, "refused"],
  [503, "waiting"],
  [401, "waiting"],
] as const)("after a minute of status %i a write is %s", async (status, list) => {
  const tab = openTab();
  serve = refuse(status);
  tab.post(NOTES, ["a=1"]);
  await pass(60_000);
  expect(writesOf(tab, list)).toEqual([["a=1"]]);
});

test("a held write can be withdrawn, released, or left to a later tab", async () => {
  const tab = openTab();
  expect(tab.withdraw(tab.post(NOTES, ["a=1"], 3000))).toBe(true);
  const key = tab.post(NOTES, ["b=1"], 3000);
  tab.release(key);
  expect(tab.withdraw(key)).toBe(false);
  tab.post(NOTES, ["c=1"], 3000);
  await pass();
  expect(requests).toEqual([["b=1"]]);
  closeAllTabs();
  openTab();
  await pass(4000);
  expect(requests).toEqual([["b=1"], ["c=1"]]);
});

test("saved() waits for the server", async () => {
  const [tab, onSaved] = [openTab(), vi.fn()];
  serve = refuse(0);
  tab.post(NOTES, ["a=1"]);
  void tab.saved().then(onSaved);
  await pass(5000);
  expect(onSaved).not.toHaveBeenCalled();
  serve = accept;
  await pass(2000);
  expect(onSaved).toHaveBeenCalled();
});

test("version 0.4.0's verdicts go out, and its refused ones stay refused", async () => {
  const send = vi.fn();
  const batch = { job_id: 3, verdicts: [{ key: "k", region_id: 7, decision: "accept" }] };
  storage.setItem("ann/0000000000000001-abcdef", JSON.stringify({ batch, refusal: "No" }));
  storage.setItem("ann/0000000000000002-abcdef", JSON.stringify({ batch }));
  const tab = openTab("ann/", [
    { name: "verdicts", noun: "verdict", send, remainder: (old) => old },
  ]);
  await pass();
  expect(send.mock.calls.map(([write]) => write)).toEqual([{ batch }]);
  expect(tab.state.getState().refused).toMatchObject([{ write: { batch }, refusal: "No" }]);
});

test("damaged and unknown entries are shown, and block nothing", async () => {
  storage.setItem("ann/0000000000000001-abcdef", "{");
  storage.setItem("ann/0000000000000002-abcdef", JSON.stringify({ kind: "other", write: 1 }));
  const tab = openTab();
  tab.post(NOTES, ["a=1"]);
  await pass();
  expect(requests).toEqual([["a=1"]]);
  expect(writesOf(tab, "refused")).toEqual(["{", 1]);
});

test("posting throws if the storage is full, so that the write is not shown as made", () => {
  const tab = openTab();
  const full = vi.spyOn(MemoryStorage.prototype, "setItem").mockImplementation(() => {
    throw new Error("Quota exceeded");
  });
  expect(() => tab.post(NOTES, ["a=1"])).toThrow("Quota exceeded");
  full.mockRestore();
});

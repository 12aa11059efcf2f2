import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { sparingly } from "./sparingly";

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

/** Asks once a second for ten seconds, and returns when each reading began. */
async function startsWhenReadingTakes(ms: number): Promise<number[]> {
  const starts: number[] = [];
  const ask = sparingly(() => {
    starts.push(Date.now());
    return new Promise((done) => setTimeout(done, ms));
  }, 400);
  for (let second = 0; second < 10; second++) {
    ask();
    await vi.advanceTimersByTimeAsync(1000);
  }
  await vi.runAllTimersAsync();
  return starts;
}

test("a quick server is asked after every change", async () => {
  const each = Array.from({ length: 10 }, (_, second) => 1000 * second + 400);
  expect(await startsWhenReadingTakes(50)).toEqual(each);
});

test("a slow server gets a rest, and the last change is still read", async () => {
  expect(await startsWhenReadingTakes(1500)).toEqual([400, 7900, 15_400]);
});

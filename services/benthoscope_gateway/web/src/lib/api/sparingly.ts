/** Repeats a reading after changes, less often the longer the server takes over it. */

// The reading is under way for at most a fifth of the time, unless the server is very slow.
const REST_TIMES = 4;
const LONGEST_REST_MS = 20_000;

/** Returns a function that asks for `read`. It begins after `delayMs`, and never beside itself. */
export function sparingly(read: () => Promise<unknown>, delayMs: number): () => void {
  let isWanted = false;
  let isBusy = false;
  let restsUntil = 0;

  async function readWhileWanted(): Promise<void> {
    isBusy = true;
    try {
      while (isWanted) {
        await new Promise((wake) => setTimeout(wake, Math.max(delayMs, restsUntil - Date.now())));
        isWanted = false;
        const start = Date.now();
        await read();
        restsUntil = Date.now() + Math.min(REST_TIMES * (Date.now() - start), LONGEST_REST_MS);
      }
    } finally {
      isBusy = false;
    }
  }

  return () => {
    isWanted = true;
    if (!isBusy) void readWhileWanted();
  };
}

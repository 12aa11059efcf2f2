/** Lets one tab at a time send, so that a slow request cannot overtake another tab's newer one. */

import { nanoid } from "nanoid";

const LEASE_MS = 4000;
const RENEW_MS = 1000;
// A change to local storage takes a moment to reach the other tabs.
const SETTLE_MS = 20;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export async function withLock<T>(name: string, job: () => Promise<T>): Promise<T> {
  // Browsers offer locks only over HTTPS and on localhost, and a ship's network often has neither.
  return navigator.locks ? navigator.locks.request(name, job) : withLease(localStorage, name, job);
}

/** Runs `job` under a lease in the storage, which expires soon if its tab is closed. */
export async function withLease<T>(
  storage: Storage,
  name: string,
  job: () => Promise<T>,
): Promise<T> {
  const owner = nanoid();
  const renew = () => storage.setItem(name, `${owner} ${Date.now()}`);
  function holder(): string | undefined {
    const [id, renewedAt] = storage.getItem(name)?.split(" ") ?? [];
    return Math.abs(Date.now() - Number(renewedAt)) < LEASE_MS ? id : undefined;
  }
  while (holder() !== owner) {
    if (!holder()) renew();
    await pause(SETTLE_MS);
  }
  const timer = setInterval(renew, RENEW_MS);
  try {
    return await job();
  } finally {
    clearInterval(timer);
    if (holder() === owner) storage.removeItem(name);
  }
}

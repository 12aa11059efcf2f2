/**
 * Remembers the files that have not reached the server, so that a volume does not look complete after
 * a reload. They are kept in IndexedDB, since a long list would fill the outbox's local storage.
 */

import { queryOptions } from "@tanstack/react-query";
import { storageKey } from "../../lib/api/session";

export type UnfinishedUpload = { volumeId: number; filename: string; reason: string };

const STORE = "files";
let database: Promise<IDBDatabase> | undefined;

function open(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(storageKey("uploads"));
    request.onupgradeneeded = () =>
      request.result.createObjectStore(STORE, { keyPath: ["volumeId", "filename"] });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Runs `work` in a transaction, and returns its result once that is committed. */
async function withFiles<T>(
  mode: IDBTransactionMode,
  work: (files: IDBObjectStore) => T,
): Promise<T> {
  database ??= open();
  const transaction = (await database).transaction(STORE, mode);
  const result = work(transaction.objectStore(STORE));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(result);
    transaction.onabort = () => reject(transaction.error);
  });
}

// An array sorts after every string, so this range holds all of a volume's file names.
const inVolume = (volumeId: number) => IDBKeyRange.bound([volumeId], [volumeId, []]);

export async function rememberUploads(uploads: UnfinishedUpload[]): Promise<void> {
  await withFiles("readwrite", (files) => uploads.map((upload) => files.put(upload)));
}

/** Forgets one file, or else all files of the volume. */
export async function forgetUploads(volumeId: number, filename?: string): Promise<void> {
  const keys = filename === undefined ? inVolume(volumeId) : [volumeId, filename];
  await withFiles("readwrite", (files) => files.delete(keys));
}

export const unfinishedUploadsQuery = (volumeId: number) =>
  queryOptions({
    queryKey: ["volumes", volumeId, "unfinished uploads"],
    async queryFn(): Promise<UnfinishedUpload[]> {
      return (await withFiles("readonly", (files) => files.getAll(inVolume(volumeId)))).result;
    },
  });

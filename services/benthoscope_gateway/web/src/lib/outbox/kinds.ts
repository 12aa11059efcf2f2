/** What a feature tells the outbox about one kind of write, such as verdicts or audit marks. */

/**
 * A write is plain JSON, since it waits in the browser's storage. The outbox repeats a write whose
 * reply was lost, so the server must treat a repetition as harmless.
 */
export type WriteKind<Write = unknown, Reply = unknown> = {
  /** The name under which writes are stored. It must not change between releases. */
  name: string;
  /** What the user calls one of them, as in "3 verdicts unsaved". */
  noun: string;
  /** Returns how many of `noun` the write holds. The default is one. */
  count?(write: Write): number;
  send(write: Write, signal: AbortSignal): Promise<Reply>;
  /** Joins two consecutive writes into one request, or returns undefined if they cannot be. */
  merge?(first: Write, second: Write): Write | undefined;
  /** Returns the part of a write that a successful reply reports as not stored. */
  declined?(write: Write, reply: Reply): { write: Write; reason: string } | undefined;
  /**
   * Returns what is left of a refused write once a newer one has been stored, or undefined if the
   * newer one replaces all of it. This keeps "Send again" from undoing later work.
   */
  remainder(refused: Write, newer: Write): Write | undefined;
  /** Asks the server what is left of a refused write, given the work done in other browsers. */
  recheck?(refused: Write, refusedAtMs: number): Promise<Write | undefined>;
  /** Updates what the page shows. It runs in every open tab, before the write counts as saved. */
  onStored?(write: Write, reply: Reply): void;
};

/** Returns a `remainder` for writes that each replace the whole value of one subject. */
export function latestWins<Write>(subjectOf: (write: Write) => unknown) {
  return (refused: Write, newer: Write) =>
    subjectOf(refused) === subjectOf(newer) ? undefined : refused;
}

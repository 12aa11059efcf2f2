/** The errors of the REST API. */

import type { Schemas } from "./client";

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if the server did not answer. */
    readonly status: number,
    /** How many annotations would leave the exports, if that is why it was refused. */
    readonly loss = 0,
    /** What must be answered, if a file was refused because it can mean two things. */
    readonly question?: Schemas["Question"],
    /** The server's name for this kind of failure. */
    readonly code?: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Returns whether the same request may well succeed later. */
export function isTransient(error: unknown): boolean {
  return hasStatus(error, 0, 502, 503, 504);
}

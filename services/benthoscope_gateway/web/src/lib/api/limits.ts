/** The server's limits on one request. */

export const MAX_BATCH = 1000;

/** Items that a reviewer has, and that the next page must leave out. */
export const MAX_HOLDING = 2000;

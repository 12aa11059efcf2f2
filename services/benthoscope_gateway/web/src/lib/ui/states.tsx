/** What stands in for content that is loading, missing or broken. */

import type { ReactNode } from "react";

export function Placeholder({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="placeholder">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

type Query = { error: Error | null; failureReason: Error | null; refetch: () => unknown };

/** For a query that has no data yet. */
export function Pending({ query, what }: { query: Query; what: string }) {
  if (query.error) {
    return (
      <Placeholder title={`Could not load ${what}`}>
        <p role="alert">{query.error.message}</p>
        <button type="button" onClick={() => query.refetch()}>
          Try again
        </button>
      </Placeholder>
    );
  }
  return (
    <div className="placeholder loading" aria-busy>
      <span className="spinner" />
      <p>
        {query.failureReason ? `${query.failureReason.message}. Trying again…` : `Loading ${what}…`}
      </p>
    </div>
  );
}

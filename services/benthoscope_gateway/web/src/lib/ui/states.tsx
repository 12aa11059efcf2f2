/** What stands in for content that is loading, missing or broken. */

import type { ReactNode } from "react";
import styles from "./states.module.css";
import { cx } from "./styles";

export function Placeholder({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className={styles.placeholder} data-part="placeholder">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

type Query = { error: Error | null; failureReason: Error | null; refetch: () => unknown };

/** Shows a spinner or an error for a query that has no data yet. */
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
    <div className={cx(styles.placeholder, styles.loading)} data-part="placeholder" aria-busy>
      <span className={styles.spinner} />
      <p>
        {query.failureReason ? `${query.failureReason.message}. Trying again…` : `Loading ${what}…`}
      </p>
    </div>
  );
}

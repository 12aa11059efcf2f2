/** Marks wait here until the server has them. They outlive the view, but not the tab. */

import { create } from "zustand";
import { api, body, hasStatus, isPassing } from "../../../lib/api/client";
import { queryClient } from "../../../lib/api/queries";
import { notify } from "../../../lib/ui/notices";
import { type Mark, sampleQuery, type Unit } from "./queries";

export type Draft = {
  auditId: number;
  unitId: number;
  marks: Mark[];
  is_done: boolean;
  revision: number;
};

const RETRY_MS = 1000;
const TIMEOUT_MS = 30_000;

/** At most one draft for each unit. `trouble` is why sending does not work just now. */
export const useDrafts = create(() => ({ drafts: [] as Draft[], trouble: "" }));

const waiting = () => useDrafts.getState().drafts;
let sending: Promise<void> | undefined;

export const marksSaved = async () => sending;

addEventListener("beforeunload", (event) => {
  if (waiting().length) event.preventDefault();
});

export function saveMarks(auditId: number, unit: Unit, marks: Mark[], isDone = false): void {
  const earlier = waiting().find(({ unitId }) => unitId === unit.id);
  const { revision, is_done } = earlier ?? unit;
  const draft = { auditId, unitId: unit.id, marks, is_done: isDone || is_done, revision };
  useDrafts.setState({ drafts: [...waiting().filter((each) => each !== earlier), draft] });
  sending ??= sendAll();
}

async function sendAll(): Promise<void> {
  for (let [draft] = waiting(); draft; [draft] = waiting()) await send(draft);
  sending = undefined;
}

async function send(draft: Draft): Promise<void> {
  const { queryKey } = sampleQuery(draft.auditId);
  try {
    const stored = await deliver(draft);
    queryClient.setQueryData(
      queryKey,
      (old) => old && { ...old, units: old.units.map((u) => (u.id === stored.id ? stored : u)) },
    );
    // A reading that is under way may be from before this change.
    if (queryClient.isFetching({ queryKey })) {
      await queryClient.cancelQueries({ queryKey });
      await queryClient.refetchQueries({ queryKey });
    }
    const drafts = waiting()
      .filter((each) => each !== draft)
      .map((each) => (each.unitId === stored.id ? { ...each, revision: stored.revision } : each));
    useDrafts.setState({ drafts, trouble: "" });
  } catch (error) {
    await queryClient.invalidateQueries({ queryKey });
    if (!hasStatus(error, 409)) {
      notify(`Your last change was not saved: ${(error as Error).message}`);
    } else if (queryClient.getQueryData(queryKey)?.audit.replaced_by_id === null) {
      notify("Someone has changed these marks meanwhile. You now see theirs");
    } else {
      notify("Your last change was not saved, since a newer audit has been started");
    }
    const drafts = waiting().filter(({ unitId }) => unitId !== draft.unitId);
    useDrafts.setState({ drafts, trouble: "" });
  }
}

/** It repeats this very draft: after a lost reply, a later one would look like a conflict. */
async function deliver({ auditId, unitId, ...marking }: Draft): Promise<Unit> {
  for (;;) {
    try {
      return await body(
        api.PUT("/api/v1/audits/{audit_id}/units/{unit_id}", {
          params: { path: { audit_id: auditId, unit_id: unitId } },
          body: marking,
          signal: AbortSignal.timeout(TIMEOUT_MS),
        }),
      );
    } catch (error) {
      if (!isPassing(error) && !hasStatus(error, 401)) throw error;
      useDrafts.setState({ trouble: (error as Error).message });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

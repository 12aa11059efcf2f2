/** Sends audit marks through the outbox. */

import { nanoid } from "nanoid";
import { api, body, everyItem } from "../../../lib/api/client";
import { hasStatus } from "../../../lib/api/errors";
import { queryClient, readAnew } from "../../../lib/api/queries";
import { defineWrite, outbox } from "../../../lib/outbox";
import { defineUndo, isOvertaken } from "../../../lib/undo";
import { applyChange, type MarkChange, summaryOf, withoutReplaced } from "./markChanges";
import { inAudit, type Mark, sampleQuery, type Unit } from "./queries";

export type MarkWrite = MarkChange & {
  auditId: number;
  unitId: number;
  is_done: boolean;
  /** The server applies a change once, so a repetition cannot undo a colleague's later edit. */
  change_key: string;
  /** Of an undo: the change that it takes back. It gives way if those marks have changed again. */
  undoes?: MarkChange;
};

/** Returns the unit as it is, if a colleague has changed the marks that this undo concerns. */
async function ifOvertaken({ auditId, unitId, put, remove }: MarkWrite, undoes: MarkChange) {
  const units = await everyItem((query) =>
    api.GET("/api/v1/audits/{audit_id}/units", { params: { ...inAudit(auditId), query } }),
  );
  const unit = units.find(({ id }) => id === unitId);
  const marks = (unit?.marks ?? []) as Mark[];
  const now = summaryOf(marks);
  const left = summaryOf(applyChange(marks, undoes));
  const wants = summaryOf(applyChange(marks, { put, remove }));
  return unit && isOvertaken("that mark", { now, left, wants }) ? unit : undefined;
}

export const MARKS = defineWrite<MarkWrite, Unit>({
  name: "audit marks",
  noun: "audit mark",
  async send(write, signal) {
    const { auditId, unitId, undoes, ...change } = write;
    const spared = undoes && (await ifOvertaken(write, undoes));
    if (spared) return spared;
    const params = { path: { audit_id: auditId, unit_id: unitId } };
    try {
      return await body(
        api.PATCH("/api/v1/audits/{audit_id}/units/{unit_id}", { params, body: change, signal }),
      );
    } catch (error) {
      // A newer audit may have replaced this one, or the image may have left the sample.
      if (hasStatus(error, 404, 409)) void readAnew(sampleQuery(auditId).queryKey);
      throw error;
    }
  },
  remainder(refused, newer) {
    if (refused.unitId !== newer.unitId) return refused;
    const { put, remove } = withoutReplaced(refused, newer);
    const is_done = refused.is_done && !newer.is_done;
    return put.length || remove.length || is_done
      ? { ...refused, put, remove, is_done }
      : undefined;
  },
  onStored({ auditId }, stored) {
    const { queryKey } = sampleQuery(auditId);
    queryClient.setQueryData(
      queryKey,
      (old) =>
        old && { ...old, units: old.units.map((unit) => (unit.id === stored.id ? stored : unit)) },
    );
    if (queryClient.isFetching({ queryKey })) void readAnew(queryKey);
  },
});

export const MARK_STEPS = defineUndo<Omit<MarkWrite, "is_done" | "change_key">>({
  name: "audit marks",
  revert: (write) => void outbox().post(MARKS, { ...write, is_done: false, change_key: nanoid() }),
});

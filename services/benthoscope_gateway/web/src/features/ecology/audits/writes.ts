/** Sends audit marks through the outbox. */

import { nanoid } from "nanoid";
import { api, body } from "../../../lib/api/client";
import { hasStatus } from "../../../lib/api/errors";
import { queryClient, readAnew } from "../../../lib/api/queries";
import { defineWrite, outbox } from "../../../lib/outbox";
import { defineUndo, orOvertaken, sayOvertaken } from "../../../lib/undo";
import { type MarkChange, withoutReplaced } from "./markChanges";
import { sampleQuery, type Unit } from "./queries";

export type MarkWrite = MarkChange & {
  auditId: number;
  unitId: number;
  is_done: boolean;
  /** The server applies a change once, so a repetition cannot undo a colleague's later edit. */
  change_key: string;
  /** Of an undo: the change that it takes back. It gives way if those marks have changed again. */
  undoes?: MarkChange;
};

export const MARKS = defineWrite<MarkWrite, Unit | "overtaken">({
  name: "audit marks",
  noun: "audit mark",
  async send(write, signal) {
    const { auditId, unitId, undoes, ...change } = write;
    const params = { path: { audit_id: auditId, unit_id: unitId } };
    try {
      const options = { params, body: { ...change, expected: undoes?.put }, signal };
      return await orOvertaken(
        body(api.PATCH("/api/v1/audits/{audit_id}/units/{unit_id}", options)),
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
    if (stored === "overtaken") {
      sayOvertaken("that mark");
      return void readAnew(queryKey);
    }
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

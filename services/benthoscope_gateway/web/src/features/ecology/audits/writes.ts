/** Sends audit marks through the outbox. */

import { api, body } from "../../../lib/api/client";
import { hasStatus } from "../../../lib/api/errors";
import { queryClient, readAnew } from "../../../lib/api/queries";
import { defineWrite } from "../../../lib/outbox";
import { type MarkChange, withoutReplaced } from "./markChanges";
import { sampleQuery, type Unit } from "./queries";

export type MarkWrite = MarkChange & {
  auditId: number;
  unitId: number;
  is_done: boolean;
  /** The server applies a change once, so a repetition cannot undo a colleague's later edit. */
  change_key: string;
};

export const MARKS = defineWrite<MarkWrite, Unit>({
  name: "audit marks",
  noun: "audit mark",
  async send({ auditId, unitId, ...change }, signal) {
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

/** Sends triage answers through the outbox. */

import { api, body, type Schemas } from "../../../lib/api/client";
import { defineWrite } from "../../../lib/outbox";
import { inTriage } from "../queries";

export type AnswerWrite = {
  triageId: number;
  manner: Schemas["Manner"];
  answers: Schemas["NewAnswer"][];
};
type Listener = (write: AnswerWrite, receipts: Schemas["Receipt"][]) => void;

/** Each is told of the server's receipts, whichever tab has sent the answers. */
export const receiptListeners = new Set<Listener>();

/** Posts answers, even from a closing tab. The server stores a repeated answer only once. */
export const sendAnswers = ({ triageId, manner, answers }: AnswerWrite, signal?: AbortSignal) =>
  body(
    api.POST("/api/v1/triages/{triage_id}/answers", {
      params: inTriage(triageId),
      body: { manner, answers, keep_late: true },
      keepalive: true,
      signal,
    }),
  );

export const ANSWERS = defineWrite<AnswerWrite, Schemas["Receipts"]>({
  name: "triage answers",
  noun: "triage answer",
  count: ({ answers }) => answers.length,
  send: sendAnswers,
  declined(write, { items }) {
    const late = items.filter(({ outcome }) => outcome === "late");
    const answers = write.answers.filter((each) =>
      late.some(({ item_id }) => item_id === each.item_id),
    );
    return late[0] && { write: { ...write, answers }, reason: late[0].message };
  },
  remainder(refused, newer) {
    if (refused.manner !== newer.manner) return refused;
    const answered = new Set(newer.answers.map(({ item_id }) => item_id));
    const answers = refused.answers.filter(({ item_id }) => !answered.has(item_id));
    return answers.length ? { ...refused, answers } : undefined;
  },
  onStored(write, { items }) {
    for (const listener of receiptListeners) listener(write, items);
  },
});

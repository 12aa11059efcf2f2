/** The items that she holds in one manner, and her answers on their way to the server. */

import pLimit from "p-limit";
import { useEffect, useState } from "react";
import { createStore, useStore } from "zustand";
import { api, body, hasStatus, isPassing, type Schemas } from "../../../lib/api/client";
import { counted } from "../../../lib/ui/format";
import { notify } from "../../../lib/ui/notices";
import { FOLLOW_MS, inTriage, refreshTriage, type Sight } from "../queries";

type Answer = Schemas["NewAnswer"];

type State = {
  held: Sight[];
  /** Given, and still hers to take back. */
  kept: Answer[];
  sending: Answer[];
  stored: number;
  /** Of the whole triage. Unknown before the first lease. */
  open?: number;
  /** Why a request is being repeated. */
  failureReason: Error | null;
  error: Error | null;
};

const RETRY_MS = 1000;
// For all desks, or leaving one view could give back what the next has just leased.
const inTurn = pLimit(1);

function unanswered({ held, kept, sending }: State): Sight[] {
  const answered = new Set([...kept, ...sending].map(({ item_id }) => item_id));
  return held.filter(({ id }) => !answered.has(id));
}

export class Desk {
  readonly store = createStore<State>(() => ({
    held: [],
    kept: [],
    sending: [],
    stored: 0,
    failureReason: null,
    error: null,
  }));
  private isClosed = false;

  constructor(
    private readonly triageId: number,
    private readonly manner: Schemas["Manner"],
    private readonly limit: () => number,
  ) {}

  get sights(): Sight[] {
    return unanswered(this.store.getState());
  }

  /** It also renews her hold. Resolves to whether it worked. */
  lease(): Promise<boolean> {
    return this.request(async () => {
      if (this.isClosed) return;
      const { items, open } = await body(
        api.POST("/api/v1/triages/{triage_id}/lease", {
          params: inTriage(this.triageId),
          body: { manner: this.manner, limit: this.limit() },
        }),
      );
      // The picture that she is looking at must not change just before she presses a key.
      const shown = this.manner === "careful" ? this.sights[0] : undefined;
      const { held, kept } = this.store.getState();
      const staying = held.filter(
        (sight) => sight === shown || kept.some(({ item_id }) => item_id === sight.id),
      );
      const others = items.filter(({ id }) => !staying.some((sight) => sight.id === id));
      this.store.setState({ held: [...staying, ...others], open });
    });
  }

  keep(answers: Answer[]): void {
    this.store.setState(({ kept }) => ({ kept: [...kept, ...answers] }));
  }

  takeBack(): void {
    this.store.setState({ kept: [] });
  }

  /** Makes the kept answers final, and leases more. */
  send(): void {
    const { kept: answers, sending } = this.store.getState();
    if (!answers.length) return;
    this.store.setState({ kept: [], sending: [...sending, ...answers] });
    const isSent = (id: number) => answers.some(({ item_id }) => item_id === id);
    void this.request(async () => {
      const { items } = await body(this.post(answers));
      const late = items.filter(({ outcome }) => outcome === "late").length;
      if (late) {
        notify(
          `${counted(late, "answer")} came too late: your hold had expired, or an admin had ruled`,
        );
      }
      this.store.setState(({ held, stored }) => ({
        held: held.filter(({ id }) => !isSent(id)),
        stored: stored + items.length - late,
      }));
    }).then(() =>
      this.store.setState((now) => ({
        sending: now.sending.filter((each) => !answers.includes(each)),
      })),
    );
    void this.lease();
  }

  close(): void {
    this.isClosed = true;
    this.send();
    // If it fails, the lease expires by itself.
    void inTurn(() => this.leave());
  }

  /** A closing tab has time for one request. Answers matter more, since a lease expires anyway. */
  abandon(): void {
    const { kept, sending } = this.store.getState();
    const answers = [...sending, ...kept];
    void (answers.length ? this.post(answers).catch(() => undefined) : this.leave());
  }

  private post(answers: Answer[]) {
    return api.POST("/api/v1/triages/{triage_id}/answers", {
      params: inTriage(this.triageId),
      body: { manner: this.manner, answers },
      keepalive: true,
    });
  }

  private leave() {
    const params = { ...inTriage(this.triageId), query: { manner: this.manner } };
    return api
      .DELETE("/api/v1/triages/{triage_id}/lease", { params, keepalive: true })
      .catch(() => undefined);
  }

  /** Repeating is safe: the server takes an answer once. */
  private request(attempt: () => Promise<void>): Promise<boolean> {
    return inTurn(async () => {
      for (;;) {
        try {
          await attempt();
          this.store.setState({ failureReason: null, error: null });
          return true;
        } catch (thrown) {
          const error = thrown as Error;
          if (!isPassing(error) && !hasStatus(error, 401)) {
            this.store.setState({ failureReason: null, error });
            notify(error.message);
            void refreshTriage(this.triageId);
            return false;
          }
          this.store.setState({ failureReason: error });
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      }
    });
  }
}

/** It asks by itself only while she holds nothing, so an idle tab's hold expires. */
export function useDesk(triageId: number, manner: Schemas["Manner"], limit: () => number) {
  const [desk] = useState(() => new Desk(triageId, manner, limit));
  const state = useStore(desk.store);
  useEffect(() => {
    const controller = new AbortController();
    addEventListener("pagehide", () => desk.abandon(), controller);
    void desk.lease();
    return () => {
      controller.abort();
      desk.close();
    };
  }, [desk]);

  const isWaiting = !state.held.length && !state.error && !state.failureReason;
  useEffect(() => {
    if (!isWaiting) return;
    // A hidden tab would take items that nobody looks at.
    const timer = setInterval(() => document.hidden || desk.lease(), FOLLOW_MS);
    return () => clearInterval(timer);
  }, [desk, isWaiting]);
  return { desk, ...state, sights: unanswered(state) };
}

export type DeskView = ReturnType<typeof useDesk>;

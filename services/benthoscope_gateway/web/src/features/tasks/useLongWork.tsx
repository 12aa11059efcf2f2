/** Runs long work, such as an import, as a task on the server, and follows it to its result. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { create } from "zustand";
import { ApiError } from "../../lib/api/errors";
import { isActive, POLL_MS, queryClient } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";
import { confirmingLoss } from "../../lib/ui/dialogs/confirming";
import { activeTasksQuery, fetchResult, type Task, taskQuery } from "./queries";
import { TaskProgress } from "./TaskProgress";

type Work<Input, Result> = {
  /** Requests the route with `query`, which makes it answer with its task at once. */
  start(input: Input, query: { wait: false; allow_loss: number }): Promise<unknown>;
  /** Fetches the result once the task has succeeded. */
  finish(task: Task, input: Input): Promise<Result>;
  /** Whether the work changes data, so that all pages must be read anew after it. */
  changesData?: boolean;
};

const FIRST_POLL_MS = 100;

/** The tasks whose progress a form shows, by id. No other part of the page repeats it. */
const useShownInForm = create<Record<number, boolean>>(() => ({}));

/** Polls a task until it has ended. Most are short, so it looks often at first. */
async function follow(started: Task, onProgress: (task: Task) => void): Promise<Task> {
  let task = started;
  for (let waitMs = FIRST_POLL_MS; isActive(task); waitMs = Math.min(2 * waitMs, POLL_MS)) {
    onProgress(task);
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    task = await queryClient.fetchQuery(taskQuery(task.id));
  }
  onProgress(task);
  return task;
}

/** Render the returned `progress` beside the form. It offers Cancel, and Retry where that can help. */
export function useLongWork<Input, Result>({ start, finish, changesData }: Work<Input, Result>) {
  const [task, setTask] = useState<Task>();
  async function complete(started: Task, input: Input): Promise<Result> {
    const ended = await follow(started, setTask);
    // The result of a task that has not succeeded is its error, with the right status.
    if (ended.state !== "succeeded") await fetchResult(ended);
    return finish(ended, input);
  }
  const mutation = useMutation({
    async mutationFn({ input, retried }: { input: Input; retried?: Task }) {
      if (retried) return complete(retried, input);
      setTask(undefined);
      await saved();
      return confirmingLoss(async (allowed) => {
        const started = await start(input, { wait: false, ...allowed });
        return complete(started as Task, input);
      });
    },
    onSettled: () => changesData && void queryClient.invalidateQueries(),
    meta: { showsError: true },
  });

  const { error, variables } = mutation;
  const isServersFault = error instanceof ApiError && error.status >= 500;
  const mayRetry = task?.state === "cancelled" || (task?.state === "failed" && isServersFault);
  const shown = mayRetry || (mutation.isPending && isActive(task)) ? task : undefined;
  const shownId = shown?.id;
  useEffect(() => {
    if (!shownId) return;
    useShownInForm.setState({ [shownId]: true });
    return () => useShownInForm.setState({ [shownId]: false });
  }, [shownId]);

  return {
    run: (input: Input) => mutation.mutate({ input }),
    runAsync: (input: Input) => mutation.mutateAsync({ input }),
    reset: mutation.reset,
    isPending: mutation.isPending,
    result: mutation.data,
    error: mayRetry ? null : error,
    progress: shown && variables && (
      <TaskProgress
        task={shown}
        onRetry={(retried) => mutation.mutate({ ...variables, retried })}
      />
    ),
  };
}

/** Shows the progress of a task that was started elsewhere, or before the page was loaded. */
export function OtherTask({ id }: { id: number }) {
  const { data: task } = useQuery(taskQuery(id));
  const isShownInForm = useShownInForm((shown) => shown[id]);
  const hasSucceeded = task?.state === "succeeded";
  useEffect(() => {
    if (hasSucceeded) void queryClient.invalidateQueries();
  }, [hasSucceeded]);
  return task && !isShownInForm ? <TaskProgress task={task} /> : null;
}

/** Shows the tasks of one kind that were under way when the page was opened. */
export function ActiveTasks({ kind, volumeId }: { kind: string; volumeId?: number }) {
  const { data } = useQuery({
    ...activeTasksQuery(kind, volumeId),
    staleTime: "static",
    gcTime: 0,
  });
  return data?.items.map(({ id }) => <OtherTask key={id} id={id} />);
}

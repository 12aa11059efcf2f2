import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { isActive, POLL_MS } from "../../lib/api/queries";
import { saveFile } from "../../lib/ui/saveFile";

export type Task = Schemas["Task"];

const RESULT = "/api/v1/tasks/{task_id}/result";
const inTask = (task_id: number) => ({ path: { task_id } });

export const taskQuery = (id: number) =>
  queryOptions({
    queryKey: ["tasks", id],
    queryFn: () => body(api.GET("/api/v1/tasks/{task_id}", { params: inTask(id) })),
    refetchInterval: ({ state }) => isActive(state.data) && POLL_MS,
  });

export const activeTasksQuery = (kind: string, volume_id?: number) =>
  queryOptions({
    queryKey: ["tasks", "active", kind, volume_id],
    queryFn: () =>
      body(
        api.GET("/api/v1/tasks", {
          params: { query: { kind: [kind], volume_id, state: ["queued", "running"] } },
        }),
      ),
  });

/** The volume's newest task of one kind, or null. */
export const lastTaskQuery = (kind: string, volume_id: number) =>
  queryOptions({
    queryKey: ["tasks", "last", kind, volume_id],
    async queryFn() {
      const query = { kind: [kind], volume_id, limit: 1 };
      return (await body(api.GET("/api/v1/tasks", { params: { query } }))).items[0] ?? null;
    },
  });

/** Returns the JSON result of a task that has ended, or throws its error. */
export const fetchResult = <T>({ id }: Task) =>
  body(api.GET(RESULT, { params: inTask(id) })) as Promise<T>;

/** Saves the file that a task has made, and returns the server's notes on it. */
export async function saveResult({ id }: Task, filename: string): Promise<string[]> {
  const reply = api.GET(RESULT, { params: inTask(id), parseAs: "blob" });
  saveFile(await body(reply), filename);
  return JSON.parse((await reply).response.headers.get("Benthoscope-Notes") ?? "[]");
}

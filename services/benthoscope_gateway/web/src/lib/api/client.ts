/** The REST API, typed from its OpenAPI document. */

import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
export type Circle = Schemas["Circle"];
export type Job = Schemas["Job"];
export type Stage = Schemas["ReviewStage"];

export const newClient = () =>
  createClient<paths>({ baseUrl: new URL(".", location.href).href.slice(0, -1) });

export const api = newClient();

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if the server did not answer. */
    readonly status: number,
    /** How many annotations would leave the exports, if that is why it was refused. */
    readonly loss = 0,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Whether the same request may well succeed later. */
export function isPassing(error: unknown): boolean {
  return hasStatus(error, 0, 502, 503, 504);
}

type Reply<T> = { data?: T; error?: Schemas["ErrorReply"]; response: Response };

/** The body of a reply, or an `ApiError` with the server's own words. */
export async function body<T>(request: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await request.catch(() => {
    throw new ApiError("The server does not answer", 0);
  });
  if (response.ok) return data as T;
  const { message = `HTTP ${response.status}`, annotations } = error?.error ?? {};
  throw new ApiError(message, response.status, annotations ?? 0);
}

/** The options of a request whose body is a file. */
export const sending = (file: File) => ({
  headers: { "Content-Type": "application/octet-stream" },
  body: file.name,
  bodySerializer: () => file,
});

type Page<T> = { items: T[]; next_cursor: string | null };

export async function everyItem<T>(
  fetchPage: (query: { limit: number; cursor?: string }) => Promise<Reply<Page<T>>>,
): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await body(fetchPage({ limit: 1000, cursor }));
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

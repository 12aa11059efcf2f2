/** The REST API, typed from its OpenAPI document. */

import createClient from "openapi-fetch";
import { ApiError } from "./errors";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
export type Circle = Schemas["Circle"];
export type Job = Schemas["Job"];
export type Stage = Schemas["ReviewStage"];

export const newClient = () =>
  createClient<paths>({ baseUrl: new URL(".", location.href).href.slice(0, -1) });

export const api = newClient();

type Reply<T> = { data?: T; error?: Schemas["ErrorReply"]; response: Response };

/** Returns the body of a reply, or throws an `ApiError` with the server's message. */
export async function body<T>(request: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await request.catch(() => {
    throw new ApiError("The server does not answer", 0);
  });
  if (response.ok) return data as T;
  // A proxy in between may have refused it, without a message of ours.
  const unexplained = `The server could not do that (error ${response.status}). Try again later`;
  const { message = unexplained, annotations, question, code } = error?.error ?? {};
  throw new ApiError(message, response.status, annotations ?? 0, question ?? undefined, code);
}

/** Returns the options of a request whose body is a file. */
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

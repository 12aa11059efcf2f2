import { infiniteQueryOptions, keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";

export type Board = Schemas["Leaderboard"];
export type Standing = Schemas["Standing"];
export type Figures = Schemas["EntryFigures"];

export const BOARD = "leaderboard";
const MISTAKES_A_PAGE = 21;

export const boardQuery = (test_set_id: number, level: string | null) =>
  queryOptions({
    queryKey: [BOARD, test_set_id, level],
    queryFn: () =>
      body(
        api.GET("/api/v1/test-sets/{test_set_id}/leaderboard", {
          params: { path: { test_set_id }, query: { level } },
        }),
      ),
    placeholderData: keepPreviousData,
  });

type MistakeFilter = { kind: Schemas["MistakeKind"]; label_id?: number; level: string | null };

export const mistakesQuery = (test_set_id: number, entry_id: number, filter: MistakeFilter) =>
  infiniteQueryOptions({
    queryKey: ["mistakes", entry_id, filter],
    queryFn: ({ pageParam: cursor }) =>
      body(
        api.GET("/api/v1/test-sets/{test_set_id}/entries/{entry_id}/mistakes", {
          params: {
            path: { test_set_id, entry_id },
            query: { ...filter, cursor, limit: MISTAKES_A_PAGE, pictures: true },
          },
        }),
      ),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
  });

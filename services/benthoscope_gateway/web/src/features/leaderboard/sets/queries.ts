import { infiniteQueryOptions, queryOptions, skipToken } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../../lib/api/client";

export type TestSet = Schemas["TestSet"];
export type Choice = Schemas["TestImageChoice"];

export const testSetsQuery = queryOptions({
  queryKey: ["test-sets"],
  queryFn: () => everyItem((query) => api.GET("/api/v1/test-sets", { params: { query } })),
});

export const testSetQuery = (test_set_id: number) =>
  queryOptions({
    queryKey: ["test-sets", test_set_id],
    queryFn: () =>
      body(api.GET("/api/v1/test-sets/{test_set_id}", { params: { path: { test_set_id } } })),
  });

const IMAGES_A_PAGE = 60;

export const testImagesQuery = (test_set_id: number) =>
  infiniteQueryOptions({
    queryKey: ["test images", test_set_id],
    queryFn: ({ pageParam: cursor }) =>
      body(
        api.GET("/api/v1/test-sets/{test_set_id}/images", {
          params: { path: { test_set_id }, query: { cursor, limit: IMAGES_A_PAGE } },
        }),
      ),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next_cursor,
  });

/** `task` is the volume's, so that the preview is read anew once its frames are measured. */
export const previewQuery = (volume_id: number, choice: Choice | undefined, task: string) =>
  queryOptions({
    queryKey: ["test-set preview", volume_id, choice, task],
    queryFn: !choice
      ? skipToken
      : () =>
          body(
            api.POST("/api/v1/volumes/{volume_id}/test-sets/preview", {
              params: { path: { volume_id } },
              body: choice,
            }),
          ),
    gcTime: 0,
  });

import { queryOptions } from "@tanstack/react-query";
import { api, everyItem } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { refreshSession } from "../../lib/api/signIn";

const ACCOUNTS = "accounts";

export const projectsQuery = queryOptions({
  queryKey: [ACCOUNTS, "projects"],
  queryFn: () => everyItem((query) => api.GET("/api/v1/projects", { params: { query } })),
});

export const membersQuery = (project_id: number) =>
  queryOptions({
    queryKey: [ACCOUNTS, "members", project_id],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/projects/{project_id}/members", {
          params: { path: { project_id }, query },
        }),
      ),
  });

export const usersQuery = queryOptions({
  queryKey: [ACCOUNTS, "users"],
  queryFn: () => everyItem((query) => api.GET("/api/v1/users", { params: { query } })),
});

export const tokensQuery = queryOptions({
  queryKey: [ACCOUNTS, "tokens"],
  queryFn: () => everyItem((query) => api.GET("/api/v1/tokens", { params: { query } })),
});

/** Reads accounts and the session anew after a change, which may affect the user's own role. */
export async function refreshAccounts(): Promise<void> {
  await Promise.all([refreshSession(), queryClient.invalidateQueries({ queryKey: [ACCOUNTS] })]);
}

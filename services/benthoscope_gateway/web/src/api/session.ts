/** Signing in. The token is kept by origin, since a cookie would go to every port of this host. */

import { api, body } from "./client";

const TOKEN = "benthoscope/token";

export const session = { token: "", projectKey: "" };

api.use({
  onRequest({ request }) {
    request.headers.set("Authorization", `Bearer ${session.token}`);
  },
});

/** Takes a token or a ticket. Without one, the URL's or the last one that worked is used. */
export async function signIn(secret?: string): Promise<void> {
  const linked = new URLSearchParams(location.search).get("token");
  session.token = encodeURIComponent(secret ?? linked ?? localStorage.getItem(TOKEN) ?? "");
  history.replaceState(null, "", location.pathname + location.hash);
  const reply = await body(api.POST("/api/v1/sign-in"));
  session.token = reply.token;
  session.projectKey = reply.project_key;
  localStorage.setItem(TOKEN, reply.token);
}

/** A storage key that another project, served later from the same port, will not read. */
export function storageKey(name: string): string {
  return `benthoscope/${session.projectKey}/${name}`;
}

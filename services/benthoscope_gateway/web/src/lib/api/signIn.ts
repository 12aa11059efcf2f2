/** Signing in and out, and what each request says about its sender. */

import { notify } from "../ui/notices";
import { api, body, newClient } from "./client";
import {
  bearer,
  forgetCredential,
  onCredentialChange,
  storeCredential,
  storedCredential,
} from "./credential";
import { hasStatus } from "./errors";
import {
  hasPasswordSession,
  personalKey,
  type Session,
  session,
  userPart,
  useSession,
} from "./session";

const PROJECT_HEADER = "Benthoscope-Project";
const LAST_PROJECT = "project";
// Its requests do not wait for a session.
const door = newClient();
let linkedToken = new URLSearchParams(location.search).get("token");

async function identify(authorization: string, project?: string | number): Promise<Session> {
  const headers = { Authorization: authorization, [PROJECT_HEADER]: project?.toString() };
  const reply = await body(door.POST("/api/v1/sign-in", { headers }));
  // A ticket works once, and is answered with the token that it stands for.
  return { ...reply, authorization: reply.token ? bearer(reply.token) : authorization };
}

/**
 * Returns the same user's session in another project, or undefined if she is not a member of it.
 */
function moveTo(project: string | number | null | undefined, from: Session) {
  if (!project || `${project}` === `${from.project?.id}`) return from;
  return identify(from.authorization, encodeURIComponent(project)).catch((error) => {
    if (!hasStatus(error, 404, 422)) throw error;
  });
}

/** Starts the session in the project that the URL names, or else in the user's last one. */
async function begin(first: Session, isTicket: boolean): Promise<void> {
  const lastKey = personalKey(LAST_PROJECT, first);
  const linked = new URLSearchParams(location.search).get("project");
  // A ticket is for one project, and so is the rest of its link.
  const found = await moveTo(linked ?? (isTicket ? null : localStorage.getItem(lastKey)), first);
  const current = found ?? (await moveTo(localStorage.getItem(lastKey), first)) ?? first;
  if (!found) {
    notify(
      linked
        ? "That link is to a project that you are not a member of"
        : "You are no longer a member of your last project",
    );
  }
  const id = current.project?.id;
  if (id) localStorage.setItem(lastKey, String(id));
  const query = id ? `?project=${id}` : "";
  history.replaceState(null, "", location.pathname + query + (found ? location.hash : ""));
  useSession.setState({ current });
}

const standing = (of: Session) =>
  [userPart(of), of.project_key, of.project?.role, of.is_operator].join();

/** Continues after a new sign-in, or reloads if the user or her role is not the same as before. */
async function resume(first: Session): Promise<void> {
  const current = await moveTo(session().project?.id, first);
  if (current && standing(current) === standing(session())) {
    return useSession.setState({ current, ended: false });
  }
  location.reload();
}

async function signIn(authorization: string): Promise<void> {
  const first = await identify(authorization);
  linkedToken = null;
  storeCredential(first.authorization);
  if (useSession.getState().current) await resume(first);
  else await begin(first, first.authorization !== authorization);
}

/** Signs in with the URL's token or ticket, or else with the credential that last worked. */
export function signInUnasked(): Promise<void> {
  const url = new URL(location.href);
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
  return signIn(linkedToken ? bearer(linkedToken) : storedCredential());
}

export function signInWithToken(linkOrToken: string): Promise<void> {
  return signIn(bearer(linkOrToken.match(/token=([^&#\s]+)/)?.[1] ?? linkOrToken.trim()));
}

export async function signInWithPassword(name: string, password: string): Promise<void> {
  const { key } = await body(door.POST("/api/v1/sessions", { body: { name, password } }));
  await signIn(`Session ${key}`);
}

const loadAnew = () => location.assign(location.pathname);

export async function signOut(): Promise<void> {
  // First, since the cookie opens nothing without the key, even if the server cannot be told.
  forgetCredential();
  if (hasPasswordSession()) {
    const headers = { Authorization: session().authorization };
    await door.DELETE("/api/v1/sessions/current", { headers }).catch(() => undefined);
  }
  loadAnew();
}

/** Loads the app anew, in another of her projects if she has one. */
export function closeProject(): void {
  localStorage.removeItem(personalKey(LAST_PROJECT));
  loadAnew();
}

const isCurrent = (authorization: string | null) =>
  authorization === session().authorization && !useSession.getState().ended;

let refreshing: Promise<void> | undefined;

/** Catches up with a change to her role, her membership or the project's name. */
export function refreshSession(): Promise<void> {
  refreshing ??= identify(session().authorization)
    // A new session may have begun meanwhile.
    .then((found) => (isCurrent(found.authorization) ? resume(found) : undefined))
    // The next request meets the same trouble, and reports it.
    .catch(() => undefined)
    .finally(() => {
      refreshing = undefined;
    });
  return refreshing;
}

function resumed(): Promise<void> {
  return new Promise((resolve) => {
    const stop = useSession.subscribe(({ ended }) => {
      if (ended) return;
      stop();
      resolve();
    });
  });
}

api.use({
  async onRequest({ request }) {
    if (useSession.getState().ended) await resumed();
    const { authorization, project } = session();
    request.headers.set("Authorization", authorization);
    if (project) request.headers.set(PROJECT_HEADER, String(project.id));
  },
  onResponse({ request, response: { status } }) {
    // A late reply says nothing about a newer session.
    if (!isCurrent(request.headers.get("Authorization"))) return;
    if (status === 401) useSession.setState({ ended: true });
    if (status === 403 || status === 404) void refreshSession();
  },
});

// Tabs share the cookie, so they must share the key too, or each sign-in would end the others'.
onCredentialChange(() => {
  const { current } = useSession.getState();
  const stored = storedCredential();
  if (!current || stored === current.authorization) return;
  useSession.setState({ ended: true });
  // If that fails, the form stays.
  signIn(stored).catch(() => undefined);
});

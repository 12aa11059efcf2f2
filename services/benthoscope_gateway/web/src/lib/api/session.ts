/** Who this tab works as, and in which project. Another person, project or role takes a page load. */

import { create } from "zustand";
import type { Schemas } from "./client";

export type Session = Schemas["SignIn"] & { authorization: string };
export type Role = Schemas["Member"]["role"];

/** The roles, lowest first. Each may do all that those before it may. */
export const ROLES: Role[] = ["viewer", "annotator", "admin"];

/** Holds the session. While it has `ended`, the pages stay as they are and their requests wait. */
export const useSession = create<{ current?: Session; ended: boolean }>(() => ({ ended: false }));

export function session(): Session {
  const { current } = useSession.getState();
  if (!current) throw new Error("Nobody is signed in");
  return current;
}

export function can(role: Role): boolean {
  const own = session().project?.role;
  return !!own && ROLES.indexOf(own) >= ROLES.indexOf(role);
}

/** Returns the path parameter of the routes across the project's volumes. */
export const inProject = () => ({ project_id: session().project?.id ?? 0 });

export const hasPasswordSession = () => session().authorization.startsWith("Session ");

/** Returns false for an API token, which may not manage accounts, projects or members. */
export const isInPerson = () => hasPasswordSession() || session().token !== null;

/**
 * Returns the user's part of a storage key. It is empty for the server's token, as stored keys
 * expect.
 */
export const userPart = ({ token, agent }: Session) => (token ? "" : `user-${agent.id}/`);

/** Returns a storage key that no other user of this browser will read. */
export function personalKey(name: string, of = session()): string {
  return `benthoscope/${userPart(of)}${name}`;
}

/**
 * Returns a storage key for this user in this project, even if another project later takes its
 * port.
 */
export function storageKey(name: string): string {
  return `benthoscope/${session().project_key}/${userPart(session())}${name}`;
}

/**
 * Returns a link that loads the app anew in a project, so that nothing of this one stays in memory.
 */
export const projectUrl = (id: number, path = "/") => `?project=${id}#${path}`;

/** Who this tab works as, and in which project. Another person, project or role takes a page load. */

import { create } from "zustand";
import type { Schemas } from "./client";

export type Session = Schemas["SignIn"] & { authorization: string };
export type Role = Schemas["Member"]["role"];

/** Each may do all that those before it may. */
export const ROLES: Role[] = ["viewer", "annotator", "admin"];

/** While it has `ended`, the pages stay as they are and their requests wait. */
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

export const hasPasswordSession = () => session().authorization.startsWith("Session ");

/** An API token manages no accounts, projects or members. */
export const isInPerson = () => hasPasswordSession() || session().token !== null;

/** The server's token has no part of its own, so that it finds what earlier versions stored. */
export const userPart = ({ token, agent }: Session) => (token ? "" : `user-${agent.id}/`);

/** A storage key that nobody else who uses this browser will read. */
export function personalKey(name: string, of = session()): string {
  return `benthoscope/${userPart(of)}${name}`;
}

/** Nor will another project, even one that is served later from the same port. */
export function storageKey(name: string): string {
  return `benthoscope/${session().project_key}/${userPart(session())}${name}`;
}

/** A page load, which leaves nothing of this project in memory. */
export const projectUrl = (id: number, path = "/") => `?project=${id}#${path}`;

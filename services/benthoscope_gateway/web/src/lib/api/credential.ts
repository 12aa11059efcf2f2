/**
 * The Authorization header that last worked. It is kept by origin, since a cookie alone would go to
 * every port of this host.
 */

const KEY = "benthoscope/authorization";
// Where earlier versions kept the server's token.
const TOKEN_KEY = "benthoscope/token";

/** Returns a token's Authorization header. Characters that no header may hold are replaced. */
export const bearer = (token: string) => `Bearer ${token.replace(/[^ -~]/g, "?")}`;

export function storedCredential(): string {
  return localStorage.getItem(KEY) ?? bearer(localStorage.getItem(TOKEN_KEY) ?? "");
}

export function storeCredential(authorization: string): void {
  localStorage.setItem(KEY, authorization);
  localStorage.removeItem(TOKEN_KEY);
}

export function forgetCredential(): void {
  localStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(KEY);
}

/** Calls the listener when another tab signs in or out. */
export function onCredentialChange(listener: () => void): void {
  addEventListener("storage", ({ key }) => (key === KEY || key === null) && listener());
  // Back may restore a page from memory, as it was before she signed out.
  addEventListener("pageshow", ({ persisted }) => persisted && listener());
}

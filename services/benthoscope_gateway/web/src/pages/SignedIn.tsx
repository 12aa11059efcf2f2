import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { ApiError } from "../api/client";
import { signIn } from "../api/session";
import { Pending, Placeholder } from "../ui/states";
import { openOutbox } from "../verdicts/outbox";

/** Shows its children once the server has taken the token. */
export function SignedIn({ children }: { children: ReactNode }) {
  const [typed, setTyped] = useState<string>();
  const query = useQuery({
    queryKey: ["sign-in", typed],
    queryFn: () =>
      signIn(typed)
        .then(openOutbox)
        .then(() => true),
    staleTime: "static",
  });
  if (query.data) return children;
  if (!(query.error instanceof ApiError && query.error.status === 401)) {
    return <Pending query={query} what="Benthoscope" />;
  }
  // The whole link may be pasted too.
  const submit = (form: FormData) =>
    setTyped(String(form.get("token")).trim().split("token=").at(-1));
  return (
    <Placeholder title="Sign in to Benthoscope">
      <p>Open the link that the server printed when it started, or paste it here.</p>
      <form className="row" action={submit}>
        <input name="token" type="password" aria-label="Link or token" required />
        <button type="submit" className="primary">
          Sign in
        </button>
      </form>
      {typed && (
        <p className="warning" role="alert">
          ⚠ That is not this server’s token.
        </p>
      )}
    </Placeholder>
  );
}

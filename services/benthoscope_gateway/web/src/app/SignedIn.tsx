import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { SignInForm } from "../features/accounts/SignInForm";
import { hasStatus, isTransient } from "../lib/api/errors";
import { useSession } from "../lib/api/session";
import { signInUnasked } from "../lib/api/signIn";
import { describeEntries, outbox, useOutbox } from "../lib/outbox";
import { Dialog } from "../lib/ui/dialogs/Dialog";
import { loadPreferences } from "../lib/ui/preferences";
import { Pending } from "../lib/ui/states";
import styles from "./SignedIn.module.css";

// At once, so that the first page is drawn with her preferences and read after her verdicts.
useSession.subscribe(({ current }, before) => {
  if (!current || before.current) return;
  loadPreferences();
  outbox();
});

/** Shows its children once the server knows who is there. */
export function SignedIn({ children }: { children: ReactNode }) {
  const { current, ended } = useSession();
  const query = useQuery({
    queryKey: ["sign-in"],
    queryFn: () => signInUnasked().then(() => true),
    retry: (_, error) => isTransient(error),
    staleTime: "static",
    enabled: !current,
    // It would wipe the form while she looks up her password.
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  if (current) {
    return (
      <>
        {children}
        {ended && <SignInAgain name={current.agent.name} />}
      </>
    );
  }
  if (!hasStatus(query.error, 401)) return <Pending query={query} what="Benthoscope" />;
  return <SignInForm title="Sign in to Benthoscope" />;
}

/** Covers the page with the sign-in form. The page stays as the user left it. */
function SignInAgain({ name }: { name: string }) {
  const { waiting } = useOutbox();
  return (
    <Dialog label="Sign in again" className={styles.cover}>
      <SignInForm title="You have been signed out" name={name}>
        Sign in again to go on where you were.
        {waiting.length > 0 &&
          ` This browser keeps ${describeEntries(waiting, "unsent")} for ${name}.`}
      </SignInForm>
    </Dialog>
  );
}

import type { ReactNode } from "react";
import { hasStatus } from "../../lib/api/errors";
import { signInWithPassword, signInWithToken } from "../../lib/api/signIn";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import logo from "../../lib/ui/logo.svg";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./SignInForm.module.css";

function sendToken(field: Fields): Promise<void> {
  return signInWithToken(field("token")).catch((error) => {
    if (!hasStatus(error, 401)) throw error;
    throw new Error("That is not this server’s token, nor a valid API token");
  });
}

type Props = { title: string; name?: string; children?: ReactNode };

export function SignInForm({ title, name, children }: Props) {
  return (
    <main className={styles.signIn}>
      <h1 className={ui.row}>
        <img src={logo} alt="" /> {title}
      </h1>
      {children && <p className={ui.muted}>{children}</p>}
      <div className={ui.card}>
        <Form
          className={cx(ui.stack, ui.fields)}
          send={(field) => signInWithPassword(field("name"), field("password"))}
        >
          <label>
            Name
            <input name="name" autoComplete="username" defaultValue={name} required />
          </label>
          <label>
            Password
            <input name="password" type="password" autoComplete="current-password" required />
          </label>
          <button type="submit" className={cx(ui.primary, styles.primary)}>
            Sign in
          </button>
        </Form>
      </div>
      <div className={cx(ui.card, ui.stack)}>
        <p className={ui.muted}>
          No account? Open the link that the server printed when it started, or paste it here. An
          API token works too.
        </p>
        <Form send={sendToken}>
          <input
            name="token"
            type="password"
            className={ui.spacer}
            aria-label="Link or token"
            placeholder="Link or token"
            autoComplete="off"
            required
          />
          <button type="submit">Use it</button>
        </Form>
      </div>
    </main>
  );
}

import { ui } from "../styles";

/** What several account forms share. The limits are the server's. */

export function NameField({ label, value }: { label: string; value?: string }) {
  return (
    <label className={ui.spacer}>
      {label}
      <input name="name" defaultValue={value} maxLength={200} autoComplete="off" required />
    </label>
  );
}

const MIN_PASSWORD = 12;

export function NewPasswordField({ label }: { label: string }) {
  return (
    <label className={ui.spacer}>
      {label}
      <input
        name="password"
        type="password"
        autoComplete="new-password"
        placeholder={`At least ${MIN_PASSWORD} characters`}
        minLength={MIN_PASSWORD}
        required
      />
    </label>
  );
}

export function ApiTokenHint({ to }: { to: string }) {
  return <p className={ui.muted}>You signed in with an API token. Use your password to {to}.</p>;
}

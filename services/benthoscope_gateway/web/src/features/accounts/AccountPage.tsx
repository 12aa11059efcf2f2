import { Link } from "react-router";
import { api, body } from "../../lib/api/client";
import { hasPasswordSession, isInPerson, session } from "../../lib/api/session";
import { signOut } from "../../lib/api/signIn";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { ApiTokenHint, NewPasswordField } from "../../lib/ui/forms/fields";
import { cx, ui } from "../../lib/ui/styles";
import { Tokens } from "./Tokens";

export function AccountPage() {
  return (
    <main className={ui.page}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>{session().agent.name}</h1>
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      </div>
      {isInPerson() ? (
        <>
          <Password />
          <Tokens />
        </>
      ) : (
        <ApiTokenHint to="manage your account and its tokens" />
      )}
    </main>
  );
}

function changePassword(field: Fields) {
  const change = { current: field("current"), new: field("password") };
  return body(api.PUT("/api/v1/password", { body: change }));
}

function Password() {
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Password</h2>
      {hasPasswordSession() ? (
        <Form
          className={cx(ui.row, ui.fields)}
          send={changePassword}
          done="Changed. Your other browsers are signed out. Your API tokens stay valid"
        >
          <label className={ui.spacer}>
            Current password
            <input name="current" type="password" autoComplete="current-password" required />
          </label>
          <NewPasswordField label="New password" />
          <button type="submit">Change the password</button>
        </Form>
      ) : (
        <p className={ui.muted}>
          You signed in with the server’s token, which needs none. To sign in by name as well, set
          one among the <Link to="/users">users</Link>.
        </p>
      )}
    </section>
  );
}

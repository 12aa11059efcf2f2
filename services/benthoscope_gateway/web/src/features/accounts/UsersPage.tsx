import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../../lib/api/client";
import { session } from "../../lib/api/session";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { counted } from "../../lib/ui/format";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { NameField, NewPasswordField } from "../../lib/ui/forms/fields";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import listsStyles from "./lists.module.css";
import { refreshAccounts, usersQuery } from "./queries";

async function createUser(field: Fields): Promise<void> {
  const user = { name: field("name"), password: field("password") };
  await body(api.POST("/api/v1/users", { body: user }));
  await refreshAccounts();
}

export function UsersPage() {
  return session().is_operator ? <Users /> : <Placeholder title="Only an operator manages users" />;
}

function Users() {
  const query = useQuery(usersQuery);
  return (
    <main className={ui.page}>
      <h1>Users</h1>
      <p className={ui.muted}>
        A new user is in no project until an admin adds her. An operator manages users, and the
        members and sources of every project.
      </p>
      <div className={ui.card}>
        <Form className={cx(ui.row, ui.fields)} send={createUser} done="Added">
          <NameField label="Name of a new user" />
          <NewPasswordField label="First password" />
          <button type="submit" className={ui.primary}>
            Add the user
          </button>
        </Form>
      </div>
      {query.data ? (
        <ul className={cx(ui.card, ui.rows)} aria-label="Users">
          {query.data.map((user) => (
            <UserRow key={user.id} user={user} />
          ))}
        </ul>
      ) : (
        <Pending query={query} what="the users" />
      )}
    </main>
  );
}

function outcomeOf(change: Schemas["UserChange"], user: Schemas["ChangedUser"]): string {
  const tokens = user.revoked_tokens;
  const revoked = tokens.length
    ? `Revoked ${counted(tokens.length, "API token")}: ${tokens.join(", ")}`
    : "No API token was revoked";
  return change.password ? `The password is set. ${revoked}` : revoked;
}

function UserRow({ user }: { user: Schemas["User"] }) {
  const { id, name, is_disabled } = user;
  const [done, setDone] = useState<string>();
  async function changeUser(change: Schemas["UserChange"]) {
    const params = { path: { user_id: id } };
    const changed = await body(api.PATCH("/api/v1/users/{user_id}", { params, body: change }));
    setDone(change.password || change.is_disabled ? outcomeOf(change, changed) : undefined);
    await refreshAccounts();
  }
  const { mutate, isPending, variables } = useMutation({ mutationFn: changeUser });
  const isOperator = (isPending ? variables.is_operator : undefined) ?? user.is_operator;
  return (
    <li className={ui.row}>
      <span className={cx(ui.clipped, ui.spacer)}>
        {name} {id === session().agent.id && <span className={ui.muted}>(you)</span>}{" "}
        {is_disabled && <span className={ui.warning}>disabled</span>}
      </span>
      {done && <output className={ui.muted}>✓ {done}</output>}
      <label>
        <input
          type="checkbox"
          checked={isOperator}
          onChange={() => mutate({ is_operator: !isOperator })}
        />{" "}
        Operator
      </label>
      <DialogButton
        text="Set a password"
        title={`Set a password for ${name}`}
        action="Set it"
        send={(field) => changeUser({ password: field("password") })}
      >
        <p>
          Other browsers that signed in with the old one are signed out.{" "}
          {id === session().agent.id
            ? "Your own API tokens stay valid."
            : `All API tokens of ${name} are revoked, so programs that use them stop working.`}
        </p>
        <div className={ui.fields}>
          <NewPasswordField label="New password" />
        </div>
      </DialogButton>
      <div className={listsStyles.last}>
        {is_disabled ? (
          <button type="button" onClick={() => mutate({ is_disabled: false })}>
            Enable
          </button>
        ) : (
          <DialogButton
            text="Disable"
            title={`Disable ${name}?`}
            action="Disable the user"
            danger
            send={() => changeUser({ is_disabled: true })}
          >
            <p>Sessions end, and API tokens are revoked for good. Verdicts and roles stay.</p>
          </DialogButton>
        )}
      </div>
    </li>
  );
}

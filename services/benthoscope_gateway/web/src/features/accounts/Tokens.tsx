import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, body, type Schemas } from "../../lib/api/client";
import { session } from "../../lib/api/session";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { date } from "../../lib/ui/format";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { NameField } from "../../lib/ui/forms/fields";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { projectsQuery, refreshAccounts, tokensQuery } from "./queries";
import styles from "./Tokens.module.css";

export function Tokens() {
  const query = useQuery(tokensQuery);
  const { data: projects } = useQuery(projectsQuery);
  const [issued, setIssued] = useState<Schemas["IssuedToken"]>();
  const { project } = session();

  async function create(field: Fields) {
    const token = { name: field("name"), days: Number(field("days")) || null };
    setIssued(await body(api.POST("/api/v1/tokens", { body: token })));
    await refreshAccounts();
  }
  async function revoke(token_id: number) {
    await body(api.DELETE("/api/v1/tokens/{token_id}", { params: { path: { token_id } } }));
    if (token_id === issued?.id) setIssued(undefined);
    await refreshAccounts();
  }
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>API tokens</h2>
      <p className={ui.muted}>
        With a token, a script acts as you in one project.{" "}
        {project ? `A new one is for ${project.name}.` : "Join or make a project first."}
      </p>
      {!query.data && <Pending query={query} what="the tokens" />}
      <ul className={ui.rows} aria-label="API tokens">
        {query.data?.map(({ id, name, project_id, created_at, expires_at }) => (
          <li className={ui.row} key={id}>
            <div className={ui.spacer}>
              <p className={ui.clipped}>{name}</p>
              <p className={ui.muted}>
                {projects?.find((each) => each.id === project_id)?.name} · made {date(created_at)} ·{" "}
                {expires_at ? `ends ${date(expires_at)}` : "lasts until it is revoked"}
              </p>
            </div>
            <DialogButton
              text="Revoke"
              title={`Revoke the token “${name}”?`}
              action="Revoke the token"
              danger
              send={() => revoke(id)}
            >
              <p>Whatever uses it stops working at once.</p>
            </DialogButton>
          </li>
        ))}
      </ul>
      {issued && <IssuedToken key={issued.id} secret={issued.token} />}
      {project && (
        <Form className={cx(ui.row, ui.fields)} send={create}>
          <NameField label="Name of a new token" />
          <label>
            Days that it lasts
            <input name="days" type="number" min={1} max={3650} placeholder="No limit" />
          </label>
          <button type="submit" className={ui.primary}>
            Make a token
          </button>
        </Form>
      )}
    </section>
  );
}

function IssuedToken({ secret }: { secret: string }) {
  const field = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);
  async function copy() {
    field.current?.select();
    try {
      await navigator.clipboard.writeText(secret);
      setCopied(true);
    } catch {
      // There is no clipboard API on plain HTTP, as on a ship's network.
      setCopied(document.execCommand("copy"));
    }
  }
  return (
    <div className={cx(ui.card, ui.next, ui.row, ui.fields)} role="status">
      <label className={ui.spacer}>
        Your new token. Copy it now: it is shown only this once
        <input
          ref={field}
          className={styles.secret}
          value={secret}
          readOnly
          onFocus={({ target }) => target.select()}
        />
      </label>
      <button type="button" onClick={copy}>
        {copied ? "✓ Copied" : "Copy"}
      </button>
    </div>
  );
}

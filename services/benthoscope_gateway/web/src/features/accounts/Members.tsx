import { useMutation, useQuery } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { isInPerson, ROLES, type Role, session } from "../../lib/api/session";
import { closeProject } from "../../lib/api/signIn";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { Form } from "../../lib/ui/forms/Form";
import { NameField } from "../../lib/ui/forms/fields";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { LevelOptions } from "../labels/levels";
import { levelsQuery } from "../labels/queries";
import listsStyles from "./lists.module.css";
import { membersQuery, refreshAccounts } from "./queries";

const roleOptions = ROLES.map((role) => <option key={role}>{role}</option>);

export function Members({ project, manages }: { project: Schemas["Project"]; manages: boolean }) {
  const query = useQuery(membersQuery(project.id));
  const path = { project_id: project.id };
  // The levels that the app knows are those of the project that is open.
  const isOpen = project.id === session().project?.id;
  // A select shows its value only if that is among its options when it is drawn.
  const { isSuccess: hasLevels } = useQuery({ ...levelsQuery, enabled: manages && isOpen });
  const setsLevels = manages && isOpen && hasLevels;
  const me = session().agent.id;

  async function setMember(member: Schemas["NewMember"]) {
    await body(
      api.PUT("/api/v1/projects/{project_id}/members", { params: { path }, body: member }),
    );
    await refreshAccounts();
  }
  async function addMember(member: Schemas["NewMember"]) {
    await body(
      api.POST("/api/v1/projects/{project_id}/members", { params: { path }, body: member }),
    );
    await refreshAccounts();
  }
  async function remove(user_id: number) {
    const params = { path: { ...path, user_id } };
    await body(api.DELETE("/api/v1/projects/{project_id}/members/{user_id}", { params }));
    if (user_id === me && project.id === session().project?.id) closeProject();
    else await refreshAccounts();
  }
  const change = useMutation({ mutationFn: setMember });
  const changing = change.isPending ? change.variables : undefined;
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Members</h2>
      <p className={ui.muted}>
        A viewer looks and exports. An annotator also reviews and runs jobs. An admin also manages
        volumes, labels and members. An annotator with a level gives no finer labels, and adds none.
      </p>
      {!query.data && <Pending query={query} what="the members" />}
      <ul className={ui.rows} aria-label="Members">
        {query.data?.map(({ id, name, role, level }) => (
          <li className={ui.row} key={id}>
            <span className={cx(ui.clipped, ui.spacer)}>
              {name} {id === me && <span className={ui.muted}>(you)</span>}
            </span>
            {setsLevels && role === "annotator" ? (
              <select
                aria-label={`Level of ${name}`}
                value={(changing?.name === name ? changing.level : level) ?? ""}
                onChange={({ target }) =>
                  change.mutate({ name, role, level: target.value || null })
                }
              >
                <LevelOptions none="any level" />
              </select>
            ) : (
              level && <span className={ui.muted}>down to {level}</span>
            )}
            {manages ? (
              <select
                aria-label={`Role of ${name}`}
                value={changing?.name === name ? changing.role : role}
                onChange={({ target }) => change.mutate({ name, role: target.value as Role })}
              >
                {roleOptions}
              </select>
            ) : (
              <span className={ui.muted}>{role}</span>
            )}
            <div className={listsStyles.last}>
              {(manages || (id === me && isInPerson())) && (
                <DialogButton
                  text={id === me ? "Leave" : "Remove"}
                  title={id === me ? `Leave ${project.name}?` : `Remove ${name}?`}
                  action={id === me ? "Leave the project" : "Remove the member"}
                  danger
                  send={() => remove(id)}
                >
                  <p>
                    The verdicts of {name} stay in the project. API tokens of {name} for it are
                    revoked.
                  </p>
                </DialogButton>
              )}
            </div>
          </li>
        ))}
      </ul>
      {manages && (
        <Form
          className={cx(ui.row, ui.fields)}
          send={(field) => addMember({ name: field("name"), role: field("role") as Role })}
        >
          <NameField label="User name of a new member" />
          <select name="role" aria-label="Role of the new member" defaultValue="annotator">
            {roleOptions}
          </select>
          <button type="submit" className={cx(ui.primary, listsStyles.last)}>
            Add
          </button>
        </Form>
      )}
    </section>
  );
}

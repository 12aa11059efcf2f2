import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body } from "../../lib/api/client";
import { isInPerson, projectUrl, session } from "../../lib/api/session";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { ApiTokenHint, NameField } from "../../lib/ui/forms/fields";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import listsStyles from "./lists.module.css";
import { projectsQuery } from "./queries";

async function createProject(field: Fields): Promise<void> {
  const { id } = await body(api.POST("/api/v1/projects", { body: { name: field("name") } }));
  location.assign(projectUrl(id));
}

/** Lists the projects. It is also the first page for a user who is in no project. */
export function ProjectsPage() {
  const query = useQuery(projectsQuery);
  const { agent, project: current } = session();
  const isMember = current || query.data?.some(({ role }) => role);
  return (
    <main className={ui.page}>
      <h1>{isMember ? "Projects" : "You are in no project yet"}</h1>
      <p className={ui.muted}>
        {isMember
          ? "Each has its own volumes, labels, models and members."
          : `Make one, or ask a project’s admin to add you by your name, ${agent.name}.`}
      </p>
      {!query.data && <Pending query={query} what="the projects" />}
      <ul className={ui.cards}>
        {query.data?.map(({ id, name, role }) => (
          <li className={cx(ui.card, ui.row, listsStyles.project)} key={id}>
            <strong className={cx(ui.clipped, ui.spacer)}>{name}</strong>
            <span className={ui.muted}>{role ?? "not a member"}</span>
            <Link to={`/projects/${id}`}>Members and settings</Link>
            {role ? (
              <a
                className={id === current?.id ? ui.button : cx(ui.button, ui.primary)}
                href={projectUrl(id)}
              >
                {id === current?.id ? "Go back" : "Open"}
              </a>
            ) : (
              <span />
            )}
          </li>
        ))}
      </ul>
      {isInPerson() ? (
        <div className={ui.card}>
          <Form className={cx(ui.row, ui.fields)} send={createProject}>
            <NameField label="Name of a new project" />
            <button type="submit" className={isMember ? undefined : ui.primary}>
              Make the project
            </button>
          </Form>
        </div>
      ) : (
        <ApiTokenHint to="open or make other projects" />
      )}
    </main>
  );
}

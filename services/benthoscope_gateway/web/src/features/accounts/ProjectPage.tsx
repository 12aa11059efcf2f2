import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { isInPerson, projectUrl, session } from "../../lib/api/session";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { Form } from "../../lib/ui/forms/Form";
import { ApiTokenHint, NameField } from "../../lib/ui/forms/fields";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { DeleteProject } from "./DeleteProject";
import { Members } from "./Members";
import { projectsQuery, refreshAccounts } from "./queries";

type Project = Schemas["Project"];

async function changeProject({ id }: Project, change: Schemas["ProjectChange"]): Promise<void> {
  const params = { path: { project_id: id } };
  await body(api.PATCH("/api/v1/projects/{project_id}", { params, body: change }));
  await refreshAccounts();
}

/** Shows the settings of any project that the user may see, not only of the open one. */
export function ProjectPage() {
  const id = Number(useParams().projectId);
  const query = useQuery(projectsQuery);
  const project = query.data?.find((each) => each.id === id);
  return project ? (
    <Settings key={id} project={project} />
  ) : query.data ? (
    <Placeholder title="You are not a member of this project">
      <Link to="/projects">See your projects</Link>
    </Placeholder>
  ) : (
    <Pending query={query} what="the project" />
  );
}

function Settings({ project }: { project: Project }) {
  const { is_operator, project: current } = session();
  const manages = isInPerson() && (is_operator || project.role === "admin");
  return (
    <main className={ui.page}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>{project.name}</h1>
        {manages && (
          <DialogButton
            text="Rename"
            title="Rename the project"
            action="Save"
            send={(field) => changeProject(project, { name: field("name") })}
          >
            <div className={ui.fields}>
              <NameField label="Name" value={project.name} />
            </div>
          </DialogButton>
        )}
        {manages && <DeleteProject project={project} />}
        <Link className={ui.button} to="/projects">
          All projects
        </Link>
        {project.role && project.id !== current?.id && (
          <a className={cx(ui.button, ui.primary)} href={projectUrl(project.id)}>
            Open
          </a>
        )}
      </div>
      {!project.role && (
        <p className={ui.muted}>As an operator you manage it. Add yourself to see its volumes.</p>
      )}
      {!isInPerson() && <ApiTokenHint to="change anything here" />}
      <Members project={project} manages={manages} />
      {(is_operator || project.role === "admin") && <Sources project={project} />}
    </main>
  );
}

function Sources({ project }: { project: Project }) {
  function save(text: string) {
    const sources = text.split("\n").flatMap((line) => line.trim() || []);
    return changeProject(project, { sources });
  }
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Sources</h2>
      <p className={ui.muted}>
        The server’s folders and bucket prefixes that this project’s admins may read images from.
        Only an operator sets them.
      </p>
      {session().is_operator ? (
        <Form
          className={cx(ui.row, ui.fields)}
          send={(field) => save(field("sources"))}
          done="Saved"
        >
          <textarea
            name="sources"
            className={ui.spacer}
            aria-label="Sources, one a line"
            placeholder={"One a line, such as\n/data/surveys\ns3://bucket/prefix"}
            rows={Math.max(3, project.sources.length + 1)}
            defaultValue={project.sources.join("\n")}
          />
          <button type="submit">Save the sources</button>
        </Form>
      ) : (
        <ul>
          {project.sources.map((source) => (
            <li key={source}>{source}</li>
          ))}
          {!project.sources.length && <li>None yet</li>}
        </ul>
      )}
    </section>
  );
}

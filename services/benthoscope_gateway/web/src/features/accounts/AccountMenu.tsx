import { useId } from "react";
import { Link } from "react-router";
import { session, useSession } from "../../lib/api/session";
import { signOut } from "../../lib/api/signIn";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./AccountMenu.module.css";

export function AccountMenu() {
  const id = useId();
  const { agent, project, is_operator } = useSession(session);
  return (
    <>
      <button
        type="button"
        className={styles.menuButton}
        aria-label="Project and account"
        popoverTarget={id}
      >
        {project && <span className={cx(ui.clipped, ui.muted, styles.muted)}>{project.name}</span>}
        <span className={ui.clipped}>{agent.name}</span>▾
      </button>
      <div
        id={id}
        className={styles.menu}
        popover="auto"
        // A link to the page that is open would leave it showing.
        onClickCapture={({ currentTarget }) => currentTarget.hidePopover()}
      >
        <p className={cx(ui.muted, styles.muted)}>
          {project ? `Your role in ${project.name}: ${project.role}` : "You are in no project"}
        </p>
        {project && <Link to={`/projects/${project.id}`}>This project</Link>}
        <Link to="/projects">All projects</Link>
        <Link to="/account">Account</Link>
        {is_operator && <Link to="/users">Users</Link>}
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      </div>
    </>
  );
}

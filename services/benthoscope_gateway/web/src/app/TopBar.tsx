import type { ReactNode } from "react";
import { Link, NavLink } from "react-router";
import { AccountMenu } from "../features/accounts/AccountMenu";
import { DisputesLink, IneffectiveAnswers } from "../features/annotations/Ineffective";
import { UnfinishedImportLink } from "../features/ecology/Imports";
import type { Schemas } from "../lib/api/client";
import { can } from "../lib/api/session";
import { OpenQuestion } from "../lib/ui/dialogs/confirming";
import logo from "../lib/ui/logo.svg";
import { cx, ui } from "../lib/ui/styles";
import { RefusedWrites, SaveStatus } from "./SaveStatus";
import styles from "./TopBar.module.css";

/**
 * Shows a tab for each `[address, name]`. An address is below `path` unless it starts with a slash.
 */
export function Views({ path, views }: { path: string; views: [string, string][] }) {
  return (
    <nav aria-label="Views">
      {views.map(([view, name]) => (
        <NavLink
          key={view}
          to={view.startsWith("/") ? view : `${path}${view && "/"}${view}`}
          end={!view}
        >
          {name}
        </NavLink>
      ))}
    </nav>
  );
}

export function TopBar({ volume, children }: { volume?: Schemas["Volume"]; children?: ReactNode }) {
  return (
    <>
      <header className={styles.topBar}>
        <Link to="/" className={styles.brand}>
          <img src={logo} alt="" /> Benthoscope
        </Link>
        {volume && (
          <Link
            to={`/volumes/${volume.id}`}
            className={cx(styles.volume, ui.clipped)}
            title={volume.name}
          >
            {volume.name}
          </Link>
        )}
        {children}
        <SaveStatus />
        {volume && <UnfinishedImportLink volume={volume} />}
        {volume && <DisputesLink volumeId={volume.id} />}
        {can("viewer") && (
          <nav aria-label="Project">
            <NavLink to="/labels">Labels</NavLink>
          </nav>
        )}
        <AccountMenu />
      </header>
      <RefusedWrites />
      <IneffectiveAnswers />
      <OpenQuestion />
    </>
  );
}

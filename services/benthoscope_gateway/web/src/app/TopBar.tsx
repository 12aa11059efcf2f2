import type { ReactNode } from "react";
import { Link, NavLink } from "react-router";
import { AccountMenu } from "../features/accounts/AccountMenu";
import { DisputesLink, IneffectiveAnswers } from "../features/annotations/Ineffective";
import { UnfinishedImportLink } from "../features/ecology/Imports";
import type { Schemas } from "../lib/api/client";
import { OpenQuestion } from "../lib/ui/dialogs/confirming";
import logo from "../lib/ui/logo.svg";
import { cx, ui } from "../lib/ui/styles";
import { RefusedWrites, SaveStatus } from "./SaveStatus";
import styles from "./TopBar.module.css";

type Props = {
  volume?: Schemas["Volume"];
  /** The tabs of the project, or of the volume's views. */
  children?: ReactNode;
  /** The row below the bar. */
  tools?: ReactNode;
};

export function TopBar({ volume, children, tools }: Props) {
  return (
    <>
      <header className={styles.topBar}>
        <div className={styles.place}>
          <Link to="/" className={styles.brand} title="All volumes">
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
        </div>
        {children}
        <SaveStatus />
        {volume && <UnfinishedImportLink volume={volume} />}
        {volume && <DisputesLink volumeId={volume.id} />}
        {volume && (
          <nav aria-label="Project">
            <NavLink to="/labels">Labels</NavLink>
          </nav>
        )}
        <AccountMenu />
      </header>
      {tools}
      <RefusedWrites />
      <IneffectiveAnswers />
      <OpenQuestion />
    </>
  );
}

import type { ReactNode } from "react";
import { Link, NavLink } from "react-router";
import { AccountMenu } from "../accounts/AccountMenu";
import type { Schemas } from "../api/client";
import { can } from "../api/session";
import { OpenQuestion } from "../ui/confirming";
import logo from "../ui/logo.svg";
import { DisputesLink, IneffectiveAnswers } from "../verdicts/Ineffective";
import { RefusedVerdicts, SaveStatus } from "../verdicts/SaveStatus";

/** Each view has its name, and its address: below `path`, unless it starts with a slash. */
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
      <header className="top-bar">
        <Link to="/" className="brand">
          <img src={logo} alt="" /> Benthoscope
        </Link>
        {volume && (
          <Link to={`/volumes/${volume.id}`} className="volume clipped" title={volume.name}>
            {volume.name}
          </Link>
        )}
        {children}
        <SaveStatus />
        {volume && <DisputesLink volumeId={volume.id} />}
        {can("viewer") && (
          <nav aria-label="Project">
            <NavLink to="/labels">Labels</NavLink>
          </nav>
        )}
        <AccountMenu />
      </header>
      <RefusedVerdicts />
      <IneffectiveAnswers />
      <OpenQuestion />
    </>
  );
}

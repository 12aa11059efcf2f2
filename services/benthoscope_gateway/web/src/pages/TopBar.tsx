import type { ReactNode } from "react";
import { Link } from "react-router";
import { AccountMenu } from "../accounts/AccountMenu";
import type { Schemas } from "../api/client";
import logo from "../ui/logo.svg";
import { RefusedVerdicts, SaveStatus } from "../verdicts/SaveStatus";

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
        <AccountMenu />
      </header>
      <RefusedVerdicts />
    </>
  );
}

import { Outlet } from "react-router";
import { TopBar } from "./TopBar";

/** Puts the top bar above the pages that belong to no volume. */
export function ProjectFrame() {
  return (
    <>
      <TopBar />
      <Outlet />
    </>
  );
}

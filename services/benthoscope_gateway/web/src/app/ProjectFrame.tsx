import { NavLink, Outlet } from "react-router";
import { can } from "../lib/api/session";
import { TopBar } from "./TopBar";
import { PROJECT_PAGES } from "./views";

/** Puts the top bar, with the project's tabs, above the pages that belong to no volume. */
export function ProjectFrame() {
  return (
    <>
      <TopBar>
        {can("viewer") && (
          <nav aria-label="Project">
            {PROJECT_PAGES.map(({ name, page }) => (
              <NavLink key={name} to={page}>
                {name}
              </NavLink>
            ))}
          </nav>
        )}
      </TopBar>
      <Outlet />
    </>
  );
}

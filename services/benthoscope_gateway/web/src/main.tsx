import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { HashRouter, Link, Outlet, Route, Routes } from "react-router";
import { AccountPage } from "./accounts/AccountPage";
import { ProjectPage } from "./accounts/ProjectPage";
import { ProjectsPage } from "./accounts/ProjectsPage";
import { SignedIn } from "./accounts/SignedIn";
import { UsersPage } from "./accounts/UsersPage";
import { queryClient } from "./api/queries";
import { session } from "./api/session";
import { GridPage } from "./grid/GridPage";
import { ExportPage, VolumeExportPage } from "./pages/ExportPage";
import { JobFrame } from "./pages/JobFrame";
import { JobPage } from "./pages/JobPage";
import { VolumePage } from "./pages/VolumePage";
import { VolumesPage } from "./pages/VolumesPage";
import { Notice, notify } from "./ui/notices";
import { Placeholder } from "./ui/states";
import { FirstImage, ImagePage } from "./viewer/ImagePage";
import { RefinePage } from "./viewer/RefinePage";
import "./styles/base.css";
import "./styles/pages.css";
import "./styles/workbench.css";
import "./styles/accounts.css";

// Such as full storage when a verdict is given: it must not pass unnoticed.
addEventListener("error", ({ error }) => error && notify(`That did not work: ${error.message}`));

const notFound = (
  <Placeholder title="There is no such page">
    <Link to="/">Go to the volumes</Link>
  </Placeholder>
);

const InProject = () => (session().project ? <Outlet /> : <ProjectsPage />);

createRoot(document.getElementById("app") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <SignedIn>
      <HashRouter>
        <Routes>
          <Route element={<InProject />}>
            <Route index element={<VolumesPage />} />
            <Route path="volumes/:volumeId" element={<VolumePage />} />
            <Route path="volumes/:volumeId/export" element={<VolumeExportPage />} />
            <Route path="jobs/:jobId" element={<JobFrame />}>
              <Route index element={<JobPage />} />
              <Route path="proposals" element={<GridPage stage={2} />} />
              <Route path="sweep" element={<GridPage stage={2} sweep />} />
              <Route path="refine" element={<RefinePage />} />
              <Route path="candidates" element={<GridPage stage={4} />} />
              <Route path="annotations" element={<GridPage stage={null} />} />
              <Route path="images" element={<FirstImage />} />
              <Route path="images/:imageId" element={<ImagePage />} />
              <Route path="export" element={<ExportPage />} />
            </Route>
          </Route>
          <Route path="projects" element={<ProjectsPage />} />
          <Route path="projects/:projectId" element={<ProjectPage />} />
          <Route path="account" element={<AccountPage />} />
          <Route path="users" element={<UsersPage />} />
          <Route path="*" element={notFound} />
        </Routes>
      </HashRouter>
    </SignedIn>
    <Notice />
  </QueryClientProvider>,
);

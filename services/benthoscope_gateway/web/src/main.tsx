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
import { AuditPage } from "./audit/AuditPage";
import { DuplicatesPage } from "./duplicates/DuplicatesPage";
import { FramesPage } from "./frames/FramesPage";
import { OverlapsPage } from "./frames/OverlapsPage";
import { ScalePage } from "./frames/ScalePage";
import { GridPage } from "./grid/GridPage";
import { LabelsPage } from "./labels/LabelsPage";
import { DisagreementsPage } from "./naming/DisagreementsPage";
import { NamesPage } from "./naming/NamesPage";
import { SplitChoice } from "./naming/SplitChoice";
import { SplitPage } from "./naming/SplitPage";
import { NumbersPage } from "./numbers/NumbersPage";
import { ExportPage } from "./pages/ExportPage";
import { JobFrame } from "./pages/JobFrame";
import { JobPage } from "./pages/JobPage";
import { VolumeFrame } from "./pages/VolumeFrame";
import { VolumePage } from "./pages/VolumePage";
import { VolumesPage } from "./pages/VolumesPage";
import { CarefulPage } from "./triage/CarefulPage";
import { RapidPage } from "./triage/RapidPage";
import { AnsweringFrame, TriageFrame } from "./triage/TriageFrame";
import { TriagePage } from "./triage/TriagePage";
import { TriagesPage } from "./triage/TriagesPage";
import { Notice, notify } from "./ui/notices";
import { Placeholder } from "./ui/states";
import { DisputesPage } from "./verdicts/DisputesPage";
import { FirstImage, ImagePage } from "./viewer/ImagePage";
import { RefinePage } from "./viewer/RefinePage";
import "./styles/base.css";
import "./styles/pages.css";
import "./styles/workbench.css";
import "./styles/accounts.css";
import "./styles/labels.css";
import "./styles/naming.css";
import "./styles/triage.css";
import "./styles/disputes.css";
import "./styles/ecology.css";

// Such as full storage when a verdict is given: it must not pass unnoticed.
addEventListener("error", ({ error }) => error && notify(`That did not work: ${error.message}`));

const notFound = (
  <Placeholder title="There is no such page">
    <Link to="/">Go to the volumes</Link>
  </Placeholder>
);

const InProject = () => (session().project ? <Outlet /> : <ProjectsPage />);

// A volume has these too, so that its annotations need no job.
const viewsOfBoth = (
  <>
    <Route path="annotations" element={<GridPage key="annotations" stage={null} />} />
    <Route path="images" element={<FirstImage />} />
    <Route path="images/:imageId" element={<ImagePage />} />
    <Route path="export" element={<ExportPage />} />
  </>
);

createRoot(document.getElementById("app") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <SignedIn>
      <HashRouter>
        <Routes>
          <Route element={<InProject />}>
            <Route index element={<VolumesPage />} />
            <Route path="labels" element={<LabelsPage />} />
            <Route path="volumes/:volumeId" element={<VolumeFrame />}>
              <Route index element={<VolumePage />} />
              <Route path="names" element={<NamesPage />} />
              <Route path="disagreements" element={<DisagreementsPage />} />
              <Route path="duplicates" element={<DuplicatesPage />} />
              <Route path="disputes" element={<DisputesPage />} />
              <Route path="split" element={<SplitChoice />} />
              <Route path="split/:labelId" element={<SplitPage />} />
              <Route path="numbers" element={<NumbersPage />} />
              <Route path="frames" element={<FramesPage />} />
              <Route path="scale" element={<ScalePage />} />
              <Route path="overlaps" element={<OverlapsPage />} />
              <Route path="audits/:auditId" element={<AuditPage />} />
              <Route path="triages" element={<TriagesPage />} />
              <Route path="triages/:triageId" element={<TriageFrame />}>
                <Route index element={<TriagePage />} />
                <Route element={<AnsweringFrame />}>
                  <Route path="careful" element={<CarefulPage />} />
                  <Route path="rapid" element={<RapidPage />} />
                </Route>
              </Route>
              {viewsOfBoth}
            </Route>
            <Route path="jobs/:jobId" element={<JobFrame />}>
              <Route index element={<JobPage />} />
              <Route path="proposals" element={<GridPage key="proposals" stage={2} />} />
              <Route path="sweep" element={<GridPage stage={2} sweep />} />
              <Route path="refine" element={<RefinePage />} />
              <Route path="candidates" element={<GridPage key="candidates" stage={4} />} />
              {viewsOfBoth}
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

// These come first, so that a component's own styles win over the shared ones.
import "./base.css";
import "../lib/ui/styles";

import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { HashRouter, Link, Outlet, Route, Routes } from "react-router";
import { AccountPage } from "../features/accounts/AccountPage";
import { ProjectPage } from "../features/accounts/ProjectPage";
import { ProjectsPage } from "../features/accounts/ProjectsPage";
import { UsersPage } from "../features/accounts/UsersPage";
import { DuplicatesPage } from "../features/annotations/duplicates/DuplicatesPage";
import { BulkPage } from "../features/bulk/BulkPage";
import { DisagreementsPage } from "../features/classification/DisagreementsPage";
import { NamesPage } from "../features/classification/NamesPage";
import { SplitChoice } from "../features/classification/splitting/SplitChoice";
import { SplitPage } from "../features/classification/splitting/SplitPage";
import { CompareFrame } from "../features/comparison/CompareFrame";
import { FiguresPage } from "../features/comparison/FiguresPage";
import { LabellingPage } from "../features/cover/grid/LabellingPage";
import { SubstratesPage } from "../features/cover/map/SubstratesPage";
import { SurveyFrame } from "../features/cover/SurveyFrame";
import { CoverStart, NewSurveyPage } from "../features/cover/surveys/CoverStart";
import { CoverPage } from "../features/cover/table/CoverPage";
import { FirstImage, PointsPage } from "../features/cover/viewer/PointsPage";
import { AuditPage } from "../features/ecology/audits/AuditPage";
import { NumbersPage } from "../features/ecology/NumbersPage";
import { ExportPage } from "../features/exchange/ExportPage";
import { FramesPage } from "../features/frames/FramesPage";
import { OverlapsPage } from "../features/frames/OverlapsPage";
import { ScalePage } from "../features/frames/scale/ScalePage";
import { CandidatesPage, JobHome, JobPage } from "../features/jobs/JobPage";
import { ReviewStart } from "../features/jobs/ReviewStart";
import { CataloguePage } from "../features/labels/catalogue/CataloguePage";
import { LabelsPage } from "../features/labels/editing/LabelsPage";
import { BoardPage } from "../features/leaderboard/BoardPage";
import { ModelsPage } from "../features/leaderboard/ModelsPage";
import { FreezeSelected } from "../features/leaderboard/sets/Freezing";
import { TestImagesPage } from "../features/leaderboard/sets/TestImagesPage";
import { ComparedMap, VolumeMap } from "../features/maps/MapPage";
import { NavigationPage } from "../features/navigation/NavigationPage";
import { SegmentsPage } from "../features/navigation/SegmentsPage";
import { ComparedReport } from "../features/reports/ComparedReport";
import { ReportPage } from "../features/reports/ReportPage";
import { DisputesPage } from "../features/review/DisputesPage";
import { GridPage, StagePage } from "../features/review/GridPage";
import { OutlinesPage } from "../features/review/outlines/OutlinesPage";
import { ProjectGridPage } from "../features/review/ProjectGridPage";
import { RefinePage } from "../features/review/RefinePage";
import { CarefulPage } from "../features/triage/answering/CarefulPage";
import { RapidPage } from "../features/triage/answering/RapidPage";
import { AnsweringFrame, TriageFrame } from "../features/triage/TriageFrame";
import { TriagePage } from "../features/triage/TriagePage";
import { TriagesPage } from "../features/triage/TriagesPage";
import { ImagePage } from "../features/volumes/images/ImagePage";
import { GalleryPage } from "../features/volumes/overview/GalleryPage";
import { FirstVideo, VideoPage } from "../features/volumes/videos/VideoPage";
import { queryClient } from "../lib/api/queries";
import { session } from "../lib/api/session";
import { Notice, notify } from "../lib/ui/notices";
import { Placeholder } from "../lib/ui/states";
import { ProjectFrame } from "./ProjectFrame";
import { SignedIn } from "./SignedIn";
import { TopBar } from "./TopBar";
import { JobFrame, VolumeFrame } from "./VolumeFrame";
import { VolumePage } from "./VolumePage";
import { VolumesPage } from "./VolumesPage";
import { COMPARE_TABS } from "./views";

// Such as full storage when a verdict is given: it must not pass unnoticed.
addEventListener("error", ({ error }) => error && notify(`That did not work: ${error.message}`));

const notFound = (
  <Placeholder title="There is no such page">
    <Link to="/">Go to the volumes</Link>
  </Placeholder>
);

const InProject = () =>
  session().project ? (
    <Outlet />
  ) : (
    <>
      <TopBar />
      <ProjectsPage />
    </>
  );

// A volume has these too, so that its annotations need no job.
const viewsOfBoth = (
  <>
    <Route path="annotations" element={<GridPage key="annotations" stage={null} />} />
    <Route path="images" element={<GalleryPage />} />
    <Route path="images/:imageId" element={<ImagePage />} />
    <Route path="videos" element={<FirstVideo />} />
    <Route path="videos/:videoId" element={<VideoPage />} />
    <Route path="export" element={<ExportPage />} />
  </>
);

createRoot(document.getElementById("app") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <SignedIn>
      <HashRouter>
        <Routes>
          <Route element={<InProject />}>
            <Route element={<ProjectFrame />}>
              <Route index element={<VolumesPage />} />
              <Route path="annotations" element={<ProjectGridPage />} />
              <Route path="models" element={<ModelsPage />} />
              <Route path="models/test-sets/:testSetId" element={<BoardPage />} />
              <Route path="models/test-sets/:testSetId/images" element={<TestImagesPage />} />
              <Route path="compare" element={<CompareFrame tabs={COMPARE_TABS} />}>
                <Route index element={<FiguresPage />} />
                <Route path="map" element={<ComparedMap />} />
                <Route path="report" element={<ComparedReport />} />
              </Route>
              <Route path="catalogue" element={<CataloguePage />} />
              <Route path="labels" element={<LabelsPage />} />
            </Route>
            <Route path="volumes/:volumeId" element={<VolumeFrame />}>
              <Route index element={<VolumePage />} />
              <Route path="review" element={<ReviewStart />} />
              <Route path="report" element={<ReportPage />} />
              <Route path="names" element={<NamesPage />} />
              <Route path="disagreements" element={<DisagreementsPage />} />
              <Route path="duplicates" element={<DuplicatesPage />} />
              <Route path="outlines" element={<OutlinesPage />} />
              <Route path="disputes" element={<DisputesPage />} />
              <Route path="split" element={<SplitChoice />} />
              <Route path="split/:labelId" element={<SplitPage />} />
              <Route path="cover" element={<CoverStart />} />
              <Route path="cover/new" element={<NewSurveyPage />} />
              <Route path="cover/:surveyId" element={<SurveyFrame />}>
                <Route index element={<CoverPage />} />
                <Route path="label" element={<LabellingPage />} />
                <Route path="images" element={<FirstImage />} />
                <Route path="images/:imageId" element={<PointsPage />} />
              </Route>
              <Route path="numbers" element={<NumbersPage />} />
              <Route path="map" element={<VolumeMap />} />
              <Route path="segments" element={<SegmentsPage />} />
              <Route path="substrates" element={<SubstratesPage />} />
              <Route path="navigation" element={<NavigationPage />} />
              <Route path="frames" element={<FramesPage MoreActions={FreezeSelected} />} />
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
              <Route index element={<JobHome />} />
              <Route path="progress" element={<JobPage />} />
              <Route path="proposals" element={<StagePage stage={2} />} />
              <Route path="sweep" element={<GridPage stage={2} sweep />} />
              <Route path="refine" element={<RefinePage />} />
              <Route path="candidates" element={<CandidatesPage />} />
              <Route path="bulk" element={<BulkPage />} />
              {viewsOfBoth}
            </Route>
          </Route>
          <Route element={<ProjectFrame />}>
            <Route path="projects" element={<ProjectsPage />} />
            <Route path="projects/:projectId" element={<ProjectPage />} />
            <Route path="account" element={<AccountPage />} />
            <Route path="users" element={<UsersPage />} />
          </Route>
          <Route path="*" element={notFound} />
        </Routes>
      </HashRouter>
    </SignedIn>
    <Notice />
  </QueryClientProvider>,
);

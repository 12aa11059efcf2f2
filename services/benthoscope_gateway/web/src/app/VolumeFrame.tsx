import { useQuery } from "@tanstack/react-query";
import { Outlet, useParams } from "react-router";
import { volumeQuery } from "../lib/api/queries";
import type { Workspace } from "../lib/api/workspace";
import { TopBar, Views } from "./TopBar";

const VIEWS = {
  "": "Volume",
  names: "Names",
  annotations: "Annotations",
  duplicates: "Duplicates",
  disagreements: "Disagreements",
  split: "Split",
  triages: "Triage",
  images: "Images",
  frames: "Frames",
  numbers: "Numbers",
};

/** Puts the top bar and the volume's tabs around the views that need no job. */
export function VolumeFrame() {
  const volumeId = Number(useParams().volumeId);
  const workspace: Workspace = { volumeId, path: `/volumes/${volumeId}` };
  return (
    <>
      <TopBar volume={useQuery(volumeQuery(volumeId)).data}>
        <Views path={workspace.path} views={Object.entries(VIEWS)} />
      </TopBar>
      <Outlet key={volumeId} context={workspace} />
    </>
  );
}

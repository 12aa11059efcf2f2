import { useQuery } from "@tanstack/react-query";
import { Outlet, useParams } from "react-router";
import { volumeQuery } from "../lib/api/queries";
import type { Place } from "../lib/api/workspace";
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

/** What a volume's own views have around them. They need no job. */
export function VolumeFrame() {
  const volumeId = Number(useParams().volumeId);
  const place: Place = { volumeId, path: `/volumes/${volumeId}` };
  return (
    <>
      <TopBar volume={useQuery(volumeQuery(volumeId)).data}>
        <Views path={place.path} views={Object.entries(VIEWS)} />
      </TopBar>
      <Outlet key={volumeId} context={place} />
    </>
  );
}

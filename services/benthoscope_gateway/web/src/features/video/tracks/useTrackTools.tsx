/** What she can do with an animal's track and its video, from any patch or shape. */

import { useMutation, useQueries } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { create } from "zustand";
import { queryClient } from "../../../lib/api/queries";
import { useWorkspaceIfAny } from "../../../lib/api/workspace";
import { keepFocus, type Shortcut } from "../../../lib/ui/keys";
import { notify } from "../../../lib/ui/notices";
import { cx, ui } from "../../../lib/ui/styles";
import type { Frame } from "../../annotations/editor";
import { type Region, type Target, targetOf, volumesOf } from "../../annotations/regions";
import { Clip } from "../Clip";
import { videoOf, videosQuery } from "../queries";
import { join } from "./arranging";
import styles from "./Joining.module.css";
import { sightingsQuery } from "./queries";
import { Sightings } from "./Sightings";

/** The first of two tracks to join. The second may be on another page of the volume or the project. */
const useFirst = create<{ target?: Target; volumeId?: number }>(() => ({}));
const forgetFirst = () => useFirst.setState({ target: undefined });

export const TRACK_KEYS = {
  play: { keys: ["Shift+V"], shown: "⇧V", label: "Play the video" },
  sightings: { keys: ["Shift+S"], shown: "⇧S", label: "Sightings; split" },
  join: { keys: ["Shift+J"], shown: "⇧J", label: "Join to a track", edits: true },
};

/** On a project's page, it works in the volumes of the regions that are `shown`. */
export function useTrackTools(shown: Region[] = []) {
  const volumeId = useWorkspaceIfAny()?.volumeId;
  const queries = (volumeId ? [volumeId] : volumesOf(shown)).map(videosQuery);
  const videos = useQueries({ queries }).flatMap(({ data }) => data ?? []);
  const [opened, open] = useState<ReactNode>();
  const first = useFirst((state) => (state.volumeId === volumeId ? state.target : undefined));
  const joining = useMutation({
    mutationFn: ([one, other]: [Target, Region]) => join(other.volume_id, one, targetOf(other)),
  });
  const onClose = () => open(undefined);
  return {
    hasVideo: videos.length > 0,
    isFromVideo: ({ filename }: Frame) => !!videoOf(videos, filename),
    play(frame: Frame, region?: Region) {
      const own = videos.filter(({ volume_id }) => !region || volume_id === region.volume_id);
      const video = videoOf(own, frame.filename);
      if (video) open(<Clip videoId={video.id} {...{ frame, region, onClose }} />);
      else notify("This image is not from a video.");
    },
    showSightings({ id, volume_id, track_length }: Region) {
      if (track_length > 1)
        open(<Sightings volumeId={volume_id} regionId={id} onClose={onClose} />);
      else notify("This is the animal’s only sighting.");
    },
    join(region: Region) {
      if (!first) return useFirst.setState({ target: targetOf(region), volumeId });
      forgetFirst();
      if (first.ref !== region.ref) joining.mutate([first, region]);
    },
    /** Render this for the dialogs and the hint. */
    dialog: (
      <>
        {opened}
        {first && (
          <p className={cx(ui.banner, styles.joining)} role="status">
            Now go to another sighting of this animal, and press Shift+J there.
            <button type="button" onClick={forgetFirst} {...keepFocus}>
              Cancel
            </button>
          </p>
        )}
      </>
    ),
  };
}

/** Returns the shortcuts for the selected region of a viewer. `goTo` shows another sighting. */
export function useTrackActions(selected: Region | undefined, goTo: (next: Region) => void) {
  const tools = useTrackTools();
  const stepping = useMutation({
    async mutationFn([{ id }, by]: [Region, number]) {
      const all = await queryClient.fetchQuery(sightingsQuery(id));
      return all[all.findIndex((each) => each.id === id) + by];
    },
  });
  function step(region: Region, by: number) {
    stepping.mutate([region, by], {
      onSuccess: (next) =>
        next ? goTo(next) : notify(`This is its ${by > 0 ? "last" : "first"} sighting.`),
    });
  }
  const shortcuts: Shortcut[] = [];
  if (selected && selected.track_length > 1) {
    shortcuts.push(
      { keys: [","], shown: ",", label: "Previous sighting", run: () => step(selected, -1) },
      { keys: ["."], shown: ".", label: "Next sighting", run: () => step(selected, 1) },
      { ...TRACK_KEYS.sightings, run: () => tools.showSightings(selected) },
    );
  }
  if (selected) shortcuts.push({ ...TRACK_KEYS.join, run: () => tools.join(selected) });
  return { ...tools, shortcuts };
}

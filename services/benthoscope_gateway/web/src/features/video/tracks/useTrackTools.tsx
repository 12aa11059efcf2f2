/** What she can do with an animal's track and its video, from any patch or shape. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { create } from "zustand";
import { queryClient } from "../../../lib/api/queries";
import { useWorkspace } from "../../../lib/api/workspace";
import { keepFocus, type Shortcut } from "../../../lib/ui/keys";
import { notify } from "../../../lib/ui/notices";
import { cx, ui } from "../../../lib/ui/styles";
import type { Frame } from "../../annotations/editor";
import { type Region, type Target, targetOf } from "../../annotations/regions";
import { Clip } from "../Clip";
import { videoOf, videosQuery } from "../queries";
import { join } from "./arranging";
import styles from "./Joining.module.css";
import { sightingsQuery } from "./queries";
import { Sightings } from "./Sightings";

/** The first of two tracks to join. The second may be on another page. */
const useFirst = create<{ target?: Target; volumeId?: number }>(() => ({}));
const forgetFirst = () => useFirst.setState({ target: undefined });

export const TRACK_KEYS = {
  play: { keys: ["Shift+V"], shown: "⇧V", label: "Play the video" },
  sightings: { keys: ["Shift+S"], shown: "⇧S", label: "Sightings; split" },
  join: { keys: ["Shift+J"], shown: "⇧J", label: "Join to a track", edits: true },
};

export function useTrackTools() {
  const { volumeId } = useWorkspace();
  const { data: videos } = useQuery(videosQuery(volumeId));
  const [opened, open] = useState<ReactNode>();
  const first = useFirst((state) => (state.volumeId === volumeId ? state.target : undefined));
  const joining = useMutation({ mutationFn: (both: [Target, Target]) => join(volumeId, ...both) });
  const onClose = () => open(undefined);
  return {
    hasVideo: !!videos?.length,
    isFromVideo: ({ filename }: Frame) => !!videoOf(videos, filename),
    play(frame: Frame, region?: Region) {
      const video = videoOf(videos, frame.filename);
      if (video) open(<Clip videoId={video.id} {...{ frame, region, onClose }} />);
      else notify("This image is not from a video.");
    },
    showSightings({ id, track_length }: Region) {
      if (track_length > 1) open(<Sightings regionId={id} onClose={onClose} />);
      else notify("This is the animal’s only sighting.");
    },
    join(region: Region) {
      if (!first) return useFirst.setState({ target: targetOf(region), volumeId });
      forgetFirst();
      if (first.ref !== region.ref) joining.mutate([first, targetOf(region)]);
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

/** Marking a stretch of a video to exclude, and the list of those that are. */

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { can } from "../../lib/api/session";
import { keepFocus, type Shortcut } from "../../lib/ui/keys";
import { notify } from "../../lib/ui/notices";
import { ui } from "../../lib/ui/styles";
import { exclude, include, type Stretch, stretchText, useExclusions } from "./exclusions";
import type { Playback } from "./playback";
import type { Video } from "./queries";
import styles from "./StretchList.module.css";

// A stretch that ends this near to the video's start or end is meant to reach it.
const SNAP_S = 0.1;

export function useStretches(video: Video, playback: Playback) {
  const [markS, setMark] = useState<number>();
  const adding = useMutation({
    mutationFn: (stretch: Stretch) => exclude(video, stretch),
    onSuccess: (_, stretch) => notify(`Excluded ${stretchText(stretch)}. Z takes it back.`),
  });
  function add(fromS: number, toS: number) {
    const [startS, endS] = [Math.min(fromS, toS), Math.max(fromS, toS)];
    if (startS === endS) return notify("Play or step to the other end of the stretch first.");
    setMark(undefined);
    adding.mutate({
      start_s: startS < SNAP_S ? 0 : Math.floor(1000 * startS) / 1000,
      end_s: Math.ceil(1000 * (endS > video.length_s - SNAP_S ? video.length_s : endS)) / 1000,
    });
  }
  function mark() {
    const { pictureS, clockS } = playback.state.getState();
    if (markS === undefined) return setMark(pictureS ?? clockS);
    playback.pause();
    add(markS, pictureS ?? clockS);
  }
  const label = markS === undefined ? "Exclude from here" : "Exclude up to here";
  const marking: Shortcut = { keys: ["d"], shown: "D", label, run: mark, edits: true };
  return {
    exclusions: useExclusions(video),
    markS,
    add,
    marking,
    cancelling: markS === undefined ? [] : [{ keys: ["Escape"], run: () => setMark(undefined) }],
    hint:
      markS === undefined
        ? ""
        : "Play or move to the other end of the stretch, and press D again. Esc calls it off.",
  };
}

type Props = { video: Video; playback: Playback; exclusions: Stretch[] };

export function StretchList({ video, playback, exclusions }: Props) {
  if (!exclusions.length) return null;
  return (
    <section className={styles.stretches} aria-label="Excluded stretches">
      <h2>Excluded stretches</h2>
      {exclusions.map((stretch) => (
        <div className={ui.row} key={`${stretch.start_s} ${stretch.end_s}`}>
          <button
            type="button"
            className={styles.times}
            onClick={() => playback.seek(stretch.start_s)}
            {...keepFocus}
          >
            {stretchText(stretch)}
          </button>
          {can("annotator") && (
            <button type="button" onClick={() => include(video, stretch)} {...keepFocus}>
              Include
            </button>
          )}
        </div>
      ))}
    </section>
  );
}

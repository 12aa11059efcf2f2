import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { useStore } from "zustand";
import { queryClient, readAnew } from "../../lib/api/queries";
import { notify } from "../../lib/ui/notices";
import type { Playback } from "./playback";
import { byTime, framesQuery, takeFrame, type Video, type VideoFrame, viewsKey } from "./queries";
import { itemAt } from "./times";

/** The stored frame at which the player rests. Only on such a frame can she draw. */
export function useHeldFrame(video: Video, frames: VideoFrame[], playback: Playback) {
  const held = useStore(playback.state, ({ isPlaying, pictureS }) =>
    pictureS === undefined || (isPlaying && playback.element)
      ? undefined
      : itemAt(frames, pictureS),
  );
  const last = useRef(frames[0] as VideoFrame);
  if (held) last.current = held;

  function goTo({ seconds }: Pick<VideoFrame, "seconds">) {
    playback.pause();
    playback.seek(seconds, true);
  }
  const taking = useMutation({
    mutationFn: (seconds: number) => takeFrame(video.id, seconds),
    onSuccess(frame) {
      queryClient.setQueryData(framesQuery(video.id).queryKey, (known = []) =>
        [...known.filter(({ image_id }) => image_id !== frame.image_id), frame].sort(byTime),
      );
      void readAnew(["volumes"]);
      void readAnew(viewsKey(video.id));
    },
  });
  /** Pauses, takes the picture that is shown into the volume if need be, and then calls `act`. */
  function hold(act: (frame: VideoFrame) => void) {
    const { pictureS } = playback.state.getState();
    if (taking.isPending) return;
    if (pictureS === undefined) return notify("The picture is still on its way. Try again.");
    const stored = itemAt(frames, pictureS);
    if (stored) {
      if (stored !== held) goTo(stored);
      return act(stored);
    }
    playback.pause();
    const { clockS } = playback.state.getState();
    taking.mutate(pictureS, {
      onSuccess(frame) {
        // She may have gone on meanwhile.
        if (playback.state.getState().clockS !== clockS) return;
        goTo(frame);
        act(frame);
      },
    });
  }
  return { held, frame: last.current, isTaking: taking.isPending, goTo, hold };
}

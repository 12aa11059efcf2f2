import { useEffect, useEffectEvent, useState } from "react";
import { playableFormat } from "./feed";
import { Film, type Playback, Slides } from "./playback";
import type { Video, VideoFrame } from "./queries";

/** Says why only the stored frames can be shown, if that is so. */
export function whyNoFilm({ has_file }: Video): string | undefined {
  if (!has_file) {
    return (
      "The video’s file is not to be found, so only its stored frames are shown. " +
      "Connect its drive, relink the volume, or upload the file again."
    );
  }
  if (!playableFormat()) return "This browser cannot play video, so stored frames are shown.";
}

/** Returns a playback that lasts as long as the component. `begin` is called once for each. */
export function usePlayback(
  video: Video,
  frames: VideoFrame[],
  begin: (playback: Playback) => void,
): Playback | undefined {
  const [playback, setPlayback] = useState<Playback>();
  const isFilm = !whyNoFilm(video);
  const open = useEffectEvent(() => {
    const opened = isFilm ? new Film(video.id, video.length_s) : new Slides(frames);
    begin(opened);
    return opened;
  });
  useEffect(() => {
    const opened = open();
    setPlayback(opened);
    return () => opened.close();
  }, [video.id, isFilm]);
  return playback;
}

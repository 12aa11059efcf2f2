/** Plays the seconds around a sighting over and over, with its animal marked. */

import { useQuery } from "@tanstack/react-query";
import type { KeyboardEvent } from "react";
import { Link } from "react-router";
import { useStore } from "zustand";
import { imageQuery } from "../../lib/api/queries";
import { pathTo, useWorkspaceIfAny } from "../../lib/api/workspace";
import { saved } from "../../lib/outbox";
import { Dialog } from "../../lib/ui/dialogs/Dialog";
import { ShortcutButton } from "../../lib/ui/keys";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import type { Frame } from "../annotations/editor";
import { idOf, type Region, targetOf } from "../annotations/regions";
import { Viewport } from "../annotations/viewer/Viewport";
import styles from "./Clip.module.css";
import { focusOnceOpen } from "./focus";
import type { Playback } from "./playback";
import { framesQuery, type Video, type VideoFrame, videoQuery } from "./queries";
import { Clock, MovingShapes, Picture, Waiting } from "./Screen";
import { itemAt, itemBeside } from "./times";
import { usePlayback, whyNoFilm } from "./usePlayback";

const AROUND_S = 2;

/** The address of the player at a time, with a region of the frame there selected. */
export function playerLink(path: string, videoId: number, seconds: number, ref?: string): string {
  const query = new URLSearchParams({ at: String(seconds), ...(ref && { region: ref }) });
  return `${path}/videos/${videoId}?${query}`;
}

type Props = {
  videoId: number;
  frame: Frame;
  /** A region of that frame. */
  region?: Region;
  onClose: () => void;
};

export function Clip({ videoId, frame, region, onClose }: Props) {
  const video = useQuery(videoQuery(videoId));
  const image = useQuery(imageQuery(frame.image_id));
  const needsFrames = !!video.data && !!whyNoFilm(video.data);
  const frames = useQuery({ ...framesQuery(videoId), enabled: needsFrames });
  const markedId = useQuery({
    queryKey: ["id of", region?.ref],
    queryFn: () => saved().then(() => region && idOf(targetOf(region))),
    enabled: !!region && !region.id,
  });
  const pending = [video, image, ...(needsFrames ? [frames] : [])].find(({ data }) => !data);
  return (
    <Dialog label="The seconds around it" className={cx(ui.card, styles.clip)} onClose={onClose}>
      {pending || !video.data ? (
        <Pending query={pending ?? video} what="the video" />
      ) : (
        <Loop
          {...{ frame, region, onClose }}
          video={video.data}
          frames={frames.data ?? []}
          seconds={image.data?.video_time_s ?? 0}
          markedId={region?.id || markedId.data}
        />
      )}
    </Dialog>
  );
}

type LoopProps = Omit<Props, "videoId"> & {
  video: Video;
  frames: VideoFrame[];
  seconds: number;
  markedId?: number;
};

function Loop(props: LoopProps) {
  const { video, frames, seconds } = props;
  const beside = (by: number) => itemBeside(frames, seconds, by)?.seconds ?? seconds;
  // Stored frames may lie further apart than the clip is long.
  const reachOf = (by: number) =>
    Math.max(AROUND_S, whyNoFilm(video) ? by * (beside(by) - seconds) : 0);
  const [startS, endS] = [Math.max(seconds - reachOf(-1), 0), seconds + reachOf(1)];
  const playback = usePlayback(video, frames, (opened) => {
    opened.loop = { startS, endS };
    opened.seek(startS);
    opened.play();
  });
  return playback && <Playing {...props} playback={playback} />;
}

function Playing(props: LoopProps & { playback: Playback }) {
  const { video, frames, frame, region, seconds, markedId, playback, onClose } = props;
  const path = pathTo(video.volume_id, useWorkspaceIfAny());
  const { element, state } = playback;
  const isPlaying = useStore(state, (now) => now.isPlaying);
  const slide = useStore(state, ({ clockS }) => (element ? undefined : itemAt(frames, clockS)));
  const toggle = () => (isPlaying ? playback.pause() : playback.play());
  const keys: Record<string, () => void> = {
    " ": toggle,
    ARROWLEFT: () => playback.step(-1),
    ARROWRIGHT: () => playback.step(1),
    V: onClose,
  };
  function onKeyDown(event: KeyboardEvent) {
    const run = keys[event.key.toUpperCase()];
    if (!run || event.ctrlKey || event.metaKey) return;
    // Once the dialog is closed, the page would take the same key for itself.
    event.stopPropagation();
    event.preventDefault();
    if (!event.repeat || event.key.startsWith("Arrow")) run();
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: The buttons in it show these keys.
    <div className={styles.playing} tabIndex={-1} ref={focusOnceOpen} onKeyDown={onKeyDown}>
      {whyNoFilm(video) && <p className={ui.banner}>{whyNoFilm(video)}</p>}
      <div className={styles.screen}>
        <Viewport
          frame={slide ?? frame}
          scene={video.id}
          backdrop={element && <Picture element={element} />}
          hidesImage={!!element}
        >
          {(scale) => <MovingShapes {...{ playback, scale, markedId }} videoId={video.id} />}
        </Viewport>
        <Waiting playback={playback} />
      </div>
      <div className={ui.row}>
        <ShortcutButton
          shortcut={{ keys: [], shown: "Space", label: isPlaying ? "Pause" : "Play", run: toggle }}
        />
        <Clock playback={playback} lengthS={video.length_s} />
        <span className={cx(ui.spacer, ui.clipped, ui.muted)}>{video.filename}</span>
        <Link to={playerLink(path, video.id, seconds, region?.ref)}>Open in the player</Link>
        <ShortcutButton shortcut={{ keys: [], shown: "Esc", label: "Close", run: onClose }} />
      </div>
    </div>
  );
}

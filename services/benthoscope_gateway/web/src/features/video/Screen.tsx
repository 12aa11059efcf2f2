/** The parts of a `Viewport` that show a video. */

import { useQuery } from "@tanstack/react-query";
import { useCallback } from "react";
import { useStore } from "zustand";
import { Ring } from "../annotations/viewer/regions/Ring";
import { useReviewTree } from "../labels/levels";
import { shapesAt, shapesFromOthers } from "./gliding";
import type { Playback } from "./playback";
import { SCENE_S, sceneQuery, viewsQuery } from "./queries";
import styles from "./Screen.module.css";
import { clockText, itemAt } from "./times";

export function Picture({ element }: { element: HTMLVideoElement }) {
  const attach = useCallback(
    (parent: HTMLElement | null) => parent?.replaceChildren(element),
    [element],
  );
  return <div className={styles.picture} ref={attach} />;
}

type ShapesProps = {
  playback: Playback;
  videoId: number;
  scale: number;
  /** Only this region's animal is drawn, and boldly. */
  markedId?: number;
  hidesUnreviewed?: boolean;
  /** The stored frame's own shapes are drawn already, so only those of other frames are, faintly. */
  isHeld?: boolean;
  /** Is told the frame and the sighting that a clicked shape comes from. */
  onClick?: (imageId: number | undefined, regionId: number) => void;
};

export function MovingShapes(props: ShapesProps) {
  const { playback, videoId, scale, markedId, hidesUnreviewed, isHeld, onClick } = props;
  const tree = useReviewTree();
  const pictureS = useStore(playback.state, (state) => state.pictureS);
  const second = useStore(playback.state, (state) => Math.floor(state.clockS));
  const part = Math.floor((pictureS ?? second) / SCENE_S);
  const { data: scene } = useQuery(sceneQuery(videoId, part, markedId));
  useQuery(sceneQuery(videoId, part + 1, markedId));
  const views = useViews(playback, videoId, second);
  useViews(playback, videoId, second + 1);
  useViews(playback, videoId, second + 2);
  if (!scene || pictureS === undefined) return null;
  // Until the seabed's place is known, a shape would only jump from a wrong one.
  if (playback.element && views.isPending && !itemAt(scene.frames, pictureS)) return null;
  const shapes = (isHeld ? shapesFromOthers : shapesAt)(scene.frames, views.data, pictureS);
  return (
    <g className={isHeld ? styles.fromOthers : undefined}>
      {shapes
        .filter(({ sighting }) => !(hidesUnreviewed && sighting.status === "unreviewed"))
        .map(({ sighting: { region_id, status, label_ids }, imageId, circle, geometry }) => (
          <Ring
            key={region_id}
            region={{ ...circle, geometry, status, label_ids, outline: null }}
            scale={scale}
            labelId={tree.allAtLevel(label_ids)[0]}
            caption={tree.caption(label_ids)}
            selected={!!markedId}
            onClick={onClick && (() => onClick(imageId, region_id))}
          />
        ))}
    </g>
  );
}

/** It waits for the piece, which the server would otherwise transcode twice. */
function useViews(playback: Playback, videoId: number, second: number) {
  const enabled = useStore(playback.state, () => playback.hasPiece(second));
  return useQuery({ ...viewsQuery(videoId, second), enabled });
}

/** Says over the picture why it stands still. */
export function Waiting({ playback }: { playback: Playback }) {
  const text = useStore(playback.state, ({ isWaiting, problem }) =>
    isWaiting ? (problem ? `${problem}.` : "Loading…") : "",
  );
  return text ? (
    <p className={styles.waiting} role="status">
      {text}
    </p>
  ) : null;
}

export function Clock({ playback, lengthS }: { playback: Playback; lengthS: number }) {
  const text = useStore(playback.state, ({ pictureS, clockS, isPlaying }) =>
    isPlaying ? clockText(clockS, 1) : clockText(pictureS ?? clockS, 2),
  );
  return (
    <span className={styles.clock} role="timer">
      {text} / {clockText(lengthS, lengthS < 60 ? 1 : 0)}
    </span>
  );
}

/** The parts of a `Viewport` that show a video. */

import { useQuery } from "@tanstack/react-query";
import { useCallback } from "react";
import { useStore } from "zustand";
import { Ring } from "../annotations/viewer/Ring";
import { useReviewTree } from "../labels/levels";
import { shapesAt } from "./gliding";
import type { Playback } from "./playback";
import { SCENE_S, sceneQuery } from "./queries";
import styles from "./Screen.module.css";
import { clockText } from "./times";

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
  /** Is told the frame and the sighting that a clicked shape comes from. */
  onClick?: (imageId: number | undefined, regionId: number) => void;
};

export function MovingShapes(props: ShapesProps) {
  const { playback, videoId, scale, markedId, hidesUnreviewed, onClick } = props;
  const tree = useReviewTree();
  const pictureS = useStore(playback.state, (state) => state.pictureS);
  const part = useStore(playback.state, (state) =>
    Math.floor((state.pictureS ?? state.clockS) / SCENE_S),
  );
  const { data: scene } = useQuery(sceneQuery(videoId, part, markedId));
  useQuery(sceneQuery(videoId, part + 1, markedId));
  if (!scene || pictureS === undefined) return null;
  const frameOf = (regionId: number) =>
    scene.frames.find(({ sightings }) => sightings.some((each) => each.region_id === regionId));
  return shapesAt(scene.frames, pictureS)
    .filter(({ sighting }) => !(hidesUnreviewed && sighting.status === "unreviewed"))
    .map(({ sighting: { region_id, status, label_ids }, circle, geometry }) => (
      <Ring
        key={region_id}
        region={{ ...circle, geometry, status, label_ids, outline: null }}
        scale={scale}
        labelId={tree.allAtLevel(label_ids)[0]}
        caption={tree.caption(label_ids)}
        selected={!!markedId}
        onClick={onClick && (() => onClick(frameOf(region_id)?.image_id, region_id))}
      />
    ));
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

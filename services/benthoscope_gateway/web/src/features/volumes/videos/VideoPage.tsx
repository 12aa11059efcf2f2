import { useQuery } from "@tanstack/react-query";
import { Navigate, useParams, useSearchParams } from "react-router";
import { useWorkspace } from "../../../lib/api/workspace";
import { Pending, Placeholder } from "../../../lib/ui/states";
import {
  framesQuery,
  type Video,
  type VideoFrame,
  videoQuery,
  videosQuery,
} from "../../video/queries";
import { itemAt } from "../../video/times";
import { usePlayback } from "../../video/usePlayback";
import { Player } from "./Player";

export function FirstVideo() {
  const { volumeId, path } = useWorkspace();
  const query = useQuery(videosQuery(volumeId));
  if (!query.data) return <Pending query={query} what="the videos" />;
  const [first] = query.data;
  if (first) return <Navigate to={`${path}/videos/${first.id}`} replace />;
  return <Placeholder title="This volume has no video" />;
}

export function VideoPage() {
  const id = Number(useParams().videoId);
  const { volumeId } = useWorkspace();
  const [video, frames] = [useQuery(videoQuery(id)), useQuery(framesQuery(id))];
  if (!video.data) return <Pending query={video} what="the video" />;
  if (!frames.data) return <Pending query={frames} what="the video’s frames" />;
  if (video.data.volume_id !== volumeId) return <Placeholder title="There is no such video" />;
  if (!frames.data.length)
    return <Placeholder title="All frames of this video have been deleted" />;
  return <Opened key={id} video={video.data} frames={frames.data} />;
}

function Opened({ video, frames }: { video: Video; frames: VideoFrame[] }) {
  const [search] = useSearchParams();
  const playback = usePlayback(video, frames, (opened) => {
    const seconds = Number(search.get("at") ?? frames[0]?.seconds) || 0;
    opened.seek(seconds, !!itemAt(frames, seconds));
  });
  const linkedRef = search.get("region") ?? undefined;
  return playback && <Player {...{ video, frames, playback, linkedRef }} />;
}

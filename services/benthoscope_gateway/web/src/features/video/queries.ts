import { queryOptions } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { COUNTS } from "../../lib/api/queries";
import { playableFormat } from "./feed";

export type Video = Schemas["VideoDetails"];
export type VideoFrame = Schemas["VideoFrame"];

export const VIDEOS = "videos";
export const SCENE_S = 5;
const VIEWS_KEPT_MS = 60_000;

export const videosQuery = (volume_id: number) =>
  queryOptions({
    queryKey: ["volumes", volume_id, VIDEOS],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/volumes/{volume_id}/videos", { params: { path: { volume_id }, query } }),
      ),
  });

/** Returns the video that an image was taken from. Frames are named as if it were their folder. */
export const videoOf = (videos: Schemas["Video"][] | undefined, imageName: string) =>
  videos?.find(({ filename }) => filename === imageName.slice(0, imageName.lastIndexOf("/")));

export const videoQuery = (video_id: number) =>
  queryOptions({
    queryKey: [VIDEOS, video_id],
    queryFn: () => body(api.GET("/api/v1/videos/{video_id}", { params: { path: { video_id } } })),
  });

export const byTime = (a: VideoFrame, b: VideoFrame) => a.seconds - b.seconds;

/** The frames that the volume has of a video, in the order of their times. */
export const framesQuery = (video_id: number) =>
  queryOptions({
    queryKey: [VIDEOS, video_id, "frames"],
    queryFn: async () => {
      const frames = await everyItem((query) =>
        api.GET("/api/v1/videos/{video_id}/frames", { params: { path: { video_id }, query } }),
      );
      return frames.sort(byTime);
    },
    structuralSharing: false,
  });

/** The shapes in the `part`th few seconds of a video, or only those of one animal. */
export const sceneQuery = (video_id: number, part: number, region_id?: number) =>
  queryOptions({
    queryKey: [COUNTS, "scene", video_id, part, region_id],
    queryFn: () => {
      const query = { start_s: part * SCENE_S, end_s: (part + 1) * SCENE_S, region_id };
      return body(
        api.GET("/api/v1/videos/{video_id}/scene", { params: { path: { video_id }, query } }),
      );
    },
    gcTime: 10_000,
  });

export const viewsKey = (video_id: number) => [VIDEOS, video_id, "views"];

/** Where the seabed of the stored frames lies during one second of a video. */
export const viewsQuery = (video_id: number, second: number) =>
  queryOptions({
    queryKey: [...viewsKey(video_id), second],
    queryFn: ({ signal }) =>
      body(
        api.GET("/api/v1/videos/{video_id}/pieces/{second}/views", {
          params: { path: { video_id, second }, query: { format: playableFormat() } },
          signal,
        }),
      ),
    staleTime: VIEWS_KEPT_MS,
    gcTime: VIEWS_KEPT_MS,
  });

export const takeFrame = (video_id: number, seconds: number) =>
  body(
    api.POST("/api/v1/videos/{video_id}/frames", {
      params: { path: { video_id } },
      body: { seconds },
    }),
  );

import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import pLimit from "p-limit";
import { api, body, everyItem, type Schemas } from "../../../lib/api/client";
import { POLL_MS } from "../../../lib/api/queries";

export type Card = Schemas["VolumeCard"];

const SLOW_POLL_MS = 4 * POLL_MS;
// A browser has six connections to a server, and answers must not wait behind pictures.
const inTurn = pLimit(3);

export const cardsQuery = queryOptions({
  queryKey: ["volumes", "cards"],
  queryFn: () => everyItem((query) => api.GET("/api/v1/volume-cards", { params: { query } })),
  refetchInterval: ({ state }) => !!state.data?.some(({ activity }) => activity) && SLOW_POLL_MS,
});

/** It is read anew when the volume gains images, or its task changes its state. */
export const cardQuery = ({ id, image_count, task }: Schemas["Volume"], jobState?: string) =>
  queryOptions({
    queryKey: ["volumes", id, "card", image_count, task?.state, jobState],
    queryFn: () =>
      body(api.GET("/api/v1/volumes/{volume_id}/card", { params: { path: { volume_id: id } } })),
    refetchInterval: ({ state }) => !!state.data?.activity && SLOW_POLL_MS,
    placeholderData: keepPreviousData,
  });

export type GalleryChoice = {
  size: number;
  page?: number;
  order?: Schemas["GalleryOrder"];
  name?: string;
  annotated?: boolean;
  around?: number;
};

export const galleryQuery = (volume_id: number, query: GalleryChoice, taskState?: string) =>
  queryOptions({
    queryKey: ["volumes", volume_id, "gallery", query, taskState],
    queryFn: () =>
      body(
        api.GET("/api/v1/volumes/{volume_id}/gallery", { params: { path: { volume_id }, query } }),
      ),
    placeholderData: keepPreviousData,
  });

/** Gives an image element, like the queries of `lib/api/pictures`, which frees its memory. */
export const thumbnailQuery = (image_id: number) =>
  queryOptions({
    queryKey: ["thumbnail", image_id],
    async queryFn({ signal }) {
      const options = { params: { path: { image_id } }, parseAs: "blob", signal } as const;
      const jpeg = await inTurn(() =>
        body(api.GET("/api/v1/images/{image_id}/thumbnail", options)),
      );
      return Object.assign(new Image(), { src: URL.createObjectURL(jpeg) });
    },
    staleTime: "static",
    gcTime: 120_000,
    structuralSharing: false,
  });

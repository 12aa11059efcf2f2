/** Excluding stretches of a video, and taking that back. */

import { api, body, type Schemas } from "../../lib/api/client";
import { queryClient, readAnew } from "../../lib/api/queries";
import { defineWrite, latestWins, outbox, saved, useWaiting } from "../../lib/outbox";
import { confirmingLoss } from "../../lib/ui/dialogs/confirming";
import { defineUndo, record, recordOnceDone } from "../../lib/undo";
import { refreshFrames } from "../frames/queries";
import { VIDEOS, type Video, videoQuery } from "./queries";
import { clockText } from "./times";

export type Stretch = Schemas["Exclusion"];
type Change = { videoId: number; stretch: Stretch; isExcluded: boolean };

export const stretchText = ({ start_s, end_s }: Stretch) =>
  `${clockText(start_s, 1)} to ${clockText(end_s, 1)}`;

function send({ videoId, stretch, isExcluded }: Change, query = {}, signal?: AbortSignal) {
  const [route, path] = ["/api/v1/videos/{video_id}/exclusions", { video_id: videoId }] as const;
  return body(
    isExcluded
      ? api.POST(route, { params: { path, query }, body: stretch, signal })
      : api.DELETE(route, { params: { path, query: stretch }, signal }),
  );
}

function applied(all: Stretch[], { stretch, isExcluded }: Change): Stretch[] {
  const others = all.filter(
    ({ start_s, end_s }) => start_s !== stretch.start_s || end_s !== stretch.end_s,
  );
  return isExcluded ? [...others, stretch].sort((a, b) => a.start_s - b.start_s) : others;
}

function onStored(change: Change): void {
  queryClient.setQueryData(
    videoQuery(change.videoId).queryKey,
    (video) => video && { ...video, exclusions: applied(video.exclusions, change) },
  );
  void readAnew([VIDEOS, change.videoId]);
  void refreshFrames();
}

const EXCLUSIONS = defineWrite<Change, unknown>({
  name: "video exclusions",
  noun: "exclusion",
  send: (change, signal) => send(change, {}, signal),
  remainder: latestWins(({ videoId, stretch }) => `${videoId} ${stretch.start_s} ${stretch.end_s}`),
  onStored,
});

const post = (change: Change) => void outbox().post(EXCLUSIONS, change);
const EXCLUSION_STEPS = defineUndo<Change>({ name: "video exclusions", revert: post });

/** Only the server knows whether annotations would leave the counts, so this waits for it. */
export function exclude(video: Video, stretch: Stretch): Promise<void> {
  const change = { videoId: video.id, stretch, isExcluded: true };
  const sending = saved()
    .then(() => confirmingLoss((query) => send(change, query)))
    .then(() => onStored(change));
  const what = `the exclusion of ${stretchText(stretch)}`;
  const undoing = { ...change, isExcluded: false };
  return recordOnceDone(sending, video.volume_id, EXCLUSION_STEPS, undoing, { what });
}

export function include(video: Video, stretch: Stretch): void {
  const change = { videoId: video.id, stretch, isExcluded: false };
  post(change);
  const what = `including ${stretchText(stretch)}`;
  record(video.volume_id, EXCLUSION_STEPS, { ...change, isExcluded: true }, { what });
}

/** Returns a video's exclusions, with the changes that are not saved yet. */
export function useExclusions(video: Video): Stretch[] {
  const own = useWaiting(EXCLUSIONS).filter(({ videoId }) => videoId === video.id);
  return own.reduce(applied, video.exclusions);
}

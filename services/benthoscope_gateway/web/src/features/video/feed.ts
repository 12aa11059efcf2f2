/** Feeds a video element with the pieces around one time. The server transcodes each on demand. */

import { api, body } from "../../lib/api/client";
import { hasStatus, isTransient } from "../../lib/api/errors";

const MEDIA_TYPES = {
  mp4: 'video/mp4; codecs="avc1.640028"',
  webm: 'video/webm; codecs="vp9"',
};
type Format = keyof typeof MEDIA_TYPES;

const AHEAD_S = 5;
const MOST_KEPT = 40;
const RETRY_MS = 1000;

/** Returns the first format that this browser plays, if any. */
export const playableFormat = () =>
  (Object.keys(MEDIA_TYPES) as Format[]).find((format) =>
    globalThis.MediaSource?.isTypeSupported(MEDIA_TYPES[format]),
  );

const once = (target: EventTarget, type: string) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

export class Feed {
  /** For each second that is loaded, the true time of each of its pictures. */
  readonly times = new Map<number, number[]>();
  /** Why the piece of `failedSecond` is missing. */
  problem?: string;
  private failedSecond?: number;
  private wantedSecond = 0;
  private isFilling = false;
  private readonly format = playableFormat() ?? "mp4";
  private readonly source = new MediaSource();
  private readonly closing = new AbortController();
  private readonly buffer: Promise<SourceBuffer>;

  /** `endS` moves forward if the video turns out to end early. */
  constructor(
    private readonly element: HTMLVideoElement,
    private readonly videoId: number,
    public endS: number,
    private readonly onChange: () => void,
  ) {
    element.src = URL.createObjectURL(this.source);
    this.buffer = once(this.source, "sourceopen").then(() => {
      this.source.duration = Math.ceil(endS);
      return this.source.addSourceBuffer(MEDIA_TYPES[this.format]);
    });
  }

  /** Loads from this time on. With `retries`, a piece that has failed is asked for again. */
  want(seconds: number, retries = false): void {
    this.wantedSecond = Math.floor(seconds);
    if (retries) this.problem = this.failedSecond = undefined;
    void this.fill();
  }

  close(): void {
    this.closing.abort();
    URL.revokeObjectURL(this.element.src);
    this.element.removeAttribute("src");
    this.element.load();
  }

  private missingSecond(): number | undefined {
    const limit = Math.min(this.wantedSecond + AHEAD_S, this.endS);
    for (let second = this.wantedSecond; second < limit; second++) {
      if (!this.times.has(second)) return second === this.failedSecond ? undefined : second;
    }
  }

  /** One request at a time, so that dragging along the timeline leaves no queue behind. */
  private async fill(): Promise<void> {
    if (this.isFilling || this.missingSecond() === undefined) return;
    this.isFilling = true;
    for (let second = this.missingSecond(); second !== undefined; second = this.missingSecond()) {
      try {
        await this.load(second);
      } catch (error) {
        if (this.closing.signal.aborted) return;
        await this.cope(second, error as Error);
      }
      if (this.closing.signal.aborted) return;
      // A decoder holds its last pictures back until it is told that no more will come.
      const hasEnd = this.times.has(Math.ceil(this.endS) - 1);
      if (hasEnd && this.source.readyState === "open") this.source.endOfStream();
      this.onChange();
    }
    this.isFilling = false;
  }

  private async cope(second: number, error: Error): Promise<void> {
    if (hasStatus(error, 404) && second > 0) {
      this.endS = second;
      return;
    }
    this.problem = error.message;
    if (isTransient(error) || hasStatus(error, 401)) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } else this.failedSecond = second;
  }

  private async load(second: number): Promise<void> {
    const request = api.GET("/api/v1/videos/{video_id}/pieces/{second}", {
      params: { path: { video_id: this.videoId, second }, query: { format: this.format } },
      parseAs: "arrayBuffer",
      signal: this.closing.signal,
    });
    const data = await body(request);
    const times = (await request).response.headers.get("Benthoscope-Frame-Times") ?? "";
    const buffer = await this.buffer;
    await this.makeRoom(buffer);
    buffer.timestampOffset = second;
    buffer.appendBuffer(data);
    await once(buffer, "updateend");
    if (this.element.error) throw new Error("This browser could not play the video");
    this.times.set(second, times.split(",").map(Number));
    this.problem = this.failedSecond = undefined;
  }

  private async makeRoom(buffer: SourceBuffer): Promise<void> {
    if (this.times.size < MOST_KEPT) return;
    const distance = (second: number) => Math.abs(second - this.wantedSecond);
    const [farthest = 0] = [...this.times.keys()].sort((a, b) => distance(b) - distance(a));
    this.times.delete(farthest);
    buffer.remove(farthest, farthest + 1);
    await once(buffer, "updateend");
  }
}

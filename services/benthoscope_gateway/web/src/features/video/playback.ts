/** Plays a video from its file, or steps through its stored frames where that is gone. */

import { createStore, type StoreApi } from "zustand";
import { Feed } from "./feed";
import type { VideoFrame } from "./queries";
import { itemBeside, nearest } from "./times";

type PlayState = {
  /** Where the playhead is. */
  clockS: number;
  /** The true time of the picture that is shown. It is unknown while its piece is on its way. */
  pictureS?: number;
  isPlaying: boolean;
  isWaiting: boolean;
  speed: number;
  problem?: string;
};

type Loop = { startS: number; endS: number };

export interface Playback {
  /** With it, playing goes back to the loop's start at its end, and at the video's. */
  loop?: Loop;
  readonly state: StoreApi<PlayState>;
  /** Without it, the pictures are the stored frames. */
  readonly element?: HTMLVideoElement;
  /** With `isStored`, a stored frame of exactly that time is shown in place of the video's. */
  seek(seconds: number, isStored?: boolean): void;
  play(): void;
  pause(): void;
  /** Pauses, and goes one picture forward or back. */
  step(by: 1 | -1): void;
  /** Whether the piece of that second has come from the server. */
  hasPiece(second: number): boolean;
  close(): void;
}

const newState = () =>
  createStore<PlayState>(() => ({ clockS: 0, isPlaying: false, isWaiting: false, speed: 1 }));

const LAST_MOMENT_S = 0.001;
const USUAL_RATE = 25;

/** One of the pictures of a piece, which follow each other at a constant rate. */
type Slot = { middleS: number; pictureS: number };

export class Film implements Playback {
  loop?: Loop;
  readonly state = newState();
  readonly element = Object.assign(document.createElement("video"), {
    muted: true,
    playsInline: true,
  });
  private readonly feed: Feed;
  /** A seek whose picture is not shown yet. It has its slot once the piece is there. */
  private target?: { seconds: number; isStored: boolean; slot?: Slot };
  private animation = 0;

  constructor(videoId: number, lengthS: number) {
    this.feed = new Feed(this.element, videoId, lengthS, () => this.onFed());
    this.element.addEventListener("seeked", () => this.onSeeked());
    this.state.subscribe(({ speed }, before) => {
      if (speed !== before.speed) this.element.playbackRate = speed;
    });
  }

  seek(seconds: number, isStored = false): void {
    const clockS = Math.max(Math.min(seconds, this.feed.endS - LAST_MOMENT_S), 0);
    this.element.pause();
    this.target = { seconds: clockS, isStored };
    const pictureS = isStored ? seconds : this.slotAt(clockS)?.pictureS;
    this.state.setState({ clockS, pictureS, isWaiting: !isStored });
    this.feed.want(clockS, true);
    this.onFed();
  }

  play(): void {
    const { clockS } = this.state.getState();
    this.state.setState({ isPlaying: true });
    if (this.isAtEnd(clockS)) this.seek(this.loop?.startS ?? 0);
    else if (this.target) this.state.setState({ isWaiting: true });
    else this.run();
  }

  pause(): void {
    const { isPlaying, clockS } = this.state.getState();
    if (!isPlaying) return;
    this.state.setState({ isPlaying: false });
    // A paused element may show the picture before its time, so it is sent to a known one.
    if (!this.target) this.seek(clockS);
  }

  step(by: 1 | -1): void {
    this.state.setState({ isPlaying: false });
    const from = this.state.getState().clockS;
    const stepS = by / this.rate;
    const shownS = this.slotAt(from)?.pictureS;
    let to = from + stepS;
    // A video with few frames repeats its pictures.
    while (shownS !== undefined && this.slotAt(to)?.pictureS === shownS) to += stepS;
    this.seek(to);
  }

  hasPiece(second: number): boolean {
    return this.feed.times.has(second);
  }

  close(): void {
    cancelAnimationFrame(this.animation);
    this.feed.close();
  }

  private get rate(): number {
    return this.feed.times.values().next().value?.length ?? USUAL_RATE;
  }

  private isAtEnd(seconds: number): boolean {
    return seconds >= Math.min(this.feed.endS - 1.1 / this.rate, this.loop?.endS ?? Infinity);
  }

  private slotAt(seconds: number): Slot | undefined {
    const second = Math.floor(seconds);
    const times = this.feed.times.get(second);
    if (!times) return undefined;
    const index = Math.floor((seconds - second) * times.length + LAST_MOMENT_S);
    const slot = Math.min(index, times.length - 1);
    return { middleS: second + (slot + 0.5) / times.length, pictureS: times[slot] ?? second };
  }

  private onFed(): void {
    const { target, feed } = this;
    const isPastEnd = target && target.seconds >= feed.endS;
    this.state.setState({ problem: isPastEnd ? "The video ends before this" : feed.problem });
    if (!target || target.slot) return;
    target.slot = this.slotAt(target.seconds);
    if (target.slot) this.element.currentTime = target.slot.middleS;
  }

  private onSeeked(): void {
    if (!this.target?.slot || this.element.seeking) return;
    const { seconds, isStored, slot } = this.target;
    this.target = undefined;
    this.state.setState({ pictureS: isStored ? seconds : slot.pictureS, isWaiting: false });
    if (this.state.getState().isPlaying) this.run();
  }

  private run(): void {
    // It is refused only if a seek or a pause comes first.
    this.element.play().catch(() => undefined);
    cancelAnimationFrame(this.animation);
    const follow = () => {
      if (this.target || !this.state.getState().isPlaying) return;
      const { currentTime: clockS, readyState, HAVE_FUTURE_DATA } = this.element;
      const { pictureS } = this.slotAt(clockS) ?? this.state.getState();
      this.animation = requestAnimationFrame(follow);
      this.feed.want(clockS);
      this.state.setState({ clockS, pictureS, isWaiting: readyState < HAVE_FUTURE_DATA });
      if (!this.isAtEnd(clockS)) return;
      if (this.loop) this.seek(this.loop.startS);
      else this.pause();
    };
    follow();
  }
}

const SLIDE_MS = 500;

export class Slides implements Playback {
  loop?: Loop;
  readonly state = newState();
  private timer?: number;

  constructor(private readonly frames: VideoFrame[]) {}

  seek(seconds: number): void {
    const pictureS = nearest(this.frames, seconds)?.seconds;
    this.state.setState({ clockS: pictureS ?? 0, pictureS });
  }

  play(): void {
    if (!this.beside(1) && !this.loop) this.seek(0);
    this.state.setState({ isPlaying: true });
    this.wait();
  }

  pause(): void {
    clearTimeout(this.timer);
    this.state.setState({ isPlaying: false });
  }

  step(by: 1 | -1): void {
    this.pause();
    const frame = this.beside(by);
    if (frame) this.seek(frame.seconds);
  }

  hasPiece(): boolean {
    return false;
  }

  close(): void {
    clearTimeout(this.timer);
  }

  private beside(by: number): VideoFrame | undefined {
    return itemBeside(this.frames, this.state.getState().clockS, by);
  }

  private wait(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const { loop } = this;
      const nextS = this.beside(1)?.seconds ?? Infinity;
      if (loop && nextS > loop.endS + LAST_MOMENT_S) this.seek(loop.startS);
      else if (nextS < Infinity) this.seek(nextS);
      else return this.pause();
      this.wait();
    }, SLIDE_MS / this.state.getState().speed);
  }
}

import { type PointerEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { useStore } from "zustand";
import { can } from "../../lib/api/session";
import { number } from "../../lib/ui/format";
import { keepFocus } from "../../lib/ui/keys";
import { ui } from "../../lib/ui/styles";
import { useSize } from "../../lib/ui/useSize";
import { useColours } from "../labels/colours";
import type { Stretch } from "./exclusions";
import { paint, type Range, ROW_PX, RULER_PX } from "./painting";
import type { Playback } from "./playback";
import type { VideoFrame } from "./queries";
import { LANES, type Row, type Span, spanAt } from "./rows";
import styles from "./Timeline.module.css";

const SHORTEST_S = 1;
const SLOP_PX = 4;
const ZOOM_PER_WHEEL_PX = 0.003;

type Props = {
  playback: Playback;
  lengthS: number;
  rows: Row[];
  frames: VideoFrame[];
  exclusions: Stretch[];
  /** Where a stretch begins that reaches to the playhead. */
  markS?: number;
  onTrack: (span: Span) => void;
  /** A drag with Shift has covered these times. */
  onStretch: (fromS: number, toS: number) => void;
};

type Press = { x: number; fromS: number; marks: boolean; span?: Span };

export function Timeline(props: Props) {
  const { playback, lengthS, rows, frames, exclusions, markS, onTrack, onStretch } = props;
  const colourOf = useColours();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [measure, size] = useSize();
  const [range, setRange] = useState<Range>({ startS: 0, widthS: lengthS });
  const [draggedFromS, setDraggedFrom] = useState<number>();
  const press = useRef<Press>(undefined);
  useEffect(() => {
    if (canvas.current) paint(canvas.current, range, { rows, frames, exclusions, colourOf });
  });

  function show(startS: number, widthS: number) {
    setRange({ startS: Math.max(Math.min(startS, lengthS - widthS), 0), widthS });
  }
  function zoom(factor: number, aboutS = playback.state.getState().clockS) {
    const widthS = Math.min(Math.max(range.widthS / factor, SHORTEST_S), lengthS);
    show(aboutS - ((aboutS - range.startS) * widthS) / range.widthS, widthS);
  }
  const secondsPerPx = range.widthS / (size?.width || 1);
  function timeOf({ clientX }: { clientX: number }): number {
    const left = canvas.current?.getBoundingClientRect().left ?? 0;
    return Math.max(Math.min(range.startS + (clientX - left) * secondsPerPx, lengthS), 0);
  }
  const onWheel = useEffectEvent((event: WheelEvent) => {
    event.preventDefault();
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const px = (isSideways ? event.deltaX : event.deltaY) * (event.deltaMode ? 30 : 1);
    if (isSideways || event.shiftKey) show(range.startS + px * secondsPerPx, range.widthS);
    else zoom(Math.exp(-px * ZOOM_PER_WHEEL_PX), timeOf(event));
  });
  const keepInView = useEffectEvent((clockS: number) => {
    const { startS, widthS } = range;
    const isOutside = clockS < startS || clockS > startS + widthS;
    if (isOutside && !press.current) show(clockS - widthS / 10, widthS);
  });
  useEffect(() => {
    const closing = new AbortController();
    const options = { passive: false, signal: closing.signal };
    canvas.current?.addEventListener("wheel", (event) => onWheel(event), options);
    const unsubscribe = playback.state.subscribe(
      ({ clockS }, before) => clockS !== before.clockS && keepInView(clockS),
    );
    return () => {
      closing.abort();
      unsubscribe();
    };
  }, [playback]);

  function trackUnder(event: PointerEvent): Span | undefined {
    const rowsDown = (event.nativeEvent.offsetY - RULER_PX) / ROW_PX;
    const row = rows[Math.floor(rowsDown)];
    const lane = Math.floor((rowsDown % 1) * LANES);
    return row && spanAt(row, timeOf(event), lane, SLOP_PX * secondsPerPx);
  }
  function onPointerDown(event: PointerEvent<HTMLCanvasElement>) {
    if (event.button) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const [fromS, marks] = [timeOf(event), event.shiftKey && can("annotator")];
    const span = marks ? undefined : trackUnder(event);
    press.current = { x: event.clientX, fromS, marks, span };
    if (marks) {
      playback.pause();
      setDraggedFrom(fromS);
    }
    if (span) onTrack(span);
    else playback.seek(fromS);
  }
  function onPointerMove(event: PointerEvent<HTMLCanvasElement>) {
    const held = press.current;
    if (!held) event.currentTarget.style.cursor = trackUnder(event) ? "pointer" : "";
    else if (!held.span || Math.abs(event.clientX - held.x) > SLOP_PX) playback.seek(timeOf(event));
  }
  function onPointerUp(event: PointerEvent) {
    const held = press.current;
    if (held?.marks && Math.abs(event.clientX - held.x) > SLOP_PX) {
      onStretch(held.fromS, timeOf(event));
    }
  }
  function release() {
    press.current = undefined;
    setDraggedFrom(undefined);
  }

  return (
    <section className={styles.timeline} aria-label="Timeline">
      <div className={styles.names}>
        <div className={styles.zoom} style={{ height: RULER_PX }}>
          <button
            type="button"
            aria-label="Show more time"
            onClick={() => zoom(0.4)}
            {...keepFocus}
          >
            −
          </button>
          <button
            type="button"
            aria-label="Show less time"
            onClick={() => zoom(2.5)}
            {...keepFocus}
          >
            +
          </button>
        </div>
        <ul aria-label="Tracks">
          {rows.map(({ name, spans }) => (
            <li key={name} style={{ height: ROW_PX }} title={name}>
              <span className={ui.clipped}>{name}</span> {number(spans.length)}
            </li>
          ))}
        </ul>
        {!rows.length && <p style={{ height: ROW_PX }}>No animals yet</p>}
      </div>
      <div className={styles.lanes} ref={measure}>
        <canvas
          ref={canvas}
          {...{ onPointerDown, onPointerMove, onPointerUp }}
          onLostPointerCapture={release}
        />
        <Playhead {...{ playback, range }} markS={draggedFromS ?? markS} />
      </div>
    </section>
  );
}

/** It alone is rendered for every picture. */
function Playhead({
  playback,
  range,
  markS,
}: {
  playback: Playback;
  range: Range;
  markS?: number;
}) {
  const clockS = useStore(playback.state, (state) => state.clockS);
  const share = (seconds: number) => `${(100 * seconds) / range.widthS}%`;
  return (
    <>
      {markS !== undefined && (
        <div
          className={styles.marked}
          style={{
            left: share(Math.min(markS, clockS) - range.startS),
            width: share(Math.abs(markS - clockS)),
          }}
        />
      )}
      <div className={styles.playhead} style={{ left: share(clockS - range.startS) }} />
    </>
  );
}

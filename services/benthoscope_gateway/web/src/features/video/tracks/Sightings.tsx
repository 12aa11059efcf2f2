/** All sightings of one animal, among which she can split its track. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useState } from "react";
import { Link } from "react-router";
import { patchesQuery } from "../../../lib/api/pictures";
import { can } from "../../../lib/api/session";
import { pathTo, useWorkspaceIfAny } from "../../../lib/api/workspace";
import { Dialog } from "../../../lib/ui/dialogs/Dialog";
import { counted, number } from "../../../lib/ui/format";
import { keepFocus, type Shortcut, ShortcutButton } from "../../../lib/ui/keys";
import { useBoost } from "../../../lib/ui/preferences";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { PatchShape } from "../../annotations/PatchShape";
import type { Region } from "../../annotations/regions";
import { focusOnceOpen } from "../focus";
import { clockText } from "../times";
import { split } from "./arranging";
import { sightingsQuery } from "./queries";
import styles from "./Sightings.module.css";

const COLUMNS = 8;
const A_PAGE = 3 * COLUMNS;

type Props = { volumeId: number; regionId: number; onClose: () => void };

export function Sightings({ volumeId, regionId, onClose }: Props) {
  const query = useQuery(sightingsQuery(regionId));
  return (
    <Dialog label="Its sightings" className={cx(ui.card, styles.dialog)} onClose={onClose}>
      {query.data ? (
        <Sheet {...{ volumeId, regionId, onClose }} sightings={query.data} />
      ) : (
        <Pending query={query} what="the sightings" />
      )}
    </Dialog>
  );
}

/** A frame of a video is told by its time, which ends its name. */
function captionOf({ filename }: Region): string {
  const parts = filename.match(/(\d+)h(\d\d)m([\d.]+)s\.jpg$/)?.slice(1);
  if (!parts) return filename.slice(filename.lastIndexOf("/") + 1);
  const seconds = parts.reduce((sum, part) => 60 * sum + Number(part), 0);
  return clockText(seconds, 2);
}

function Sheet({ sightings, volumeId, regionId, onClose }: Props & { sightings: Region[] }) {
  const path = pathTo(volumeId, useWorkspaceIfAny());
  const [chosenId, choose] = useState(regionId);
  const indexOf = (wanted: number) => sightings.findIndex(({ id }) => id === wanted);
  const at = indexOf(chosenId) < 0 ? indexOf(regionId) : indexOf(chosenId);
  const chosen = sightings[at];
  const start = at - (at % A_PAGE);
  const page = sightings.slice(start, start + A_PAGE);
  const { data: pictures } = useQuery(patchesQuery(page, useBoost().on));
  const splitting = useMutation({
    mutationFn(leaving: Region[]) {
      const ids = new Set(leaving.map(({ id }) => id));
      return split(volumeId, [...ids], sightings.find(({ id }) => !ids.has(id))?.id ?? regionId);
    },
    meta: { showsError: true },
  });

  function move(by: number) {
    const next = sightings[Math.max(Math.min(at + by, sightings.length - 1), 0)];
    if (next) choose(next.id);
  }
  const splitKey = (shown: string, label: string, leaving: Region[]): Shortcut[] =>
    can("annotator") && leaving.length < sightings.length
      ? [{ keys: [], shown, label, run: () => splitting.isPending || splitting.mutate(leaving) }]
      : [];
  const splits = [
    ...splitKey("X", "Take this one out", sightings.slice(at, at + 1)),
    ...splitKey("C", "Cut from here on", sightings.slice(at)),
  ];
  const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };
  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key in moves) move(moves[event.key as keyof typeof moves]);
    else if (!event.repeat) splits.find(({ shown }) => shown === event.key.toUpperCase())?.run();
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: The buttons in it show these keys.
    <div className={styles.sheet} tabIndex={-1} ref={focusOnceOpen} onKeyDown={onKeyDown}>
      <div className={ui.row}>
        <h2 className={ui.spacer}>{counted(sightings.length, "sighting")} of one animal</h2>
        {sightings.length > A_PAGE && (
          <>
            <span className={ui.muted}>
              {number(start + 1)} to {number(start + page.length)}
            </span>
            <button type="button" onClick={() => move(-A_PAGE)} {...keepFocus}>
              Earlier
            </button>
            <button type="button" onClick={() => move(A_PAGE)} {...keepFocus}>
              Later
            </button>
          </>
        )}
      </div>
      <div className={styles.patches} style={{ gridTemplateColumns: `repeat(${COLUMNS}, 1fr)` }}>
        {page.map((sighting, index) => (
          <button
            type="button"
            key={sighting.id}
            data-sighting={sighting.id}
            title={sighting.filename}
            aria-pressed={sighting === chosen}
            onClick={() => choose(sighting.id)}
            {...keepFocus}
          >
            <span className={styles.patch}>
              {pictures?.[index] && <img src={pictures[index].src} alt="" draggable={false} />}
              <PatchShape patch={sighting.patch} geometry={sighting.geometry} />
            </span>
            <span className={ui.clipped}>{captionOf(sighting)}</span>
          </button>
        ))}
      </div>
      <p className={splitting.error ? ui.warning : ui.muted} role="status">
        {splitting.error?.message ??
          (splitting.isSuccess
            ? "The track is split in two. Once this is closed, Z takes that back."
            : splits.length > 0 &&
              "If one shows another animal, choose it. What you split off becomes a track of its own.")}
      </p>
      <div className={ui.row}>
        {splits.map((shortcut) => (
          <ShortcutButton key={shortcut.shown} shortcut={shortcut} />
        ))}
        <span className={ui.spacer} />
        {chosen && (
          <Link
            to={`${path}/images/${chosen.image_id}?${new URLSearchParams({ region: chosen.ref })}`}
            onClick={onClose}
          >
            Open its image
          </Link>
        )}
        <ShortcutButton shortcut={{ keys: [], shown: "Esc", label: "Close", run: onClose }} />
      </div>
    </div>
  );
}

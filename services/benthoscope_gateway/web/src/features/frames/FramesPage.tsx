import { useQuery } from "@tanstack/react-query";
import { type ComponentType, useState } from "react";
import { tallyQuery, volumeQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { number } from "../../lib/ui/format";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { LevelChoice } from "../labels/levels";
import { useTree } from "../labels/queries";
import { FrameActions } from "./FrameActions";
import { FrameRow } from "./FrameRow";
import { Pager } from "./Pager";
import { countsQuery, FRAMES_A_PAGE } from "./queries";

/** `MoreActions` adds what other features can do with the selected images. */
type Props = { MoreActions: ComponentType<{ imageIds: number[] }> };

export function FramesPage({ MoreActions }: Props) {
  const { volumeId } = useWorkspace();
  const [level, setLevel] = useState<string | null>(null);
  const [cursors, setCursors] = useState<string[]>([]);
  const [selected, setSelected] = useState(new Set<number>());
  const [anchorId, setAnchorId] = useState<number>();
  const query = useQuery(countsQuery(volumeId, level, cursors.at(-1)));
  const { data: volume } = useQuery(volumeQuery(volumeId));
  const { data: tally } = useQuery(tallyQuery(volumeId, level));
  const tree = useTree();
  if (!query.data) return <Pending query={query} what="the images" />;

  const { items, next_cursor } = query.data;
  const ids = items.map(({ id }) => id);
  const counts = [...(tally?.labels ?? []), ...items.flatMap(({ labels }) => labels)];
  const labelIds = level === "object" ? [] : [...new Set(counts.map((each) => each.label_id))];
  const showsAnnotations = items.some(
    (each) => each.overlaps_id || (each.unusable ? 0 : each.found) !== each.annotations,
  );
  const before = cursors.length * FRAMES_A_PAGE;

  function choose(some: number[], isChosen: boolean) {
    const next = new Set(selected);
    for (const id of some) isChosen ? next.add(id) : next.delete(id);
    setSelected(next);
  }
  function toggle(id: number, asRange: boolean) {
    const at = ids.indexOf(id);
    const from = asRange && anchorId && ids.includes(anchorId) ? ids.indexOf(anchorId) : at;
    choose(ids.slice(Math.min(at, from), Math.max(at, from) + 1), !selected.has(id));
    setAnchorId(id);
  }
  return (
    <main className={cx(ui.page, ui.wide)}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Table of images</h1>
        <LevelChoice onChange={setLevel} />
        <span className={ui.muted}>
          {number(before + Math.min(items.length, 1))} to {number(before + items.length)} of{" "}
          {volume && number(volume.image_count)}
        </span>
        <Pager
          {...{ cursors, setCursors }}
          next={next_cursor}
          isLoading={query.isPlaceholderData}
        />
      </div>
      {can("annotator") && (
        <FrameActions {...{ volumeId, selected, setSelected }}>
          <MoreActions imageIds={[...selected]} />
        </FrameActions>
      )}
      {showsAnnotations && (
        <p className={ui.muted}>
          Area and Found are those of the seabed that no earlier image shows. Each animal is found
          once, whichever images it is marked in.
        </p>
      )}
      <div className={cx(ui.card, ui.scrolls)}>
        <table className={ui.figures} aria-label="Frames">
          <thead>
            <tr>
              <th>
                {can("annotator") && (
                  <input
                    type="checkbox"
                    aria-label="Select this page"
                    checked={ids.every((id) => selected.has(id))}
                    onChange={({ target }) => choose(ids, target.checked)}
                  />
                )}
                Image
              </th>
              <th className={ui.words}>Counted</th>
              <th className={ui.words}>Transect</th>
              <th>Height, m</th>
              <th>Area, m²</th>
              <th className={ui.words}>Scale</th>
              <th className={ui.words}>Review</th>
              {showsAnnotations && <th>Marked here</th>}
              <th>Found</th>
              {labelIds.map((id) => (
                <th key={id}>{tree.name(id) || "No label"}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {items.map((frame) => (
              <FrameRow
                key={frame.id}
                {...{ frame, labelIds, showsAnnotations }}
                isSelected={selected.has(frame.id)}
                onToggle={(asRange) => toggle(frame.id, asRange)}
              />
            ))}
          </tbody>
        </table>
      </div>
    </main>
  );
}

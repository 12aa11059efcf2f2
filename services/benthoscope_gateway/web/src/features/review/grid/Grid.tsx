import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { pathTo, useWorkspaceIfAny } from "../../../lib/api/workspace";
import { useBoost } from "../../../lib/ui/preferences";
import { cx } from "../../../lib/ui/styles";
import { type Ref, type Region, useRegions } from "../../annotations/regions";
import type { Tree } from "../../labels/tree";
import { TRACK_KEYS, useTrackTools } from "../../video/tracks/useTrackTools";
import { imageLink } from "../../volumes/images/ImagePage";
import { withCurrentAnnotations } from "../nearby";
import { asOnPage } from "../secondLooks";
import type { Source } from "../sources";
import { DescribeDialog } from "./DescribeDialog";
import styles from "./Grid.module.css";
import { Peek } from "./Peek";
import type { ChosenKey, ReviewMode } from "./reviewMode";
import { Tile } from "./Tile";
import { type LookingKey, lookingKey, TileGrid } from "./TileGrid";
import { type GridActions, useGridActions } from "./useGridActions";
import { usePages } from "./usePages";
import { useStarring } from "./useStarring";

type Props = {
  source: Source;
  mode: (actions: GridActions) => ReviewMode;
  tree: Tree;
  pageSize: number;
  /** For regions that are nearly all accepted. */
  quiet: boolean;
  onLike?: (region: Region) => void;
  /** Draws the shapes boldly and shows no suggestions, where shapes are what she judges. */
  showsShapes?: boolean;
  /** Names a region's volume, where the grid shows several. */
  volumeName?: (region: Region) => string | undefined;
  /** Beside the grid. */
  panel: (hasSuggestions: boolean) => ReactNode;
  /** Shown after the last page. */
  end: ReactNode;
  /** Told of each turn of the page, and whether Enter made it. */
  onTurn?: (isAnswered: boolean) => void;
  /** Shown in place of the page, which takes no answers meanwhile. */
  interlude?: ReactNode;
};

/** The grid of regions. */
export function Grid(props: Props) {
  const { source, mode: modeFor, tree, pageSize, quiet, showsShapes, onLike, panel, end } = props;
  const { onTurn, interlude, volumeName } = props;
  const navigate = useNavigate();
  const workspace = useWorkspaceIfAny();
  const paging = usePages(source, useBoost().on, tree.level, !showsShapes);
  const { index, page, visitedRefs, patches, squares, suggestions } = paging;
  // What has not been drawn cannot be answered.
  const onThisPage = useRegions(page && patches && !interlude ? page.refs : []).map((region) =>
    asOnPage(region, page?.secondLookIds),
  );
  const imageIds = new Set(onThisPage.map(({ image_id }) => image_id));
  const visited = useRegions([...new Set(visitedRefs)]).filter(({ image_id }) =>
    imageIds.has(image_id),
  );
  const regions = onThisPage.map((region, at) => {
    const patch = squares?.[at] ?? region.patch;
    return withCurrentAnnotations(patch === region.patch ? region : { ...region, patch }, visited);
  });
  const actions = useGridActions(
    regions.filter((_, at) => patches?.[at]),
    suggestions,
    tree,
    index,
  );
  const mode = modeFor(actions);
  const [describedRefs, setDescribed] = useState<Ref[]>([]);
  const described = useRegions(describedRefs);
  const { starred, starKey } = useStarring(actions.editor, index);
  const track = useTrackTools(regions);

  const describeKey: ChosenKey = {
    key: "G",
    label: "Tags and note",
    run: (chosen) => setDescribed(chosen.map(({ ref }) => ref)),
  };
  const hasTracks = track.hasVideo || regions.some(({ track_length }) => track_length > 1);
  const onTrack = (key: keyof typeof TRACK_KEYS, isListed: boolean, act: (at: Region) => void) => ({
    ...TRACK_KEYS[key],
    ...(!isListed && { shown: undefined }),
    act,
  });
  const looking: LookingKey<Region>[] = [
    onTrack("play", track.hasVideo, (region) => track.play(region, region)),
    onTrack("sightings", hasTracks, track.showSightings),
    onTrack("join", hasTracks, track.join),
    ...(onLike ? [lookingKey("M", "More like this", onLike)] : []),
    lookingKey("I", "Open its image", (region: Region) =>
      navigate(imageLink(pathTo(region.volume_id, workspace), region)),
    ),
  ];
  return (
    <>
      <TileGrid
        {...{ source, paging, pageSize, looking, end, onTurn, interlude }}
        items={regions}
        mode={{ ...mode, onChosen: [...(mode.onChosen ?? []), describeKey, starKey] }}
        suggestionFor={actions.suggestionFor}
        isChanged={actions.isChanged}
        undo={actions.undo}
        className={cx(quiet && styles.quiet, showsShapes && styles.shapes)}
        tile={(region, state) => (
          <Tile
            key={state.index}
            {...state}
            region={region}
            picture={patches?.[state.index]}
            suggestion={actions.suggestionFor(region)}
            tree={tree}
            flag={page?.unusualIds?.includes(region.id) ? "unusual" : mode.flagOf?.(region)}
            changed={actions.isChanged(region)}
            isDimmed={mode.dims?.(region)}
            volumeName={volumeName?.(region)}
            isStarred={starred.has(region.id)}
          />
        )}
        peek={(region, at) => (
          <Peek region={region} picture={patches?.[at]} volumeName={volumeName?.(region)} />
        )}
        panel={panel(actions.hasSuggestions)}
      />
      {described.length > 0 && (
        <DescribeDialog
          editor={actions.editor}
          regions={described}
          position={index}
          onClose={() => setDescribed([])}
        />
      )}
      {track.dialog}
    </>
  );
}

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import { counted } from "../../../lib/ui/format";
import { useBoost } from "../../../lib/ui/preferences";
import { cx, ui } from "../../../lib/ui/styles";
import { useCurrentLabel } from "../../labels/labels";
import type { Tree } from "../../labels/tree";
import { lookingKey, TileGrid } from "../../review/grid/TileGrid";
import { usePaging } from "../../review/grid/usePaging";
import type { Suggested } from "../../review/suggestions";
import type { SamplePoint } from "../answerWrites";
import { choicesFor, isOpen, useLabelling } from "../labelling";
import { PointLabels } from "../PointLabels";
import { useAnswered } from "../points";
import { coverPath, type Progress, type Survey } from "../queries";
import { SampleProgress } from "../SampleProgress";
import { labellingMode } from "./labellingMode";
import { PointPeek } from "./PointPeek";
import { PointTile } from "./PointTile";
import { asksForLabels, cuttingAhead, type PageRequest, patchesQuery, pointSource } from "./pages";

type Props = {
  survey: Survey;
  progress: Progress;
  request: PageRequest & { limit: number };
  tree: Tree;
  startOver: () => void;
  /** Shown after the last page. */
  end: ReactNode;
};

/** The grid of a survey's points. */
export function PointGrid({ survey, progress, request, tree, startOver, end }: Props) {
  const navigate = useNavigate();
  const source = pointSource(survey.id, request);
  const paging = usePaging(source, ({ items }) => items.length > 0);
  const { page, pages, index } = paging;
  const ids = page?.items.map(({ id }) => id) ?? [];
  const patchesOfPage = useQuery({
    ...patchesQuery(survey.id, ids, useBoost().on),
    // Only another contrast keeps the pictures meanwhile. Another page's would be labelled wrongly.
    placeholderData: (last, query) => (`${query?.queryKey[1]}` === `${ids}` ? last : undefined),
  });
  const patches = patchesOfPage.data;
  useQuery({ ...cuttingAhead(survey.id, request, pages), enabled: !!patches });
  const answered = useAnswered(survey.id);
  const points = page && patches ? answered(page) : [];
  const isChanged = ({ id, own }: SamplePoint) =>
    own?.label_id !== page?.items.find((first) => first.id === id)?.own?.label_id;
  const labelling = useLabelling(survey.id, tree);
  const current = useCurrentLabel(({ id }) => id);
  const drawn = points.filter(({ id }) => patches?.get(id)?.picture);
  const isAsking = asksForLabels(request);

  function suggestionFor(point: SamplePoint): Suggested | undefined {
    const choices = choicesFor(point, tree);
    return choices[0] && { choices, suggested: choices[0], is_unknown: false };
  }
  const openImage = ({ id, image_id }: SamplePoint) =>
    navigate(`${coverPath(survey)}/images/${image_id}?point=${id}`);
  const isSample = request.kind === "sample";
  const skipped = isSample ? pages.slice(0, index).flatMap(answered).filter(isOpen).length : 0;
  return (
    <TileGrid
      {...{ source, suggestionFor, isChanged, end }}
      paging={{ ...paging, pending: page ? patchesOfPage : paging.pending }}
      items={points}
      mode={labellingMode({ points: drawn, index, isAsking, isChanged }, labelling, tree, current)}
      pageSize={request.limit}
      undo={labelling.undo}
      looking={[lookingKey("I", "Open its image", openImage)]}
      tile={(point, state) => (
        <PointTile
          key={state.index}
          {...{ ...state, point, tree }}
          patch={patches?.get(point.id)}
          suggestion={suggestionFor(point)}
        />
      )}
      peek={(point) => <PointPeek point={point} patch={patches?.get(point.id)} />}
      panel={
        <>
          <PointLabels {...{ survey, progress }} defaultName="As suggested" />
          <SampleProgress {...{ survey, progress }}>
            {skipped > 0 && (
              <div className={cx(ui.advice, ui.ready, ui.stack)}>
                You have skipped {counted(skipped, "point")}. That widens the intervals, and may
                hold up the random sample.
                <button type="button" onClick={startOver}>
                  Show the skipped
                </button>
              </div>
            )}
          </SampleProgress>
        </>
      }
    />
  );
}

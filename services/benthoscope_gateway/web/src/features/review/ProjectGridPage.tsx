import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { volumesQuery } from "../../lib/api/queries";
import { Pending, Placeholder } from "../../lib/ui/states";
import { ui } from "../../lib/ui/styles";
import { ProjectLabelPanel } from "../labels/LabelPanel";
import { useFreshStart } from "../labels/labels";
import { useReviewTree } from "../labels/levels";
import { useChosenVolumes, VolumeChoice } from "../volumes/VolumeChoice";
import { useBookmark } from "./bookmark";
import { checking, SELECTING } from "./checking";
import { Filters, useFilter } from "./Filters";
import { Instruction } from "./GridPage";
import { Grid } from "./grid/Grid";
import { usePageSize } from "./grid/pageSize";
import { listSource, ofVolumes } from "./sources";

/** The annotations of the project's volumes, in the grid that a volume has for its own. */
export function ProjectGridPage() {
  const query = useQuery(volumesQuery);
  if (!query.data) return <Pending query={query} what="the volumes" />;
  if (query.data.length) return <ProjectGrid volumes={query.data} />;
  return (
    <Placeholder title="There are no annotations yet">
      <Link to="/">Go to the volumes</Link>
    </Placeholder>
  );
}

function ProjectGrid({ volumes }: { volumes: Schemas["Volume"][] }) {
  const volumeIds = useChosenVolumes(volumes).map(({ id }) => id);
  const names = new Map(volumes.map(({ id, name }) => [id, name]));
  const { pageSize, sizeChoice } = usePageSize(false);
  const filtering = useFilter("accepted");
  const bookmark = useBookmark(pageSize);
  useFreshStart();
  return (
    <main className={ui.workbench}>
      <header>
        <Instruction stage={null} />
        <Filters {...filtering} stage={null}>
          <VolumeChoice volumes={volumes} />
        </Filters>
      </header>
      <Grid
        key={bookmark.visit}
        source={listSource(ofVolumes(volumeIds), filtering.filter, pageSize, bookmark)}
        mode={checking}
        tree={useReviewTree()}
        quiet
        pageSize={pageSize}
        volumeName={({ volume_id }) => (volumeIds.length > 1 ? names.get(volume_id) : undefined)}
        panel={() => (
          <>
            <ProjectLabelPanel volumeIds={volumeIds} defaultName={SELECTING} />
            <div className={ui.fields}>{sizeChoice}</div>
          </>
        )}
        end={
          <Placeholder title="No more regions match">
            <button type="button" onClick={() => bookmark.moveTo([])}>
              Start over
            </button>
          </Placeholder>
        }
      />
    </main>
  );
}

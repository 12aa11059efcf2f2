import { useEffect, useState } from "react";
import { Link, useNavigate } from "react-router";
import type { Stage } from "../api/client";
import { isActive } from "../api/queries";
import { can } from "../api/session";
import { useCurrentLabel } from "../labels/labels";
import { useJob } from "../pages/JobFrame";
import { focusSurface } from "../ui/keys";
import { usePreferences } from "../ui/preferences";
import { Placeholder } from "../ui/states";
import type { Region } from "../verdicts/regions";
import { Filters, useFilter } from "./Filters";
import { Grid } from "./Grid";
import { listSource, queueSource } from "./sources";

/** Proposals (stage 2), candidates (stage 4) or the volume's annotations (null). A sweep shows only unusual ones. */
export function GridPage({ stage, sweep = false }: { stage: Stage | null; sweep?: boolean }) {
  const job = useJob();
  const navigate = useNavigate();
  const pageSize = usePreferences((preferences) => preferences.pageSize);
  const filtering = useFilter(stage ? "unreviewed" : "accepted");
  const { filter, isDefault, set } = filtering;
  const isQueue = stage !== null && isDefault && can("annotator");
  const [visit, setVisit] = useState(0);

  useEffect(() => {
    // A label left over from another view would silently overrule the detector's.
    if (stage !== 2) useCurrentLabel.setState({ id: null });
    focusSurface();
  }, [stage]);

  if (stage === 4 && job.model_id === null) {
    return (
      <Placeholder title="There are no candidates yet">
        <p>They come from a detector that is trained on what you accept among the proposals.</p>
        <Link to={`/jobs/${job.id}`}>See what to do next</Link>
      </Placeholder>
    );
  }

  function onLike({ id }: Region) {
    if (stage) set({ like: String(id) });
    else navigate(`/jobs/${job.id}/${job.model_id ? "candidates" : "proposals"}?like=${id}`);
  }
  const working = isQueue && isActive(job.task);
  const end = (
    <Placeholder
      title={
        working
          ? "Nothing more just yet"
          : isQueue
            ? "You have been through them all"
            : "No more regions match"
      }
    >
      {working && <p>The job is still working, and more will come.</p>}
      <div className="row">
        <button type="button" onClick={() => setVisit(visit + 1)}>
          {isQueue ? "Look for new and skipped ones" : "Start over"}
        </button>
        <Link className="button primary" to={`/jobs/${job.id}`}>
          See what to do next
        </Link>
      </div>
    </Placeholder>
  );
  return (
    <main className="workbench">
      <header>
        <h1 className="clipped">
          {!can("annotator")
            ? "As a viewer you can look, but not answer"
            : stage
              ? "Click or drag over the animals"
              : "Click what is wrong, or pick a label and click"}
        </h1>
        <Filters {...filtering} stage={stage} />
      </header>
      <Grid
        key={JSON.stringify([
          stage,
          sweep,
          filter,
          pageSize,
          visit,
          stage === 4 && !isQueue && job.model_id,
        ])}
        job={job}
        stage={stage}
        source={
          isQueue
            ? queueSource(job, stage, pageSize, sweep)
            : listSource(job, stage, filter, pageSize)
        }
        isQueue={isQueue}
        pageSize={pageSize}
        onLike={onLike}
        end={end}
      />
    </main>
  );
}

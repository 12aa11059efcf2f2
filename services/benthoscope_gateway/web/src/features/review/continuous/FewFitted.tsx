import { Link, useNavigate } from "react-router";
import type { Job } from "../../../lib/api/client";
import { ShortcutButton, useShortcuts } from "../../../lib/ui/keys";
import { Placeholder } from "../../../lib/ui/states";
import { ui } from "../../../lib/ui/styles";

/**
 * Ends the fitting of the few circles. The queue takes one more key, because an Enter too many
 * would reject a whole page there.
 */
export function FewFitted({ job, count }: { job: Job; count: number }) {
  const navigate = useNavigate();
  const back = {
    keys: ["Enter"],
    shown: "Enter",
    label: "Back to picking",
    run: () => void navigate(`/jobs/${job.id}`),
  };
  useShortcuts([back]);
  return (
    <Placeholder title={count ? "That was the last one" : "No circle needs fitting"}>
      <p>The detector learns the sizes from a few circles, and fits the others itself.</p>
      <div className={ui.row}>
        {!count && (
          <Link className={ui.button} to="?all">
            Go through the shapes all the same
          </Link>
        )}
        <ShortcutButton shortcut={back} primary />
      </div>
    </Placeholder>
  );
}

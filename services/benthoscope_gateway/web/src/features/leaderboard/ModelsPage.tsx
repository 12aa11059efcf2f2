import { cx, ui } from "../../lib/ui/styles";
import { Models } from "../models/Models";
import { TestSets } from "./sets/TestSets";

/** The project's test sets, each of which has a leaderboard, and its detectors. */
export function ModelsPage() {
  return (
    <main className={cx(ui.page, ui.roomy)}>
      <h1>Models</h1>
      <TestSets />
      <Models />
    </main>
  );
}

import { useChoice } from "../../lib/api/choice";
import { counted } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import { Reports } from "./Reports";

/** The tab Report of Compare. */
export function ComparedReport() {
  const { volumes, query } = useChoice();
  return (
    <main className={ui.page}>
      <h1>Report on {counted(volumes.length, "volume")}</h1>
      <p className={ui.muted}>
        It takes the volumes, the grouping and the level that are chosen above. Where it compares
        groups, each volume’s own results are an appendix.
      </p>
      <Reports volumes={volumes} query={query} />
    </main>
  );
}

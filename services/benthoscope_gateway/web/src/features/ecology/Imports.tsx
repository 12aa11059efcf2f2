/** Asks which images the authors of an import searched, since many formats cannot say. */

import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { COUNTS, queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { counted, date, number } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { OtherTask } from "../tasks/useLongWork";
import styles from "./Imports.module.css";

type Import = Schemas["Import"];
type Searched = Schemas["Searched"];

const importsQuery = ({ id, task }: Schemas["Volume"]) =>
  queryOptions({
    queryKey: [COUNTS, "imports", id, task?.id, task?.state],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/volumes/{volume_id}/imports", {
          params: { path: { volume_id: id }, query },
        }),
      ),
  });

function choicesOf({ images, listed }: Import): [Searched, string][] {
  const examples: [Searched, string] = ["none", "None completely. Its annotations are examples."];
  if (listed === images) return [["listed", `All that it lists: ${number(images)}.`], examples];
  const others = counted(images - listed, "image");
  return [
    ["all", `All ${number(images)}. The ${others} that it does not list will count as empty.`],
    ["listed", `Only the ${number(listed)} that it lists. Nobody has looked at the rest.`],
    examples,
  ];
}

function Question({ volumeId, of }: { volumeId: number; of: Import }) {
  const answer = useMutation({
    mutationFn: (searched: Searched) =>
      body(
        api.PATCH("/api/v1/volumes/{volume_id}/imports/{import_id}", {
          params: { path: { volume_id: volumeId, import_id: of.id } },
          body: { searched },
        }),
      ),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: [COUNTS] }),
  });
  const given = answer.isPending ? answer.variables : of.searched;
  const chosen = given === "all" && of.listed === of.images ? "listed" : given;
  return (
    <fieldset className={styles.importQuestion} disabled={!can("annotator") || answer.isPending}>
      <legend>
        Which images were searched completely for <strong>{of.name}</strong>?{" "}
        <span className={ui.muted}>Imported on {date(of.created_at)}.</span>
      </legend>
      {choicesOf(of).map(([searched, text]) => (
        <label key={searched}>
          <input
            type="radio"
            name={`searched-${of.id}`}
            checked={chosen === searched}
            onChange={() => answer.mutate(searched)}
          />
          {text}
        </label>
      ))}
    </fieldset>
  );
}

function Unfinished({ volumeId, of }: { volumeId: number; of: Import }) {
  async function giveUp() {
    const params = { path: { volume_id: volumeId, import_id: of.id } };
    await body(api.DELETE("/api/v1/volumes/{volume_id}/imports/{import_id}", { params }));
    await queryClient.invalidateQueries({ queryKey: [COUNTS] });
  }
  return (
    <div className={ui.stack}>
      <div className={ui.row}>
        <p className={cx(ui.warning, ui.spacer)}>
          ⚠ The import of <strong>{of.name}</strong> is unfinished, so some of its annotations are
          missing.
          {!of.task_id && " Import the file again to finish it."}
        </p>
        {can("admin") && (
          <DialogButton
            text="Give up"
            title={`Give up the import of ${of.name}?`}
            action="Give up the import"
            send={giveUp}
          >
            <p>The annotations that it has added stay. The rest of the file is not imported.</p>
            <p>
              Any image may then lack some animals, so densities will come only from images that you
              review here.
            </p>
          </DialogButton>
        )}
      </div>
      {of.task_id && <OtherTask id={of.task_id} />}
    </div>
  );
}

/** Warns on every page of the volume, since its counts and exports are then incomplete. */
export function UnfinishedImportLink({ volume }: { volume: Schemas["Volume"] }) {
  const { data: imports = [] } = useQuery(importsQuery(volume));
  if (imports.every(({ is_finished }) => is_finished)) return null;
  return (
    <Link className={cx(ui.warning, styles.unfinishedLink)} to={`/volumes/${volume.id}`}>
      ⚠ Unfinished import
    </Link>
  );
}

export function Imports({ volume }: { volume: Schemas["Volume"] }) {
  const { data: imports = [] } = useQuery(importsQuery(volume));
  if (!imports.length) return null;
  return (
    <section className={cx(ui.card, ui.stack)} aria-label="Imported annotations">
      <h2>Imported annotations</h2>
      {imports.some(({ searched, is_finished }) => is_finished && !searched) && (
        <p className={ui.warning}>
          ⚠ An import gives no density until you have said which images its authors searched.
        </p>
      )}
      {imports.map((each) =>
        each.is_finished ? (
          <Question key={each.id} volumeId={volume.id} of={each} />
        ) : (
          <Unfinished key={each.id} volumeId={volume.id} of={each} />
        ),
      )}
    </section>
  );
}

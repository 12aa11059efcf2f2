import { useQuery } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { can, inProject } from "../../lib/api/session";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./Details.module.css";

const ROUTE = "/api/v1/projects/{project_id}/report-details";

const LICENCES: Record<Schemas["Licence"], string> = {
  "CC0-1.0": "CC0 1.0: free for any use",
  "CC-BY-4.0": "CC BY 4.0: with credit",
  "CC-BY-NC-4.0": "CC BY-NC 4.0: with credit, and not commercially",
};

/** The title, authors and licence of the report on exactly these volumes. */
export function Details({ volumeIds }: { volumeIds: number[] }) {
  const params = { path: inProject(), query: { volume_id: volumeIds } };
  const queryKey = ["report details", volumeIds];
  const query = useQuery({ queryKey, queryFn: () => body(api.GET(ROUTE, { params })), gcTime: 0 });
  if (!query.data) return <Pending query={query} what="the title and authors" />;
  const mayEdit = can("annotator");
  const suggested = mayEdit ? query.data.suggested : null;
  const shown = suggested ?? query.data.details;

  async function save(field: Fields) {
    const text = (name: string) => field(name).trim() || null;
    const details = {
      title: text("title"),
      authors: field("authors")
        .split("\n")
        .filter((line) => line.trim()),
      organisation: text("organisation"),
      contact: text("contact"),
      licence: text("licence") as Schemas["Licence"] | null,
    };
    queryClient.setQueryData(queryKey, await body(api.PUT(ROUTE, { params, body: details })));
  }

  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Title and authors</h2>
      <p className={ui.muted}>
        {suggested
          ? "These are copied from your last report. Save them to use them for this one."
          : "They head the report, and are the creators and licence of the Darwin Core archive."}
      </p>
      <Form key={`${volumeIds}`} className={ui.stack} send={save} done="Saved">
        {/* The key gives the fields their saved values. */}
        <fieldset
          key={JSON.stringify(shown)}
          className={cx(ui.fields, styles.fields)}
          disabled={!mayEdit}
        >
          <label className={styles.title}>
            Title
            <input name="title" maxLength={300} defaultValue={shown.title ?? ""} />
          </label>
          <label className={styles.authors}>
            Authors, one on each line
            <textarea
              name="authors"
              placeholder={"Ada Lovelace\nvan der Berg, Anna"}
              defaultValue={shown.authors?.join("\n")}
            />
          </label>
          <label>
            Organisation
            <input name="organisation" maxLength={200} defaultValue={shown.organisation ?? ""} />
          </label>
          <label>
            Contact’s email
            <input name="contact" type="email" maxLength={254} defaultValue={shown.contact ?? ""} />
          </label>
          <label>
            Licence
            <select name="licence" defaultValue={shown.licence ?? ""}>
              <option value="">Not chosen</option>
              {Object.entries(LICENCES).map(([licence, meaning]) => (
                <option key={licence} value={licence}>
                  {meaning}
                </option>
              ))}
            </select>
          </label>
        </fieldset>
        {mayEdit && (
          <div className={ui.row}>
            <button type="submit">Save the title and authors</button>
          </div>
        )}
      </Form>
    </section>
  );
}

import { useQuery } from "@tanstack/react-query";
import { type ChangeEvent, useState } from "react";
import type { Schemas } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { outbox } from "../../lib/outbox";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./Details.module.css";
import { DETAILS, detailsQuery, MAX_NAME, read, type Texts, textsOf } from "./stating";

const LICENCES: Record<Schemas["Licence"], string> = {
  "CC0-1.0": "CC0 1.0: free for any use",
  "CC-BY-4.0": "CC BY 4.0: with credit",
  "CC-BY-NC-4.0": "CC BY-NC 4.0: with credit, and not commercially",
};

/** The details of the report on exactly these volumes. Each change goes to the outbox at once. */
export function useDetails(volumeIds: number[]) {
  const query = useQuery(detailsQuery(volumeIds));
  const [edited, setEdited] = useState<{ of: string; texts: Texts }>();
  const stored = query.data && textsOf(query.data.details);
  const texts = edited?.of === `${volumeIds}` ? edited.texts : stored;
  function change(next: Texts) {
    outbox().post(DETAILS, { volumeIds, details: read(next).details });
    setEdited({ of: `${volumeIds}`, texts: next });
  }
  return { query, texts, change, problem: texts && read(texts).problem };
}

export function Details({ query, texts, change, problem }: ReturnType<typeof useDetails>) {
  if (!texts) return <Pending query={query} what="the title and authors" />;
  const mayEdit = can("annotator");
  const suggested = mayEdit && query.data?.suggested && textsOf(query.data.suggested);
  const field = (name: keyof Texts) => ({
    value: texts[name],
    onChange: ({ target }: ChangeEvent<{ value: string }>) =>
      change({ ...texts, [name]: target.value }),
  });
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Title and authors</h2>
      <p className={ui.muted}>
        They head the report and the Darwin Core archive.{mayEdit && " They are saved as you type."}
      </p>
      <fieldset className={cx(ui.fields, styles.fields)} disabled={!mayEdit}>
        <label className={styles.title}>
          Title
          <input maxLength={300} {...field("title")} />
        </label>
        <label className={styles.authors}>
          Authors, one on each line
          <textarea placeholder={"Ada Lovelace\nvan der Berg, Anna"} {...field("authors")} />
        </label>
        <label>
          Organisation
          <input maxLength={MAX_NAME} {...field("organisation")} />
        </label>
        <label>
          Contact’s email
          <input inputMode="email" maxLength={254} {...field("contact")} />
        </label>
        <label>
          Licence
          <select {...field("licence")}>
            <option value="">Not chosen</option>
            {Object.entries(LICENCES).map(([licence, meaning]) => (
              <option key={licence} value={licence}>
                {meaning}
              </option>
            ))}
          </select>
        </label>
      </fieldset>
      {problem && <p className={ui.warning}>⚠ {problem}</p>}
      {suggested && (
        <div className={ui.row}>
          <p className={cx(ui.spacer, ui.warning)}>
            This choice of volumes has no authors or licence yet. Your last report had:{" "}
            {[...suggested.authors.split("\n"), suggested.organisation, suggested.licence]
              .filter(Boolean)
              .join("; ") || suggested.contact}
          </p>
          <button type="button" onClick={() => change({ ...suggested, title: texts.title })}>
            Use them here
          </button>
        </div>
      )}
    </section>
  );
}

/** Where another server is, and how to sign in. The token is kept nowhere but in its field. */

import { useState } from "react";
import type { Schemas } from "../../lib/api/client";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./ConnectionFields.module.css";

const SYSTEMS = {
  biigle: { name: "BIIGLE", url: "https://biigle.de", id: "Volume id" },
  squidle: { name: "SQUIDLE+", url: "https://squidle.org", id: "Media collection id" },
} satisfies Record<Schemas["System"], object>;

export function connectionIn(form: HTMLFormElement): Schemas["Connection"] {
  const data = new FormData(form);
  const text = (name: string) => String(data.get(name) ?? "");
  return {
    system: text("system") as Schemas["System"],
    url: text("url"),
    id: Number(text("id")),
    annotation_set_id: Number(text("set")) || null,
    tiles_url: text("tiles") || null,
    email: text("email") || null,
    token: text("token"),
  };
}

type Props = { earlier?: Schemas["Remote"] | null; pulling?: boolean };

export function ConnectionFields({ earlier, pulling }: Props) {
  const [system, setSystem] = useState(earlier?.system ?? "biigle");
  const known = earlier?.system === system ? earlier : undefined;
  return (
    <div className={cx(ui.settings, styles.connection)}>
      <label>
        System
        <select
          name="system"
          value={system}
          onChange={({ target }) => setSystem(target.value as Schemas["System"])}
        >
          {Object.entries(SYSTEMS).map(([value, { name }]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <label key={`url ${system}`}>
        Server
        <input name="url" type="url" required defaultValue={known?.url ?? SYSTEMS[system].url} />
      </label>
      <label key={`id ${system}`}>
        {SYSTEMS[system].id}
        <input name="id" type="number" min={1} required defaultValue={known?.id} />
      </label>
      {system === "biigle" ? (
        <label key="email">
          Email address
          <input name="email" type="email" required />
        </label>
      ) : (
        <label key="set">
          Annotation set id
          <input
            name="set"
            type="number"
            min={1}
            placeholder="If there are several"
            defaultValue={known?.annotation_set_id ?? ""}
          />
        </label>
      )}
      <label key={`token ${system}`}>
        API token
        <input name="token" type="password" required autoComplete="off" />
      </label>
      {system === "biigle" && pulling && (
        <label>
          Tiles of large images
          <input name="tiles" type="url" placeholder="If not /storage/tiles" />
        </label>
      )}
    </div>
  );
}

/** The two ways to freeze a test set: from the Models page, and from the table of images. */

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { api, body } from "../../../lib/api/client";
import { readAnew, volumesQuery } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { useWorkspace } from "../../../lib/api/workspace";
import { saved } from "../../../lib/outbox";
import { DialogButton } from "../../../lib/ui/dialogs/DialogButton";
import { NameField } from "../../../lib/ui/forms/fields";
import { ui } from "../../../lib/ui/styles";
import styles from "./Freezing.module.css";
import { Preview } from "./Preview";
import type { Choice } from "./queries";

const SOURCES: [Choice["source"], string][] = [
  ["audit", "The audit’s finished images, with the auditors’ marks"],
  ["searched", "The images that were searched fully, with their annotations"],
];

export function NewTestSet() {
  const { data: volumes } = useQuery(volumesQuery);
  const [chosenId, setChosenId] = useState<number>();
  const [source, setSource] = useState<Choice["source"]>("audit");
  const [limit, setLimit] = useState("");
  const volumeId = (volumes?.find(({ id }) => id === chosenId) ?? volumes?.at(-1))?.id;
  if (!volumeId) return null;
  const choice = { source, image_ids: [], limit: Number(limit) || null };
  return (
    <FreezeButton text="New test set" {...{ volumeId, choice }}>
      <label>
        Volume
        <select value={volumeId} onChange={({ target }) => setChosenId(Number(target.value))}>
          {volumes?.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <fieldset className={styles.sources} aria-label="Images">
        {SOURCES.map(([value, text]) => (
          <label key={value}>
            <input
              type="radio"
              name="source"
              checked={source === value}
              onChange={() => setSource(value)}
            />
            {text}
          </label>
        ))}
        <p className={ui.muted}>To pick images yourself, select them under Images › Table.</p>
      </fieldset>
      <label>
        How many images at most
        <input
          type="number"
          min={1}
          max={5000}
          placeholder="All"
          value={limit}
          onChange={({ target }) => setLimit(target.value)}
        />
      </label>
    </FreezeButton>
  );
}

export function FreezeSelected({ imageIds }: { imageIds: number[] }) {
  const { volumeId } = useWorkspace();
  if (!can("admin")) return null;
  return (
    <FreezeButton
      text="Freeze as test set"
      volumeId={volumeId}
      choice={{ source: "chosen", image_ids: imageIds }}
    >
      <p>Go on only if every animal in these images is annotated.</p>
    </FreezeButton>
  );
}

type Props = { text: string; volumeId: number; choice: Choice; children: ReactNode };

function FreezeButton({ text, volumeId, choice, children }: Props) {
  const navigate = useNavigate();
  async function freeze(name: string) {
    // Her latest answers belong to the truth.
    await saved();
    await body(
      api.POST("/api/v1/volumes/{volume_id}/test-sets", {
        params: { path: { volume_id: volumeId } },
        body: { ...choice, name },
      }),
    );
    await readAnew(["test-sets"]);
    navigate("/models");
  }
  return (
    <DialogButton
      text={text}
      title="Freeze a test set"
      action="Freeze"
      send={(field) => freeze(field("name"))}
    >
      <div className={styles.freezing}>
        <NameField label="Name" />
        {children}
        <Preview {...{ volumeId, choice }} />
      </div>
    </DialogButton>
  );
}

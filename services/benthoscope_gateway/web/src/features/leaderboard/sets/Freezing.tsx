/** The two ways to freeze a test set: from the Models page, and from the table of images. */

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { api, body } from "../../../lib/api/client";
import { readAnew, volumesQuery } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { useWorkspace } from "../../../lib/api/workspace";
import { saved } from "../../../lib/outbox";
import { Dialog } from "../../../lib/ui/dialogs/Dialog";
import { Form } from "../../../lib/ui/forms/Form";
import { NameField } from "../../../lib/ui/forms/fields";
import { cx, ui } from "../../../lib/ui/styles";
import styles from "./Freezing.module.css";
import { Preview, usePreview } from "./Preview";
import { type Choice, previewQuery } from "./queries";

const SOURCES: [Choice["source"], string][] = [
  ["audit", "The audit’s finished images, with the auditors’ marks"],
  ["searched", "The images that were searched fully, with their annotations"],
];
const MOST_IMAGES = 5000;
const AUDIT: Choice = { source: "audit", image_ids: [], limit: MOST_IMAGES };

export function NewTestSet() {
  const { data: volumes } = useQuery(volumesQuery);
  const [isOpen, setOpen] = useState(false);
  const latest = volumes?.at(-1);
  if (!volumes || !latest) return null;
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        New test set
      </button>
      {isOpen && (
        <FromAVolume volumes={volumes} firstId={latest.id} onClose={() => setOpen(false)} />
      )}
    </>
  );
}

type FromProps = { volumes: { id: number; name: string }[]; firstId: number; onClose: () => void };

function FromAVolume({ volumes, firstId, onClose }: FromProps) {
  const [volumeId, setChosenId] = useState(firstId);
  const [wanted, setSource] = useState<Choice["source"]>("audit");
  const [limit, setLimit] = useState("");
  const audit = useQuery(previewQuery(volumeId, AUDIT, ""));
  const source = audit.error ? "searched" : wanted;
  const choice = { source, image_ids: [], limit: Number(limit) || null };
  return (
    <FreezeDialog {...{ volumeId, onClose }} choice={audit.isPending ? undefined : choice}>
      <label>
        Volume
        <select value={volumeId} onChange={({ target }) => setChosenId(Number(target.value))}>
          {volumes.map(({ id, name }) => (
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
              disabled={value === "audit" && audit.isError}
              onChange={() => setSource(value)}
            />
            {text}
          </label>
        ))}
        {audit.error && <p className={ui.muted}>{audit.error.message}.</p>}
        <p className={ui.muted}>To pick images yourself, select them under Images › Table.</p>
      </fieldset>
      <label>
        How many images at most
        <input
          type="number"
          min={1}
          max={MOST_IMAGES}
          placeholder="All"
          value={limit}
          onChange={({ target }) => setLimit(target.value)}
        />
      </label>
    </FreezeDialog>
  );
}

export function FreezeSelected({ imageIds }: { imageIds: number[] }) {
  const { volumeId } = useWorkspace();
  const [isOpen, setOpen] = useState(false);
  if (!can("admin")) return null;
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        Freeze as test set
      </button>
      {isOpen && (
        <FreezeDialog
          volumeId={volumeId}
          choice={{ source: "chosen", image_ids: imageIds }}
          onClose={() => setOpen(false)}
        >
          <p>Go on only if every animal in these images is annotated.</p>
        </FreezeDialog>
      )}
    </>
  );
}

type Props = { volumeId: number; choice?: Choice; onClose: () => void; children: ReactNode };

function FreezeDialog({ volumeId, choice, onClose, children }: Props) {
  const navigate = useNavigate();
  const preview = usePreview(volumeId, choice);
  async function freeze(name: string) {
    if (!choice) return;
    // Her latest answers belong to the truth.
    await saved();
    await body(
      api.POST("/api/v1/volumes/{volume_id}/test-sets", {
        params: { path: { volume_id: volumeId } },
        body: { ...choice, name },
      }),
    );
    await readAnew(["test-sets"]);
    onClose();
    navigate("/models");
  }
  return (
    <Dialog label="Freeze a test set" className={cx(ui.card, ui.question)} onClose={onClose}>
      <Form className={ui.stack} send={(field) => freeze(field("name"))}>
        <h2>Freeze a test set</h2>
        <div className={styles.freezing}>
          <NameField label="Name" />
          {children}
          <Preview {...preview} />
        </div>
        <div className={ui.row}>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className={ui.primary} disabled={!preview.data?.is_measured}>
            Freeze
          </button>
        </div>
      </Form>
    </Dialog>
  );
}

import { useState } from "react";
import { api, body, type Schemas } from "../../lib/api/client";
import { saved } from "../../lib/outbox";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { cx, ui } from "../../lib/ui/styles";
import { LevelOptions } from "../labels/levels";
import { followClassification } from "./queries";

const SCOPES: Record<Schemas["Scope"], string> = {
  annotations: "annotations",
  candidates: "annotations and finds",
  proposals: "those, and what stands out",
  none: "nothing yet",
};

/** Lets the user choose which regions get suggestions. */
export function ScopeField({ orNone = false }) {
  return (
    <label>
      Suggest labels for
      <select name="scope" defaultValue="candidates">
        {Object.entries(SCOPES)
          .filter(([scope]) => orNone || scope !== "none")
          .map(([scope, name]) => (
            <option key={scope} value={scope}>
              {name}
            </option>
          ))}
      </select>
    </label>
  );
}

export function TrainForm({ volumeId, isFirst }: { volumeId: number; isFirst: boolean }) {
  const [wholeImages, setWholeImages] = useState(false);
  async function train(field: Fields) {
    await saved();
    await body(
      api.POST("/api/v1/volumes/{volume_id}/naming/train", {
        params: { path: { volume_id: volumeId } },
        body: {
          whole_images: wholeImages,
          level: field("level") || null,
          scope: (field("scope") || undefined) as Schemas["Scope"] | undefined,
          paper: !!field("paper"),
        },
      }),
    );
    await followClassification(volumeId);
  }
  return (
    <section className={isFirst ? cx(ui.card, ui.next) : ui.card}>
      <Form className={ui.stack} send={train}>
        <div className={ui.row}>
          <p className={ui.spacer}>
            {wholeImages
              ? "It learns which labels an image has. A job can then propose boxes from its saliency."
              : "A classifier learns this volume’s labels, and suggests them in the grid."}
          </p>
          <button type="submit" className={isFirst ? ui.primary : undefined}>
            Train a classifier
          </button>
        </div>
        <div className={cx(ui.row, ui.fields)}>
          <label>
            Learn from
            <select onChange={({ target }) => setWholeImages(target.value === "whole images")}>
              <option>regions</option>
              <option>whole images</option>
            </select>
          </label>
          <label>
            Level
            <select name="level">
              <LevelOptions object={false} />
            </select>
          </label>
          {!wholeImages && (
            <>
              <ScopeField orNone />
              <label>
                Network
                <select name="paper">
                  <option value="">DINOv2</option>
                  <option value="yes">ResNet-50, as published</option>
                </select>
              </label>
            </>
          )}
        </div>
      </Form>
    </section>
  );
}

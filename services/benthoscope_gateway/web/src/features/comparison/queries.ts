import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import type { Choice } from "../../lib/api/choice";
import { api, body, type Schemas } from "../../lib/api/client";
import { COUNTS, readAnew } from "../../lib/api/queries";
import { inProject } from "../../lib/api/session";
import { saved } from "../../lib/outbox";

export type Comparison = Schemas["GroupComparison"];
export type Column = Schemas["GroupingColumn"];

/** Returns false for surveys of cover alone, in which nobody misses a density. */
export const isOfAnimals = ({ labels, cover }: Comparison) => labels.length > 0 || !cover.length;

// Both read every image of the chosen volumes, which is too much for each return to the window.
const COSTLY = { refetchOnWindowFocus: false, placeholderData: keepPreviousData };

export const figuresQuery = (query: Choice["query"]) =>
  queryOptions({
    ...COSTLY,
    queryKey: [COUNTS, "figures", query],
    async queryFn({ signal }) {
      await saved();
      const params = { path: inProject(), query };
      return body(api.GET("/api/v1/projects/{project_id}/comparison/figures", { params, signal }));
    },
  });

export const groupingsQuery = (volume_id: number[]) =>
  queryOptions({
    ...COSTLY,
    queryKey: ["groupings", volume_id],
    queryFn() {
      const params = { path: inProject(), query: { volume_id } };
      return body(api.GET("/api/v1/projects/{project_id}/groupings", { params }));
    },
  });

/** Gives all images of each volume its value of the attribute. Null removes the attribute. */
export async function setAttribute(name: string, values: Map<number, string | null>) {
  try {
    for (const [volume_id, value] of values) {
      const request = { params: { path: { volume_id } }, body: { name, value } };
      await body(api.PUT("/api/v1/volumes/{volume_id}/attributes", request));
    }
  } finally {
    await readAnew(["groupings"]);
  }
}

const folded = (name: string) => name.trim().replace(/\s+/g, " ").toLowerCase();

/** An attribute's key is its name, with a prefix if a built-in column such as "year" has that. */
export const attributeName = ({ key }: Column) => key.replace(/^attribute: /, "");

export const attributeNamed = (columns: Column[], name: string) =>
  columns.find((column) => column.is_attribute && folded(attributeName(column)) === folded(name));

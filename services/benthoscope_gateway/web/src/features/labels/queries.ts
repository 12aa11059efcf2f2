import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { COUNTS, queryClient } from "../../lib/api/queries";
import { confirmingLoss } from "../../lib/ui/dialogs/confirming";
import { lastVolume, recordFinal } from "../../lib/undo";
import { recolour } from "./colours";
import { Tree } from "./tree";

export const LABELS = "labels";
const NO_LABELS = new Tree([], null);

export const treeQuery = (level: string | null) =>
  queryOptions({
    queryKey: [LABELS, "at", level],
    queryFn: async () => {
      const labels = await everyItem((query) =>
        api.GET("/api/v1/labels", { params: { query: { ...query, level } } }),
      );
      recolour({ labels });
      return new Tree(labels, level);
    },
    placeholderData: keepPreviousData,
  });

/** Returns the label tree at a level. Without a level, labels are shown as they were given. */
export function useTree(level: string | null = null): Tree {
  return useQuery(treeQuery(level)).data ?? NO_LABELS;
}

/**
 * Returns the tree outside a component. A component in view must keep it fresh with `useTree()`.
 */
export const knownTree = (): Tree =>
  queryClient.getQueryData(treeQuery(null).queryKey) ?? NO_LABELS;

export const levelsQuery = queryOptions({
  queryKey: [LABELS, "levels"],
  queryFn: () => body(api.GET("/api/v1/levels")),
});

/** Awaits a request that changes the tree, and resolves once the pages show the change. */
async function changingLabels<T>(request: Promise<T>): Promise<T> {
  const result = await request;
  void queryClient.invalidateQueries({ queryKey: [COUNTS] });
  await queryClient.invalidateQueries({ queryKey: [LABELS] });
  return result;
}

/** Sends an edit of the tree, and asks first if it would take annotations out of the exports. */
export async function editingLabels<T>(
  send: (query: { allow_loss: number }) => Promise<T>,
  allowed = 0,
): Promise<T> {
  const result = await changingLabels(confirmingLoss(send, allowed));
  recordFinal(lastVolume(), "your change to the labels", "Edit them under Labels.");
  return result;
}

/** Reads the tree anew after a refusal, since someone else may have changed it. */
export const reloadLabels = () => queryClient.invalidateQueries({ queryKey: [LABELS] });

export const createLabel = (label: Schemas["NewLabel"]) =>
  changingLabels(body(api.POST("/api/v1/labels", { body: label })));

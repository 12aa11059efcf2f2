import { useMutation } from "@tanstack/react-query";
import { counted } from "../../../lib/ui/format";
import { notify } from "../../../lib/ui/notices";
import { defineUndo } from "../../../lib/undo";
import type { Editor } from "../../annotations/editor";
import type { Region } from "../../annotations/regions";
import { setStars, useExamples } from "../../labels/catalogue/examples";
import type { ChosenKey } from "./reviewMode";

const STARS = defineUndo<{ regionIds: number[]; isStarred: boolean }>({
  name: "stars",
  revert: ({ regionIds, isStarred }) => setStars(regionIds, !isStarred),
});

/** Returns which regions are examples in the catalogue, and the key that changes that. */
export function useStarring(editor: Editor, position: number) {
  const starred = new Set(useExamples().map(({ id }) => id));
  const { mutate } = useMutation({
    async mutationFn(chosen: Region[]) {
      const labelled = chosen.filter(
        ({ status, label_ids }) => status === "accepted" && label_ids.length,
      );
      if (!labelled.length)
        throw new Error("Only an annotation that has a label can be an example.");
      const isStarred = labelled.some(({ id }) => !starred.has(id));
      const regionIds = labelled.map(({ id }) => id).filter((id) => starred.has(id) !== isStarred);
      const stars = counted(regionIds.length, "star");
      // Noted first, so that it keeps its place in the history, and covers a partial success.
      const what = isStarred ? stars : `the removal of ${stars}`;
      editor.record(STARS, { regionIds, isStarred }, { what, position }, labelled);
      await setStars(regionIds, isStarred);
      const pictures = counted(regionIds.length, "picture");
      notify(
        isStarred
          ? `Added ${pictures} to the catalogue.`
          : `Took ${pictures} out of the catalogue.`,
      );
    },
  });
  const starKey: ChosenKey = { key: "F", label: "Star as an example", run: mutate };
  return { starred, starKey };
}

import { useState } from "react";
import { type Answer, useEditor } from "../../annotations/editor";
import { renaming } from "../../annotations/labelling";
import type { Ref, Region } from "../../annotations/regions";
import { useCurrentLabel } from "../../labels/labels";
import type { Tree } from "../../labels/tree";
import type { Suggestions } from "../suggestions";

export type GridActions = ReturnType<typeof useGridActions>;

/**
 * Returns the regions of the grid's page, their suggestions, and the functions that answer them.
 */
export function useGridActions(
  regions: Region[],
  suggestions: Suggestions | undefined,
  tree: Tree,
  pageIndex: number,
) {
  const editor = useEditor();
  const [asFirstSeen] = useState(() => new Map<Ref, Region>());
  for (const region of regions) {
    if (!asFirstSeen.has(region.ref)) asFirstSeen.set(region.ref, region);
  }
  /** Whether she has answered it since this grid first showed it. */
  function isChanged({ ref, own, answerId }: Region): boolean {
    const first = asFirstSeen.get(ref);
    return !!first && answerId !== first.answerId && !!(own || first.own);
  }

  const wasAccepted = (region: Region) =>
    isChanged(region) && asFirstSeen.get(region.ref)?.status === "accepted";

  /** One step to undo, even if there are no regions. */
  function record(chosen: Region[], answer: Answer | ((region: Region) => Answer)) {
    editor.answer(
      chosen.map(({ ref }) => ref),
      answer,
      pageIndex,
    );
  }
  function give(chosen: Region[], answer: Parameters<typeof record>[1]) {
    if (chosen.length) record(chosen, answer);
  }
  function takeBack(chosen: Region[], onUndo?: () => void) {
    const earlier = chosen.filter(isChanged).flatMap(({ ref }) => asFirstSeen.get(ref) ?? []);
    editor.restore(earlier, pageIndex, onUndo);
  }
  return {
    editor,
    pageIndex,
    regions,
    tree,
    current: useCurrentLabel(({ id }) => id),
    hasSuggestions: !!suggestions?.size,
    suggestionFor: ({ id }: Region) => suggestions?.get(id),
    /** The answer that takes a suggested label. */
    renamed(region: Region, labelId: number) {
      const rivals = suggestions?.get(region.id)?.choices.map(({ label_id }) => label_id);
      return renaming(region, labelId, tree, rivals ?? []);
    },
    isChanged,
    /** Whether it was an annotation until she answered it in this grid. */
    wasAccepted,
    record,
    give,
    takeBack,
    /** The same decision again takes it back. */
    mark(region: Region, decision: "reject" | "unsure") {
      if (region.own?.decision !== decision) give([region], { decision });
      else if (wasAccepted(region)) takeBack([region]);
      else give([region], { decision: "clear" });
    },
    undo: () => editor.undo(),
  };
}

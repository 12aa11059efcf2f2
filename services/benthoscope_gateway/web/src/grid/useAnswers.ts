import { useCurrentLabel } from "../labels/labels";
import { type Answer, accept, useEditor } from "../verdicts/editor";
import type { Region } from "../verdicts/regions";

const REJECT: Answer = { decision: "reject" };
const CLEAR: Answer = { decision: "clear" };

/** What the grid's gestures mean as verdicts. An open page has regions that wait for Enter. */
export function useAnswers(jobId: number, pageIndex: number, isOpen: boolean) {
  const editor = useEditor(jobId);
  const current = useCurrentLabel(({ id }) => id);

  function give(regions: Region[], answer: Answer | ((region: Region) => Answer)) {
    const refs = regions.map(({ ref }) => ref);
    if (refs.length) editor.answer(refs, answer, pageIndex);
  }
  const isAccepted = ({ own }: Region) => own?.decision === "accept";
  const hasLabel = (region: Region) => current === null || region.label_ids.includes(current);

  function acceptAll(regions: Region[], labelId = current) {
    const changed = regions.filter((region) => !isAccepted(region) || labelId !== null);
    give(changed, (region) => accept(labelId ?? region.predicted_label_id));
  }
  return {
    acceptAll,
    /** As the number keys do it: key 0 takes a label off. */
    label: (region: Region, labelId: number | null) =>
      give([region], accept(labelId ?? region.predicted_label_id)),
    /** The first region decides whether all are accepted or taken back. */
    toggle(regions: Region[]) {
      const [first] = regions;
      if (!first || !isAccepted(first) || !hasLabel(first)) return acceptAll(regions);
      // Only on an open page will the rest still be rejected.
      give(regions.filter(isAccepted), isOpen ? CLEAR : REJECT);
    },
    mark: (region: Region, decision: "reject" | "unsure") =>
      give([region], region.own?.decision === decision ? CLEAR : { decision }),
    finish(open: Region[]) {
      const refs = open.map(({ ref }) => ref);
      editor.answer(refs, { decision: "reject", reject_kind: "left_on_page" }, pageIndex);
    },
    undo: () => editor.undo(),
  };
}

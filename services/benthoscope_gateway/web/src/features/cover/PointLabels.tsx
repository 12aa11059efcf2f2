import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { Dialog } from "../../lib/ui/dialogs/Dialog";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { LabelPicker } from "../labels/LabelPanel";
import { makeCurrent } from "../labels/labels";
import { useReviewTree } from "../labels/levels";
import { createLabel } from "../labels/queries";
import type { Tree } from "../labels/tree";
import styles from "./PointLabels.module.css";
import type { Progress, Survey } from "./queries";

const KINDS: [kind: Schemas["LabelKind"], key: string, name: string, examples: string][] = [
  ["organism", "O", "An organism", "Coral, kelp, sponge, turf"],
  ["substrate", "S", "A substrate", "Sand, rubble, bare rock"],
  ["artefact", "N", "Neither: leave it out of the total", "Tape, frame, shadow"],
];

/** The labels that another survey teaches come last, and get number keys too. */
function countsAt(tree: Tree, { labels, taught_label_ids }: Progress): Progress["labels"] {
  const taught = taught_label_ids.map((label_id) => ({ label_id, count: 0 }));
  const counts = new Map<number | null, number>();
  for (const { label_id, count } of [...labels, ...taught]) {
    const id = tree.atLevel(label_id);
    counts.set(id, (counts.get(id) ?? 0) + count);
  }
  return [...counts]
    .map(([label_id, count]) => ({ label_id, count }))
    .sort((a, b) => b.count - a.count);
}

type Props = {
  survey: Survey;
  progress?: Progress;
  /** What key 0 stands for. */
  defaultName: string;
  onPick?: (labelId: number | null) => void;
};

/** The labels of a survey's points. Of a new one it asks the kind, since cover depends on that. */
export function PointLabels({ survey, progress, defaultName, onPick = makeCurrent }: Props) {
  const tree = useReviewTree();
  const [newName, setNewName] = useState<string>();
  return (
    <>
      <LabelPicker
        {...{ defaultName, onPick }}
        volumeId={survey.volume_id}
        scope={`cover-${survey.id}`}
        used={progress && countsAt(tree, progress)}
        counted="points"
        onMake={setNewName}
      />
      {!tree.labels.length && can("annotator") && (
        <p className={cx(ui.advice, ui.ready)}>
          There are no labels yet. Type the name of something that you see, such as “Sand”.
        </p>
      )}
      {newName && (
        <KindQuestion name={newName} onMade={onPick} close={() => setNewName(undefined)} />
      )}
    </>
  );
}

type QuestionProps = { name: string; onMade: (labelId: number) => void; close: () => void };

function KindQuestion({ name, onMade, close }: QuestionProps) {
  const make = useMutation({
    mutationFn: (kind: Schemas["LabelKind"]) => createLabel({ name, kind }),
    meta: { showsError: true },
  });
  function choose(kind: Schemas["LabelKind"]) {
    if (make.isPending) return;
    make.mutate(kind, {
      onSuccess({ id }) {
        close();
        onMade(id);
      },
    });
  }
  const title = `What is “${name}”?`;
  return (
    <Dialog label={title} className={cx(ui.card, ui.question)} onClose={close}>
      {/* It takes the focus, so that a second Enter chooses no kind for her. */}
      <fieldset
        className={cx(ui.stack, styles.kinds)}
        tabIndex={-1}
        onKeyDown={({ key, ctrlKey, metaKey }) => {
          const chosen = KINDS.find(([, hotkey]) => hotkey === key.toUpperCase());
          if (chosen && !ctrlKey && !metaKey) choose(chosen[0]);
        }}
      >
        <h2>{title}</h2>
        {KINDS.map(([kind, key, text, examples]) => (
          <button type="button" key={kind} onClick={() => choose(kind)}>
            <kbd>{key}</kbd>
            <span className={ui.spacer}>{text}</span>
            <small>{examples}</small>
          </button>
        ))}
        <Notes error={make.error} />
        <div className={ui.row}>
          <button type="button" onClick={close}>
            Cancel
          </button>
        </div>
      </fieldset>
    </Dialog>
  );
}

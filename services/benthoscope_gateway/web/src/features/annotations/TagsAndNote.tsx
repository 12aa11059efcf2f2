import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { can } from "../../lib/api/session";
import { type Choice, TypeAhead } from "../../lib/ui/forms/TypeAhead";
import { editsAll, focusSurface, keepFocus, useShortcuts } from "../../lib/ui/keys";
import { notify } from "../../lib/ui/notices";
import { cx, ui } from "../../lib/ui/styles";
import { useLimit } from "../labels/levels";
import { createLabel, useTree } from "../labels/queries";
import { folded } from "../labels/tree";
import { MAX_NOTE, setNote, setTag } from "./descriptions";
import type { Editor } from "./editor";
import type { Region } from "./regions";
import styles from "./TagsAndNote.module.css";

const MATCHES = 6;

type Props = { editor: Editor; region: Region; position?: number };

/** What describes an annotation beside its label. */
export function TagsAndNote(props: Props) {
  const { editor, region, position } = props;
  const { ref, tag_ids = [], note } = region;
  const tree = useTree();
  const edits = can("annotator");
  if (!edits && !tag_ids.length && !note) return null;
  return (
    <section className={styles.described} aria-label="Tags and note">
      <h2>Tags and note</h2>
      <ul className={styles.tags} hidden={!tag_ids.length}>
        {tag_ids.map((id) => (
          <li key={id} className={ui.tag}>
            <span className={ui.clipped}>{tree.name(id)}</span>
            {edits && (
              <button
                type="button"
                aria-label={`Remove the tag ${tree.name(id)}`}
                onClick={() => setTag(editor, [ref], id, false, position)}
                {...keepFocus}
              >
                ✕
              </button>
            )}
          </li>
        ))}
      </ul>
      {edits && <TagFinder {...props} />}
      {edits ? <NoteField key={ref} {...props} /> : <p>{note}</p>}
    </section>
  );
}

function TagFinder({ editor, region: { ref, tag_ids = [] }, position }: Props) {
  const tree = useTree();
  const [typed, setTyped] = useState("");
  const input = useRef<HTMLInputElement>(null);
  const isLimited = useLimit() !== null;
  const give = (tagId: number) => setTag(editor, [ref], tagId, true, position);
  // The annotation is named now, since another may be selected when the reply comes.
  const create = useMutation({
    mutationFn: (wanted: { name: string; give: typeof give }) =>
      createLabel({ name: wanted.name, kind: "tag" }).then(({ id }) => wanted.give(id)),
  });
  useShortcuts(editsAll([{ keys: ["Shift+T"], run: () => input.current?.focus() }]));

  const choices = tree
    .search(typed)
    .filter(({ label }) => tree.tags.includes(label) && !tag_ids.includes(label.id))
    .slice(0, MATCHES)
    .map(({ label }): Choice => ({ text: label.name, choose: () => give(label.id) }));
  const [name, taken] = [typed.trim(), tree.find(typed)];
  if (taken && taken.kind !== "tag") {
    const choose = () =>
      notify(`${name} is a label. To make it a tag, change its kind under Labels.`);
    choices.push({ text: `“${name}” is a label, and not a tag`, choose });
  } else if (folded(typed) && !taken && !isLimited) {
    choices.push({ text: `Make tag “${name}”`, choose: () => create.mutate({ name, give }) });
  }
  return (
    <div className={cx(ui.row, styles.field)}>
      <kbd>⇧T</kbd>
      <TypeAhead
        label="Add a tag"
        typed={typed}
        onType={setTyped}
        choices={choices}
        inputRef={input}
      />
    </div>
  );
}

/** Enter, or leaving the field in any way but Escape, stores what she has typed. */
function NoteField({ editor, region: { ref, note }, position }: Props) {
  const [typed, setTyped] = useState<string>();
  const unstored = useRef(typed);
  const field = useRef<HTMLTextAreaElement>(null);
  useShortcuts(editsAll([{ keys: ["Shift+N"], run: () => field.current?.focus() }]));
  function type(text?: string) {
    unstored.current = text;
    setTyped(text);
  }
  function store() {
    if (unstored.current !== undefined) setNote(editor, ref, unstored.current, position);
    type(undefined);
  }
  const storeOnLeaving = useEffectEvent(store);
  useEffect(() => {
    addEventListener("pagehide", storeOnLeaving);
    return () => {
      removeEventListener("pagehide", storeOnLeaving);
      storeOnLeaving();
    };
  }, []);
  return (
    <div className={cx(ui.row, styles.field)}>
      <kbd>⇧N</kbd>
      <textarea
        ref={field}
        aria-label="Note"
        placeholder="Note"
        maxLength={MAX_NOTE}
        value={typed ?? note ?? ""}
        onChange={({ target }) => type(target.value)}
        onBlur={store}
        onKeyDown={(event) => {
          const isDone = event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing;
          if (event.key === "Escape") type(undefined);
          else if (!isDone) return;
          event.preventDefault();
          store();
          focusSurface();
        }}
      />
    </div>
  );
}

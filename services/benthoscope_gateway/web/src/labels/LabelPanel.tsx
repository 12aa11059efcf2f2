import { useMutation, useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, body } from "../api/client";
import { labelsQuery, queryClient, tallyQuery } from "../api/queries";
import { can } from "../api/session";
import { number } from "../ui/format";
import { editsAll, keepFocus, useShortcuts } from "../ui/keys";
import { type Choice, TypeAhead } from "../ui/TypeAhead";
import { colourOf, useCurrentLabel } from "./labels";

const NUMBERED = 9;
const MATCHES = 8;

type Props = {
  volumeId: number;
  /** What key 0 stands for. */
  defaultName?: string;
  onPick: (labelId: number | null) => void;
};

/** The labels with their keys and counts. Picking one also makes it the current label. */
export function LabelPanel({ volumeId, defaultName = "No label", onPick }: Props) {
  const { data: labels = [] } = useQuery(labelsQuery);
  const { data: tally } = useQuery(tallyQuery(volumeId));
  const current = useCurrentLabel(({ id }) => id);
  const [typed, setTyped] = useState("");
  const input = useRef<HTMLInputElement>(null);

  function pick(id: number | null) {
    useCurrentLabel.setState({ id });
    onPick(id);
  }
  const create = useMutation({
    mutationFn: (name: string) => body(api.POST("/api/v1/labels", { body: { name } })),
  });
  async function createAndPick(name: string) {
    const label = await create.mutateAsync(name).catch(() => undefined);
    if (!label) return;
    pick(label.id);
    await queryClient.invalidateQueries(labelsQuery);
  }

  const numbered = [{ id: null, name: defaultName }, ...labels.slice(0, NUMBERED)];
  const picks = can("annotator");
  useShortcuts(
    editsAll([
      { keys: ["l"], run: () => input.current?.focus() },
      ...numbered.map(({ id }, key) => ({ keys: [`${key}`, `Digit${key}`], run: () => pick(id) })),
    ]),
  );

  const wanted = typed.trim().toLowerCase();
  const choices: Choice[] = labels
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .sort(
      (a, b) =>
        a.name.toLowerCase().indexOf(wanted) - b.name.toLowerCase().indexOf(wanted) ||
        a.name.length - b.name.length,
    )
    .slice(0, MATCHES)
    .map(({ id, name }) => ({ text: name, choose: () => pick(id) }));
  if (wanted && !labels.some(({ name }) => name.toLowerCase() === wanted)) {
    choices.push({ text: `Make label “${typed.trim()}”`, choose: () => createAndPick(typed) });
  }

  const counts = new Map(tally?.labels.map(({ label_id, count }) => [label_id, count]));
  const further = labels.slice(NUMBERED).filter(({ id }) => id === current || counts.has(id));
  return (
    <section className="labels">
      <h2>
        Labels <span>accepted</span>
      </h2>
      {[...numbered, ...further].map(({ id, name }, key) => (
        <button
          type="button"
          key={id}
          disabled={!picks}
          aria-pressed={picks && id === current}
          onClick={() => pick(id)}
          {...keepFocus}
        >
          <kbd style={{ background: colourOf(id) }}>{picks && key <= NUMBERED ? key : "·"}</kbd>
          <span className="clipped" title={name}>
            {name}
          </span>
          <span className="count">{number(counts.get(id) ?? 0)}</span>
        </button>
      ))}
      {picks && (
        <div className="row">
          <kbd>L</kbd>
          <TypeAhead
            label="Find or make a label"
            typed={typed}
            onType={setTyped}
            choices={choices}
            inputRef={input}
          />
        </div>
      )}
    </section>
  );
}

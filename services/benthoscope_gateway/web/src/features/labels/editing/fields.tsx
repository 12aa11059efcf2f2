/** What the forms that edit the tree share. */

import { useId, useState } from "react";
import type { Schemas } from "../../../lib/api/client";
import type { Label, Tree } from "../tree";

const MATCHES = 20;
const MAIN_RANKS = ["kingdom", "phylum", "class", "order", "family", "genus", "species"];

type Props = { label: string; name: string; value?: string | null; required?: boolean };

/** A text field that proposes completions for what has been typed. */
function ProposingField(props: Props & { propose: (typed: string) => string[] }) {
  const { label, name, value, required, propose } = props;
  const list = useId();
  const [typed, setTyped] = useState("");
  return (
    <label>
      {label}
      <input
        {...{ name, list, required }}
        defaultValue={value ?? ""}
        maxLength={200}
        autoComplete="off"
        onChange={({ target }) => setTyped(target.value)}
      />
      <datalist id={list}>
        {propose(typed).map((text) => (
          <option key={text} value={text} />
        ))}
      </datalist>
    </label>
  );
}

/** Takes a label by its name or a synonym. `labelNamed` reads it. */
export function LabelField({ tree, ...props }: Props & { tree: Tree }) {
  const propose = (typed: string) =>
    tree
      .search(typed)
      .slice(0, MATCHES)
      .map(({ name }) => name);
  return <ProposingField {...props} propose={propose} />;
}

export function labelNamed(tree: Tree, name: string): Label | undefined {
  const label = tree.find(name);
  if (name.trim() && !label) throw new Error(`There is no label called ${name.trim()}`);
  return label;
}

export function RankField({ tree, value }: { tree: Tree; value?: string | null }) {
  const ranks = new Set([...MAIN_RANKS, ...tree.labels.flatMap(({ rank }) => rank ?? [])]);
  return <ProposingField label="Rank" name="rank" value={value} propose={() => [...ranks]} />;
}

export type Kind = Schemas["LabelKind"];

export const KINDS: Record<Kind, string> = {
  organism: "An animal, a plant or another living thing",
  trace: "Left by an organism, such as a burrow",
  substrate: "The seabed itself, such as sand",
  artefact: "Made by people, such as a laser dot or litter",
  tag: "Describes an annotation, such as “damaged”, and is never counted",
};

/** Lets the user choose a label's kind. `unstated` says what holds if none is chosen. */
export function KindField({ value, unstated }: { value?: Kind | null; unstated: string }) {
  return (
    <label>
      Kind
      <select name="kind" defaultValue={value ?? ""}>
        <option value="">{unstated}</option>
        {Object.entries(KINDS).map(([kind, meaning]) => (
          <option key={kind} value={kind} title={meaning}>
            {kind}
          </option>
        ))}
      </select>
    </label>
  );
}

export const kindIn = (text: string) => (text in KINDS ? (text as Kind) : null);

export const groupingsOf = (tree: Tree) =>
  [...new Set(tree.labels.flatMap(({ grouping }) => grouping ?? []))].sort();

export function GroupingField({ tree }: { tree: Tree }) {
  const known = groupingsOf(tree);
  return (
    <ProposingField
      label="Grouping, such as morphotype"
      name="grouping"
      value={known[0]}
      required
      propose={() => known}
    />
  );
}

/** The project's labels as a tree, read at one level. */

import type { Schemas } from "../../lib/api/client";

export type Label = Schemas["Label"];
/** `name` is the label's own, or the synonym that was found. */
type Match = { label: Label; name: string };

export const folded = (text: string) => text.trim().toLowerCase();
export const byName = (a: Label, b: Label) => a.name.localeCompare(b.name);

/** The project's labels. Its methods also accept the id of a label that was merged into another. */
export class Tree {
  private readonly byId = new Map<number, Label>();
  /** Those that can be given at its level. A tag is never among them. */
  readonly offered: Label[];
  /** The tags that can be given. The label that heads a branch of them is only its title. */
  readonly tags: Label[];

  constructor(
    readonly labels: Label[],
    readonly level: string | null,
  ) {
    for (const label of labels) {
      for (const { id } of [label, ...label.synonyms]) this.byId.set(id, label);
    }
    this.offered = labels.filter(
      ({ id, at_level_id, kind }) => id === at_level_id && kind !== "tag",
    );
    const parents = new Set(labels.map(({ parent_id }) => parent_id));
    const isTitle = ({ id, parent_id }: Label) =>
      parents.has(id) && this.get(parent_id)?.kind !== "tag";
    this.tags = labels.filter((label) => label.kind === "tag" && !isTitle(label)).sort(byName);
  }

  get(id: number | null | undefined): Label | undefined {
    return this.byId.get(id ?? 0);
  }

  name(id: number | null | undefined): string {
    return this.get(id)?.name ?? "";
  }

  /** As in "O. sarsii", since species of one genus would look alike when they are clipped. */
  shortName(id: number): string {
    const [name, genus] = [this.name(id), this.name(this.get(id)?.parent_id)];
    return genus && name.startsWith(`${genus} `) ? `${genus[0]}.${name.slice(genus.length)}` : name;
  }

  /** Null at the level "object". A label that was made a moment ago stays itself. */
  atLevel(id: number | null): number | null {
    const label = this.get(id);
    return label ? label.at_level_id : id;
  }

  allAtLevel(ids: number[]): number[] {
    return [...new Set(ids.flatMap((id) => this.atLevel(id) ?? []))];
  }

  caption(ids: number[]): string {
    return this.allAtLevel(ids)
      .map((id) => this.name(id))
      .join(", ");
  }

  /** The label itself, then its ancestors. */
  lineage(id: number | null): Label[] {
    const label = this.get(id);
    return label ? [label, ...this.lineage(label.parent_id)] : [];
  }

  /** One of each grouping. A label's own group takes the place of an ancestor's. */
  groups(id: number | null): Label[] {
    const groups = this.lineage(id)
      .toReversed()
      .flatMap(({ group_ids }) => group_ids.flatMap((group) => this.get(group) ?? []));
    return [...new Map(groups.map((group) => [group.grouping, group])).values()];
  }

  /** Whether whatever is `fine` is `coarse` too. */
  covers(coarse: number, fine: number | null): boolean {
    const wanted = this.get(coarse);
    return [...this.lineage(fine), ...this.groups(fine)].some((above) => above === wanted);
  }

  /** A label's children, or the coarsest members of a group. */
  oneStepBelow(coarse: number): Label[] {
    return this.labels.filter(
      ({ parent_id, group_ids, kind }) =>
        kind !== "tag" &&
        (parent_id === coarse || (group_ids.includes(coarse) && !this.covers(coarse, parent_id))),
    );
  }

  /** By names and synonyms, the best match first. */
  search(text: string): Match[] {
    const wanted = folded(text);
    const matchIndex = ({ name }: { name: string }) => folded(name).indexOf(wanted);
    const closer = (a: { name: string }, b: { name: string }) =>
      matchIndex(a) - matchIndex(b) || a.name.length - b.name.length;
    return this.labels
      .flatMap((label) => {
        const [best] = [label, ...label.synonyms]
          .filter((each) => matchIndex(each) >= 0)
          .sort(closer);
        return best ? { label, name: wanted ? best.name : label.name } : [];
      })
      .sort(closer);
  }

  find(name: string): Label | undefined {
    return this.labels.find((label) =>
      [label, ...label.synonyms].some((each) => folded(each.name) === folded(name)),
    );
  }
}

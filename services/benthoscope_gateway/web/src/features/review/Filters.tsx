import type { ReactNode } from "react";
import { useSearchParams } from "react-router";
import type { Schemas, Stage } from "../../lib/api/client";
import { Select } from "../../lib/ui/forms/Select";
import { focusSurface, keepFocus } from "../../lib/ui/keys";
import { ui } from "../../lib/ui/styles";
import { useReviewTree } from "../labels/levels";
import { byName } from "../labels/tree";
import type { Filter } from "./sources";

const VERDICTS: Schemas["Status"][] = ["unreviewed", "accepted", "rejected", "unsure", "disputed"];
const NO_LABEL = "none";
const ANY_NOTE = "note";

/** Returns the filter and its setter. It is kept in the URL, so that Back and a reload keep it. */
export function useFilter(defaultStatus: Schemas["Status"]) {
  const [params, setParams] = useSearchParams();
  const numeric = (name: string) => (params.has(name) ? Number(params.get(name)) : undefined);
  const status = params.get("status") ?? defaultStatus;
  const filter: Filter = {
    status: VERDICTS.find((verdict) => verdict === status),
    label_id: numeric("label_id"),
    unlabelled: params.has("unlabelled") || undefined,
    tag_id: numeric("tag_id"),
    has_note: params.has("has_note") || undefined,
    note: params.get("note") ?? undefined,
    min_score: numeric("min_score"),
    max_score: numeric("max_score"),
    like: numeric("like"),
  };
  function set(changes: Partial<Record<keyof Filter, string>>) {
    const next = new URLSearchParams(params);
    for (const [name, value] of Object.entries(changes)) {
      if (value === "" || (name === "status" && value === defaultStatus)) next.delete(name);
      else next.set(name, value);
    }
    if (`${next}` !== `${params}`) setParams(next);
  }
  return { filter, set, isDefault: params.size === 0, clear: () => setParams({}) };
}

type Props = ReturnType<typeof useFilter> & {
  stage: Stage | null;
  /** Further filters, which keep their own parameters in the address. */
  children?: ReactNode;
};

export function Filters({ filter, set, isDefault, clear, stage, children }: Props) {
  const tree = useReviewTree();
  const labels = tree.labels
    .filter(({ kind }) => kind !== "tag")
    .filter(({ id, at_level_id }) => id === at_level_id || id === filter.label_id)
    .sort(byName)
    .map(({ id, name }): [number, string] => [id, name]);
  function setLabel(label_id: string) {
    if (label_id === NO_LABEL) return set({ label_id: "", unlabelled: "true" });
    // A proposal has no label until it is accepted.
    const finds = stage !== 2 || !label_id || filter.status !== "unreviewed";
    set({ label_id, unlabelled: "", ...(!finds && { status: "accepted" }) });
  }
  const scoreInput = (name: "min_score" | "max_score", label: string) => (
    <input
      key={`${name} ${filter[name]}`}
      type="number"
      step="any"
      aria-label={label}
      placeholder={name.slice(0, 3)}
      defaultValue={filter[name]}
      onBlur={({ target }) => set({ [name]: target.value })}
      onKeyDown={({ key }) => key === "Enter" && focusSurface()}
    />
  );
  return (
    <>
      {!isDefault && (
        <button type="button" onClick={clear} {...keepFocus}>
          ✕ {filter.like ? "Sorted by likeness" : "Clear filters"}
        </button>
      )}
      {children}
      <Select
        label="Verdict"
        value={filter.status ?? "any"}
        options={[...VERDICTS, "any"].map((verdict) => [verdict, verdict])}
        onChange={(status) => set({ status })}
      />
      <Select
        label="Label"
        value={filter.unlabelled ? NO_LABEL : (filter.label_id ?? "")}
        options={[
          ["", "any"],
          ...(stage ? [] : [[NO_LABEL, "no label"] as [string, string]]),
          ...labels,
        ]}
        onChange={setLabel}
      />
      {!stage && (
        <>
          <Select
            label="Tag"
            value={filter.has_note ? ANY_NOTE : (filter.tag_id ?? "")}
            options={[
              ["", "any"],
              [ANY_NOTE, "has a note"],
              ...tree.tags.map(({ id, name }): [number, string] => [id, name]),
            ]}
            onChange={(value) =>
              set(
                value === ANY_NOTE
                  ? { tag_id: "", has_note: "true" }
                  : { tag_id: value, has_note: "" },
              )
            }
          />
          <input
            key={filter.note}
            type="search"
            size={12}
            maxLength={200}
            aria-label="Search the notes"
            placeholder="Search notes"
            defaultValue={filter.note}
            onBlur={({ target }) => set({ note: target.value.trim() })}
            onKeyDown={({ key }) => key === "Enter" && focusSurface()}
          />
        </>
      )}
      {stage && (
        <span className={ui.row}>
          Score {scoreInput("min_score", "Lowest score")} {scoreInput("max_score", "Highest score")}
        </span>
      )}
    </>
  );
}

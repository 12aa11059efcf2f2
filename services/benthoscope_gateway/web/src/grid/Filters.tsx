import { useSearchParams } from "react-router";
import type { Schemas } from "../api/client";
import { useLabelNames } from "../labels/labels";
import { focusSurface, keepFocus } from "../ui/keys";
import { usePreferences } from "../ui/preferences";
import type { Filter } from "./sources";

const VERDICTS: Schemas["Status"][] = ["unreviewed", "accepted", "rejected", "unsure", "disputed"];
const PAGE_SIZES = [50, 60, 80, 100];

/** The filter lives in the URL, so that Back and a reload keep it. */
export function useFilter(defaultStatus: Schemas["Status"]) {
  const [params, setParams] = useSearchParams();
  const numeric = (name: string) => (params.has(name) ? Number(params.get(name)) : undefined);
  const status = params.get("status") ?? defaultStatus;
  const filter: Filter = {
    status: VERDICTS.find((verdict) => verdict === status),
    label_id: numeric("label_id"),
    min_score: numeric("min_score"),
    max_score: numeric("max_score"),
    like: numeric("like"),
  };
  function set(name: keyof Filter, value: string) {
    const next = new URLSearchParams(params);
    if (value === "" || (name === "status" && value === defaultStatus)) next.delete(name);
    else next.set(name, value);
    if (`${next}` !== `${params}`) setParams(next);
  }
  return { filter, set, isDefault: params.size === 0, clear: () => setParams({}) };
}

type Props = ReturnType<typeof useFilter> & { scored: boolean };

export function Filters({ filter, set, isDefault, clear, scored }: Props) {
  const names = useLabelNames();
  const pageSize = usePreferences((preferences) => preferences.pageSize);
  const scoreInput = (name: "min_score" | "max_score", label: string) => (
    <input
      key={`${name} ${filter[name]}`}
      type="number"
      step="any"
      aria-label={label}
      placeholder={name.slice(0, 3)}
      defaultValue={filter[name]}
      onBlur={({ target }) => set(name, target.value)}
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
      <label>
        Verdict
        <select
          value={filter.status ?? "any"}
          onChange={({ target }) => set("status", target.value)}
        >
          {[...VERDICTS, "any"].map((verdict) => (
            <option key={verdict}>{verdict}</option>
          ))}
        </select>
      </label>
      <label>
        Label
        <select
          value={filter.label_id ?? ""}
          onChange={({ target }) => set("label_id", target.value)}
        >
          <option value="">any</option>
          {[...names].map(([id, name]) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </label>
      {scored && (
        <span className="row">
          Score {scoreInput("min_score", "Lowest score")} {scoreInput("max_score", "Highest score")}
        </span>
      )}
      <label>
        Patches
        <select
          value={pageSize}
          onChange={({ target }) => usePreferences.setState({ pageSize: Number(target.value) })}
        >
          {PAGE_SIZES.map((size) => (
            <option key={size}>{size}</option>
          ))}
        </select>
      </label>
    </>
  );
}

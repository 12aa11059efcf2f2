import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { Shortcut } from "./keys";

const DEFAULTS = {
  pageSize: 60,
  boost: false,
  outlines: true,
  novelty: false,
  unreviewed: true,
  rejected: false,
};

export const usePreferences = create(persist(() => DEFAULTS, { name: "benthoscope/preferences" }));

type Switch = Exclude<keyof typeof DEFAULTS, "pageSize">;

export function useSwitch(name: Switch, key: string, label: string): Shortcut & { on: boolean } {
  const on = usePreferences((preferences) => preferences[name]);
  const run = () => usePreferences.setState({ [name]: !on });
  return { keys: [key], shown: key, label, on, run };
}

export const useBoost = () => useSwitch("boost", "C", "Boost contrast");

import { create } from "zustand";
import { persist } from "zustand/middleware";
import { personalKey } from "../api/session";
import type { Shortcut } from "./keys";

const DEFAULTS = {
  pageSize: 60,
  namingPageSize: 40,
  pointPageSize: 24,
  /** Of review. It counts only in a project that has such a level. */
  level: "",
  boost: false,
  /** These three adjust whole images on the screen. */
  brightness: 0,
  contrast: 0,
  colour: 0,
  outlines: true,
  novelty: false,
  unreviewed: true,
  rejected: false,
  context: true,
  /** These two are of triage's rapid view. */
  picturesPerSecond: 3,
  reactionMs: 450,
};

export const usePreferences = create(
  persist(() => DEFAULTS, { name: "preferences", skipHydration: true }),
);

/** Loads the user's preferences. Call it once she has signed in. */
export function loadPreferences(): void {
  usePreferences.persist.setOptions({ name: personalKey("preferences") });
  void usePreferences.persist.rehydrate();
}

type Preferences = typeof DEFAULTS;
type Switch = {
  [Name in keyof Preferences]: Preferences[Name] extends boolean ? Name : never;
}[keyof Preferences];

export function useSwitch(name: Switch, key: string, label: string): Shortcut & { on: boolean } {
  const on = usePreferences((preferences) => preferences[name]);
  const run = () => usePreferences.setState({ [name]: !on });
  return { keys: [key], shown: key, label, on, run };
}

export const useBoost = () => useSwitch("boost", "C", "Boost contrast");

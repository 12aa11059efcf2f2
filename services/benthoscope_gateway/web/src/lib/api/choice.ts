import { useOutletContext } from "react-router";
import type { Schemas } from "./client";

/** What the tabs of Compare work on. It is kept in the address. */
export type Choice = {
  /** The chosen volumes. There is at least one. */
  volumes: Schemas["Volume"][];
  /** The choice as the routes across volumes take it. */
  query: {
    volume_id: number[];
    level: string | null;
    by?: string;
    band?: number;
    segment_m?: number;
  };
  project_id: number;
};

export const useChoice = () => useOutletContext<Choice>();

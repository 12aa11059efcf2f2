import { useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { classificationQuery } from "../../lib/api/queries";

/** Returns whether the volume had a classifier when this view was opened, and the query for it. */
export function useClassification(volumeId: number) {
  const classification = useQuery(classificationQuery(volumeId));
  // A classifier that finishes meanwhile must not change the page under her hands.
  const wasClassified = useRef<boolean>(undefined);
  if (classification.data) wasClassified.current ??= !!classification.data.classifier_id;
  return { classification, wasClassified: !!wasClassified.current };
}

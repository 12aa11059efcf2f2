import { useColours } from "../../labels/colours";
import { useTree } from "../../labels/queries";
import styles from "./Map.module.css";

const UNCLEAR = "#555555";

/** Returns a substrate's colour. What has no label, as an artefact, is grey. */
export function useSubstrateColours() {
  useTree(); // The colours come with the labels.
  const colourOf = useColours();
  return (labelId: number | null) => (labelId === null ? UNCLEAR : colourOf(labelId));
}

export function Swatch({ labelId }: { labelId: number | null }) {
  return <span className={styles.swatch} style={{ background: useSubstrateColours()(labelId) }} />;
}

import { useMutation, useQuery } from "@tanstack/react-query";
import { patchesQuery } from "../../../lib/api/pictures";
import { type Example, setStars } from "./examples";
import styles from "./Pictures.module.css";

type Props = {
  name: string;
  examples: Example[];
  /** Gives each picture a button that takes its star away. */
  removable?: boolean;
};

/** A label's example pictures. */
export function Pictures({ name, examples, removable }: Props) {
  const { data: patches } = useQuery(patchesQuery(examples, false));
  const unstar = useMutation({ mutationFn: (id: number) => setStars([id], false) });
  if (!examples.length) return null;
  return (
    <ul className={styles.pictures} aria-label={`Examples of ${name}`} data-part="pictures">
      {examples.map(({ id, filename }, at) => (
        <li key={id} title={filename}>
          {patches?.[at] && <img src={patches[at].src} alt={`${name} in ${filename}`} />}
          {removable && (
            <button
              type="button"
              aria-label={`Take the star from this example in ${filename}`}
              title="Take its star away. The annotation stays."
              onClick={() => unstar.mutate(id)}
            >
              ✕
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

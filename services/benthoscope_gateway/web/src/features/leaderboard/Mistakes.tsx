import { useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "../../lib/api/client";
import { number } from "../../lib/ui/format";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { PatchShape } from "../annotations/PatchShape";
import styles from "./Mistakes.module.css";
import { type Board, mistakesQuery, type Standing } from "./queries";
import { Closeup, type Drawn } from "./sets/Closeup";

type Kind = Schemas["MistakeKind"];

// The close-up shows so many times the side of the tile.
const CONTEXT = 3;

const KINDS: Record<Kind, { title: string; meaning: string }> = {
  missed: { title: "Missed", meaning: "True animals that it has not found." },
  false: {
    title: "False finds",
    meaning:
      "Finds where the test set has no animal, and second finds on one. An animal goes to the surest find that is near enough, even if a later one fits better. The surest come first.",
  },
  misnamed: {
    title: "Misnamed",
    meaning: "Animals that it has given another label, or too coarse a one. The surest come first.",
  },
};

export function kindsOf({ kind, mean }: Standing): [Kind, ...Kind[]] {
  if (kind === "detector") return mean ? ["missed", "false", "misnamed"] : ["missed", "false"];
  return kind === "classifier" ? ["misnamed", "missed"] : ["misnamed"];
}

type Props = {
  board: Board;
  volumeId: number;
  entry: Standing;
  label?: Schemas["BoardLabel"];
  kind: Kind;
  onKind: (kind: Kind) => void;
};

/** The gallery of an entry's mistakes at its threshold. A click shows one in its image. */
export function Mistakes({ board, volumeId, entry, label, kind, onKind }: Props) {
  const filter = { kind, label_id: label?.id, level: board.level };
  const query = useInfiniteQuery(mistakesQuery(board.test_set_id, entry.id, filter));
  const pages = query.data?.pages;
  if (!pages) return <Pending query={query} what="its mistakes" />;
  const mistakes = pages.flatMap(({ items }) => items);
  return (
    <section className={ui.stack} aria-label="Mistakes">
      <div className={cx(ui.row, styles.kinds)}>
        <h3 className={ui.spacer}>Its mistakes{label && ` with ${label.name}`}</h3>
        {kindsOf(entry).map((each) => (
          <button
            key={each}
            type="button"
            aria-pressed={each === kind}
            onClick={() => onKind(each)}
          >
            {KINDS[each].title} <small>{number(pages[0]?.counts[each] ?? 0)}</small>
          </button>
        ))}
      </div>
      <p className={ui.muted}>
        {mistakes.length ? KINDS[kind].meaning : "It has made no mistake of this kind."}
        {mistakes.some(({ animal, find }) => animal && find) &&
          " Green is the truth, and red is the find."}
      </p>
      <ul className={styles.gallery} aria-busy={query.isPlaceholderData}>
        {mistakes.map((mistake, place) => (
          <Tile key={place} mistake={mistake} volumeId={volumeId} />
        ))}
      </ul>
      {query.hasNextPage && (
        <p>
          <button type="button" disabled={query.isFetching} onClick={() => query.fetchNextPage()}>
            Show more
          </button>
        </p>
      )}
    </section>
  );
}

function Tile({ mistake, volumeId }: { mistake: Schemas["Mistake"]; volumeId: number }) {
  const { kind, image_id, filename, square, jpeg, animal, find, score, taken_by } = mistake;
  const [isOpen, setOpen] = useState(false);
  const truth = mistake.true_label ?? (animal ? "No label" : "No animal");
  const said = [mistake.said_label, score?.toFixed(2)].filter(Boolean).join(", ") || "no label";
  const earlier =
    taken_by?.score == null ? "An earlier find" : `A find of ${taken_by.score.toFixed(2)}`;
  const shapes: Drawn[] = [];
  if (animal) shapes.push({ geometry: animal, role: "animal" });
  if (taken_by) shapes.push({ geometry: taken_by.geometry, role: "aside" });
  if (find) shapes.push({ geometry: find, role: "find" });
  return (
    <li>
      <button type="button" title={`Show it in ${filename}`} onClick={() => setOpen(true)}>
        {jpeg ? <img src={`data:image/jpeg;base64,${jpeg}`} alt={filename} /> : "Cannot be read"}
        {animal && <PatchShape patch={square} geometry={animal} className={styles.animal} />}
        {find && <PatchShape patch={square} geometry={find} className={styles.find} />}
      </button>
      {kind !== "false" && <small className={styles.animal}>{truth}</small>}
      {kind !== "missed" && <small className={styles.find}>Said {said}</small>}
      {taken_by && <small>Second find. {earlier} took this animal.</small>}
      {isOpen && (
        <Closeup
          {...{ volumeId, shapes }}
          imageId={image_id}
          focus={{ ...square, side: CONTEXT * square.side, key: "mistake" }}
          onClose={() => setOpen(false)}
        >
          <span className={styles.animal}>Truth: {truth}.</span>{" "}
          <span className={styles.find}>{kind === "missed" ? "Not found" : `Said ${said}`}.</span>{" "}
          {taken_by && `${earlier}, which is dashed, had already taken this animal.`}
        </Closeup>
      )}
    </li>
  );
}

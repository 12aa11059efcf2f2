import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { Link } from "react-router";
import { patchesQuery } from "../../lib/api/pictures";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { number } from "../../lib/ui/format";
import { ShortcutButton, undoShortcut, useShortcuts } from "../../lib/ui/keys";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { type Answer, type Editor, useEditor } from "../annotations/editor";
import { describe, isDeliberate, sayTheSame } from "../annotations/opinions";
import { type Region, useRegions } from "../annotations/regions";
import { WhoSaidWhat } from "../annotations/WhoSaidWhat";
import { useTree } from "../labels/queries";
import { imageLink } from "../volumes/images/ImagePage";
import styles from "./DisputesPage.module.css";
import gridStyles from "./grid/Grid.module.css";
import { Patch } from "./grid/Tile";
import { listVolume } from "./sources";

const PAGE_SIZE = 24;

const only = ({ decision, label_ids }: Answer): Answer => ({ decision, label_ids });

/** The volume's disputed regions, each with who said what. */
export function DisputesPage() {
  const { volumeId, path } = useWorkspace();
  const editor = useEditor();
  const visit = useId();
  const [cursor, setCursor] = useState<string>();
  const page = useQuery({
    queryKey: ["disputes", visit, cursor],
    queryFn: () => listVolume(volumeId, { status: "disputed", limit: PAGE_SIZE, cursor }),
    // What she has settled stays in view, so that she sees the result and can undo it.
    staleTime: "static",
    gcTime: 0,
  });
  const regions = useRegions(page.data?.refs ?? []);
  const { data: patches } = useQuery(patchesQuery(regions, false));
  const undo = undoShortcut(() => editor.undo());
  useShortcuts([undo]);

  if (!page.data) return <Pending query={page} what="the disputes" />;
  if (!regions.length) {
    return <Placeholder title={cursor ? "There are no more disputes" : "Nothing is disputed"} />;
  }
  const hers = regions.filter(
    ({ status, own }) => status === "disputed" && own && isDeliberate(own),
  );
  const upholdOwn = () =>
    editor.answer(
      hers.map(({ ref }) => ref),
      ({ own }) => only(own ?? { decision: "clear" }),
    );
  const next = page.data.next_cursor;
  return (
    <main className={styles.disputes}>
      <header className={ui.row}>
        <h1>Disputes</h1>
        <p className={cx(ui.muted, ui.spacer)}>
          Reviewers disagree on these regions, so they are left out of exports, counts and training.{" "}
          {can("admin")
            ? "Your answer settles each, here or in any other view."
            : "A dispute ends when all agree, or when an admin settles it."}
        </p>
        {can("admin") && hers.length > 0 && (
          <button type="button" onClick={upholdOwn}>
            Settle {number(hers.length)} as you had answered
          </button>
        )}
        <ShortcutButton shortcut={undo} />
      </header>
      <div className={cx(ui.cards, styles.cards)}>
        {regions.map((region, at) => (
          <Dispute key={region.ref} {...{ region, editor, path }} picture={patches?.[at]} />
        ))}
      </div>
      {next && (
        <button type="button" className={ui.primary} onClick={() => setCursor(next)}>
          Show the next disputes
        </button>
      )}
    </main>
  );
}

type Props = { region: Region; editor: Editor; path: string; picture?: HTMLImageElement | null };

function Dispute({ region, editor, path, picture }: Props) {
  const tree = useTree();
  const { status, label_ids, own } = region;
  function agreeing(answer: Answer) {
    const isHers = !!own && sayTheSame(own, answer);
    if (status !== "disputed" || !can("annotator") || (isHers && !can("admin"))) return null;
    const text = can("admin") ? "Settle" : "Agree";
    return (
      <button
        type="button"
        aria-label={`${text}: ${describe(answer, tree)}`}
        onClick={() => editor.answer([region.ref], only(answer))}
      >
        {text}
      </button>
    );
  }
  const result = status === "accepted" ? describe({ decision: "accept", label_ids }, tree) : status;
  return (
    <article className={ui.card} data-region={region.id}>
      <Link
        className={gridStyles.tile}
        to={imageLink(path, region)}
        title={`Open ${region.filename}`}
      >
        {picture !== undefined && <Patch region={region} picture={picture} />}
      </Link>
      <div>
        {status !== "disputed" && <p>✓ Settled: {result}</p>}
        <WhoSaidWhat region={region} action={agreeing} />
      </div>
    </article>
  );
}

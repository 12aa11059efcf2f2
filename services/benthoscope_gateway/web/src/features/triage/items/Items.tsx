import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api, body, type Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { number } from "../../../lib/ui/format";
import { keepFocus, type Shortcut, useShortcuts } from "../../../lib/ui/keys";
import { notify } from "../../../lib/ui/notices";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { choiceShortcuts } from "../choices";
import { type Item, itemsQuery, refreshTriage, type Triage } from "../queries";
import { ItemCard } from "./ItemCard";
import styles from "./Items.module.css";

const STATES = ["disputed", "ruled", "settled", "open"] as const;
type State = (typeof STATES)[number];

type Props = { triage: Triage; progress: Schemas["TriageProgress"] };

/** The items of one state with everyone's answers, for the expert to rule on. */
export function Items({ triage, progress }: Props) {
  const [state, setState] = useState<State>(
    triage.finished_at && !progress.disputed ? "settled" : "disputed",
  );
  const [visit, setVisit] = useState(0);
  function show(wanted: State) {
    setState(wanted);
    setVisit(visit + 1);
  }
  return (
    <>
      <div className={cx(ui.row, ui.heading)}>
        <div className={cx(ui.tabs, styles.itemTabs, ui.spacer)} role="tablist" aria-label="Items">
          {STATES.map((each) => (
            <button
              type="button"
              role="tab"
              key={each}
              aria-selected={each === state}
              onClick={() => show(each)}
              {...keepFocus}
            >
              {each} <span className={ui.muted}>{number(progress[each])}</span>
            </button>
          ))}
        </div>
        {!triage.finished_at && (
          <button type="button" onClick={() => show(state)} {...keepFocus}>
            Refresh the list
          </button>
        )}
      </div>
      <ItemList key={visit} {...{ triage, state }} />
    </>
  );
}

function ItemList({ triage, state }: { triage: Triage; state: State }) {
  const query = useInfiniteQuery(itemsQuery(triage.id, state, useId()));
  // A ruled item keeps its place, so that a slip can be seen and taken back.
  const [changed, setChanged] = useState<Record<number, Item>>({});
  // It shows only once an arrow has been pressed, so that no key rules on an item unseen.
  const [cursor, setCursor] = useState<number>();
  const [enlarged, setEnlarged] = useState<number>();
  const listed = query.data?.pages.flatMap((page) => page.items) ?? [];
  const items = [...new Map(listed.map((item) => [item.id, changed[item.id] ?? item])).values()];
  const ruling = useMutation({
    mutationFn: ({ item, choice }: { item: Item; choice: number | null }) =>
      body(
        api.PUT("/api/v1/triages/{triage_id}/items/{item_id}/ruling", {
          params: { path: { triage_id: triage.id, item_id: item.id } },
          body: { choice },
        }),
      ),
    scope: { id: "rulings" },
    onSuccess: (item) => setChanged((others) => ({ ...others, [item.id]: item })),
    onSettled: () => void refreshTriage(triage.id),
  });

  const rules = can("admin") && !triage.finished_at;
  const move = (by: number) =>
    setCursor(cursor === undefined ? 0 : Math.max(0, Math.min(items.length - 1, cursor + by)));
  function atCursor(act: (item: Item) => void) {
    const item = items[cursor ?? -1];
    item ? act(item) : notify("Go to an item with the arrows first");
  }
  function ruleAndGoOn(choice: number) {
    atCursor((item) => {
      ruling.mutate({ item, choice });
      move(1);
    });
  }
  // After a slip, the cursor has gone on already.
  function takeBack() {
    const pointed = items[cursor ?? -1];
    const item = pointed?.ruled_by ? pointed : ruling.variables?.item;
    if (!item) return notify("Go to a ruled item first");
    ruling.mutate({ item, choice: null });
    setCursor(items.findIndex(({ id }) => id === item.id));
  }
  const rulingKeys: Shortcut[] = [
    ...choiceShortcuts(triage, ruleAndGoOn),
    { keys: ["z"], run: takeBack },
  ];
  useShortcuts(
    items.length
      ? [
          { keys: ["ArrowDown", "j"], repeats: true, run: () => move(1) },
          { keys: ["ArrowUp", "k"], repeats: true, run: () => move(-1) },
          { keys: ["Escape"], run: () => setCursor(undefined) },
          { keys: ["v"], run: () => atCursor(({ id }) => setEnlarged(id)) },
          ...(rules ? rulingKeys : []),
        ]
      : [],
  );

  if (!query.data) return <Pending query={query} what="the items" />;
  if (!items.length) return <p className={ui.muted}>No item is {state}.</p>;
  return (
    <>
      <p className={ui.muted}>
        The least sure first. <kbd>↓</kbd> <kbd>↑</kbd> go to an item, and <kbd>V</kbd> shows it
        large.
        {rules && (
          <>
            {" "}
            A choice’s key rules on it, and <kbd>Z</kbd> takes that back.
          </>
        )}
      </p>
      <ul className={ui.cards} aria-label={`The ${state} items`}>
        {items.map((item, index) => (
          <ItemCard
            key={item.id}
            {...{ triage, item }}
            atCursor={index === cursor}
            isLarge={item.id === enlarged}
            onEnlarge={(isLarge) => setEnlarged(isLarge ? item.id : undefined)}
            onRule={rules ? (choice) => ruling.mutate({ item, choice }) : undefined}
          />
        ))}
      </ul>
      {query.hasNextPage && (
        <button type="button" disabled={query.isFetching} onClick={() => query.fetchNextPage()}>
          Show more
        </button>
      )}
    </>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useCallback, useEffect, useRef } from "react";
import { Link, useLocation, useSearchParams } from "react-router";
import { volumeQuery } from "../../../lib/api/queries";
import { useWorkspace } from "../../../lib/api/workspace";
import { counted, number } from "../../../lib/ui/format";
import { Select } from "../../../lib/ui/forms/Select";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { ui } from "../../../lib/ui/styles";
import styles from "./GalleryPage.module.css";
import { type GalleryChoice, galleryQuery } from "./queries";
import { ImageTile } from "./Thumbnail";

const SIZE = 56;
const LARGEST_NUMBER = 2 ** 31 - 1;
const ANNOTATED: Record<string, boolean | undefined> = { with: true, without: false };
// How far each page in the browser's history was scrolled.
const scrolled = new Map<string, number>();

function choiceIn(address: URLSearchParams): GalleryChoice {
  const whole = (name: string) => Math.max(Math.trunc(Number(address.get(name))), 0) || undefined;
  return {
    size: SIZE,
    page: Math.min(whole("page") ?? 1, LARGEST_NUMBER),
    around: whole("around"),
    order: address.get("order") === "most-annotations" ? "most-annotations" : "name",
    name: address.get("name") || undefined,
    annotated: ANNOTATED[address.get("show") ?? ""],
  };
}

/** Shows a volume's images as thumbnails. The page and the filters are in the address. */
export function GalleryPage() {
  const { volumeId, path } = useWorkspace();
  const { key } = useLocation();
  const [address, setAddress] = useSearchParams();
  const choice = choiceIn(address);
  const { data: volume } = useQuery(volumeQuery(volumeId));
  const query = useQuery(galleryQuery(volumeId, choice, volume?.task?.state));
  const shown = query.isPlaceholderData ? undefined : query.data?.page;
  const found = useRef<number>(undefined);

  function change(name: string, value: string, replace = false) {
    const next = new URLSearchParams(address);
    for (const each of ["page", "around", name]) next.delete(each);
    if (value) next.set(name, value);
    setAddress(next, { replace });
  }
  useEffect(() => {
    if (!shown || (shown === choice.page && !choice.around)) return;
    found.current = choice.around;
    change("page", String(shown), true);
  });
  const restore = useCallback(
    (list: HTMLElement | null) => {
      if (!list || !shown) return;
      list.scrollTop = scrolled.get(key) ?? 0;
      list.querySelector(`[data-image="${found.current}"]`)?.scrollIntoView({ block: "nearest" });
    },
    [key, shown],
  );

  if (!query.data) return <Pending query={query} what="the images" />;
  const { items, page, total } = query.data;
  const isFiltered = choice.name !== undefined || choice.annotated !== undefined;
  if (!total && !isFiltered && shown) {
    return (
      <Placeholder title="The volume has no images yet">
        <Link to={`/volumes/${volumeId}`}>Go to the overview</Link>
      </Placeholder>
    );
  }
  return (
    <main className={styles.gallery}>
      <header>
        <h1 className={ui.spacer}>{counted(total, isFiltered ? "matching image" : "image")}</h1>
        <input
          type="search"
          aria-label="Find by name"
          placeholder="Find by name"
          maxLength={200}
          defaultValue={choice.name}
          onChange={({ target }) => change("name", target.value, true)}
        />
        <Select
          label="Show"
          value={address.get("show") ?? ""}
          options={[
            ["", "All"],
            ["with", "With annotations"],
            ["without", "Without annotations"],
          ]}
          onChange={(value) => change("show", value)}
        />
        <Select
          label="Order"
          value={choice.order ?? "name"}
          options={[
            ["name", "By name"],
            ["most-annotations", "Most annotations first"],
          ]}
          onChange={(value) => change("order", value)}
        />
        <Pages
          page={page}
          last={Math.max(Math.ceil(total / SIZE), 1)}
          turnTo={(next) => change("page", String(next))}
        />
      </header>
      <ul
        ref={restore}
        aria-label={`Thumbnails, page ${page}`}
        onScroll={({ currentTarget }) => scrolled.set(key, currentTarget.scrollTop)}
      >
        {items.map((image) => (
          <li key={image.id} data-image={image.id}>
            <ImageTile image={image} to={`${path}/images/${image.id}`} />
          </li>
        ))}
        {!total && <li className={ui.muted}>No image matches.</li>}
      </ul>
    </main>
  );
}

type PagesProps = { page: number; last: number; turnTo: (page: number) => void };

function Pages({ page, last, turnTo }: PagesProps) {
  return (
    <form
      className={ui.row}
      onSubmit={(event) => {
        event.preventDefault();
        turnTo(Number(new FormData(event.currentTarget).get("page")));
      }}
    >
      <button type="button" disabled={page <= 1} onClick={() => turnTo(page - 1)}>
        Previous
      </button>
      <label>
        Page
        <input key={page} name="page" type="number" min={1} defaultValue={page} required />
        of {number(last)}
      </label>
      <button type="button" disabled={page >= last} onClick={() => turnTo(page + 1)}>
        Next
      </button>
    </form>
  );
}

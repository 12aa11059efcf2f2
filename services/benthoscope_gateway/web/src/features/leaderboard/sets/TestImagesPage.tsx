import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useParams } from "react-router";
import { api, body, type Schemas } from "../../../lib/api/client";
import { DownloadButton } from "../../../lib/ui/DownloadButton";
import { counted } from "../../../lib/ui/format";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { Thumbnail } from "../../volumes/overview/Thumbnail";
import { Closeup, type Drawn } from "./Closeup";
import { Contents } from "./Contents";
import { testImagesQuery, testSetQuery } from "./queries";
import styles from "./TestSets.module.css";

const FILES: [Schemas["TruthFile"], string, string][] = [
  ["images", "images.csv", "List of images"],
  ["coco", "truth.json", "Truth as COCO"],
  ["csv", "truth.csv", "Truth as CSV"],
];

function shapesOf({ area, animals, ignored }: Schemas["TestImage"]): Drawn[] {
  const rings = area.flat().map((ring) => ({ shape: "polygon" as const, points: ring.flat() }));
  return [
    ...[...rings, ...ignored].map((geometry): Drawn => ({ geometry, role: "aside" })),
    ...animals.map(({ geometry }): Drawn => ({ geometry, role: "animal" })),
  ];
}

/** A test set's images with their frozen truth, and the files that another program needs. */
export function TestImagesPage() {
  const id = Number(useParams().testSetId);
  const [setQuery, query] = [useQuery(testSetQuery(id)), useInfiniteQuery(testImagesQuery(id))];
  const [opened, setOpened] = useState<Schemas["TestImage"]>();
  const [testSet, pages] = [setQuery.data, query.data?.pages];
  if (!testSet) return <Pending query={setQuery} what="the test set" />;
  if (!pages) return <Pending query={query} what="its images" />;
  const fetchFile = (format: Schemas["TruthFile"]) =>
    body(
      api.GET("/api/v1/test-sets/{test_set_id}/export", {
        params: { path: { test_set_id: id }, query: { format } },
        parseAs: "blob",
      }),
    );
  return (
    <main className={cx(ui.page, ui.roomy)}>
      <Link to={`/models/test-sets/${id}`}>← Leaderboard</Link>
      <h1 className={styles.words}>Images of {testSet.name}</h1>
      <Contents {...testSet} />
      <div className={ui.row}>
        Download
        {FILES.map(([format, name, text]) => (
          <DownloadButton
            key={format}
            filename={`test-set-${id}-${name}`}
            fetchFile={() => fetchFile(format)}
          >
            {text}
          </DownloadButton>
        ))}
      </div>
      <p className={ui.muted}>
        Run another program on these images, and send its predictions to the leaderboard. It must
        not learn from them. A click on an image shows its frozen truth.
      </p>
      <ul className={styles.images} aria-label="Images">
        {pages
          .flatMap(({ items }) => items)
          .map((image) => (
            <li key={image.image_id}>
              <button type="button" aria-label={image.filename} onClick={() => setOpened(image)}>
                <Thumbnail imageId={image.image_id} />
              </button>
              <small className={styles.words}>{image.filename}</small>
              <small className={ui.muted}>{counted(image.animals.length, "animal")}</small>
            </li>
          ))}
      </ul>
      {query.hasNextPage && (
        <p>
          <button type="button" disabled={query.isFetching} onClick={() => query.fetchNextPage()}>
            Show more
          </button>
        </p>
      )}
      {opened && (
        <Closeup
          volumeId={testSet.volume_id}
          imageId={opened.image_id}
          shapes={shapesOf(opened)}
          onClose={() => setOpened(undefined)}
        >
          Its animals are green. Dashes mark the searched part, and any places that are ignored.
        </Closeup>
      )}
    </main>
  );
}

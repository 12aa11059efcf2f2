import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { Pager } from "../../frames/Pager";
import { coverPath, imageCoverQuery, type Survey } from "../queries";
import { UnitTable } from "./UnitTable";

export function ImageCover({ survey, level }: { survey: Survey; level: string | null }) {
  const [cursors, setCursors] = useState<string[]>([]);
  const query = useQuery(imageCoverQuery(survey, level, cursors.at(-1)));
  if (!query.data) return <Pending query={query} what="the cover of each image" />;
  const { labels, items, next_cursor } = query.data;
  return (
    <section className={cx(ui.card, ui.stack)} aria-busy={query.isPlaceholderData}>
      <div className={ui.row}>
        <h2 className={ui.spacer}>Each image</h2>
        {(next_cursor || cursors.length > 0) && (
          <Pager
            {...{ cursors, setCursors }}
            next={next_cursor}
            isLoading={query.isPlaceholderData}
          />
        )}
      </div>
      <UnitTable
        unit="Image"
        labels={labels}
        rows={items}
        nameOf={({ image_id, name }) => (
          <Link to={`${coverPath(survey)}/images/${image_id}`}>{name}</Link>
        )}
      />
    </section>
  );
}

import { useQueries, useQuery } from "@tanstack/react-query";
import { volumesQuery } from "../../../lib/api/queries";
import type { Fields } from "../../../lib/ui/forms/Form";
import { cx, ui } from "../../../lib/ui/styles";
import { type Survey, surveysQuery } from "../queries";

export const teacherIn = (field: Fields) => Number(field("teacher")) || null;

/** Offers the project's other surveys, whose labelled points can teach this one's classifier. */
export function TeacherField({ survey }: { survey?: Survey }) {
  const { data: volumes, isSuccess } = useQuery(volumesQuery);
  const lists = useQueries({ queries: volumes?.map(({ id }) => surveysQuery(id)) ?? [] });
  const others = lists
    .flatMap(({ data = [] }, at) => data.map((each) => ({ ...each, of: volumes?.[at]?.name })))
    .filter(({ id }) => id !== survey?.id);
  const chosen = survey?.learns_from_id ?? "";
  // A form that is sent before the lists have come must not end the learning.
  if (!isSuccess || !lists.every((list) => list.isSuccess) || !others.length)
    return <input type="hidden" name="teacher" value={chosen} />;
  return (
    <label className={survey ? undefined : cx(ui.row, ui.start)}>
      Learn also from
      <select name="teacher" defaultValue={chosen}>
        <option value="">no other survey</option>
        {others.map(({ id, name, of }) => (
          <option key={id} value={id}>
            {of}: {name}
          </option>
        ))}
      </select>
    </label>
  );
}

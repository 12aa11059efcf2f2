import { queryOptions, useQuery } from "@tanstack/react-query";
import { api, everyItem } from "../../../lib/api/client";
import { COUNTS, volumesQuery } from "../../../lib/api/queries";
import type { Fields } from "../../../lib/ui/forms/Form";
import { cx, ui } from "../../../lib/ui/styles";
import type { Survey } from "../queries";

export const teacherIn = (field: Fields) => Number(field("teacher")) || null;

const teachersQuery = (volume_id: number) =>
  queryOptions({
    queryKey: [COUNTS, "cover teachers", volume_id],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/volumes/{volume_id}/cover-teachers", {
          params: { path: { volume_id }, query },
        }),
      ),
  });

/** Offers the surveys of other images, whose labelled points can teach this one's classifier. */
export function TeacherField({ volumeId, survey }: { volumeId: number; survey?: Survey }) {
  const { data: volumes } = useQuery(volumesQuery);
  const { data: others } = useQuery(teachersQuery(volumeId));
  const chosen = survey?.learns_from_id ?? "";
  // A form that is sent before the lists have come must not end the learning.
  if (!volumes || !others?.length) return <input type="hidden" name="teacher" value={chosen} />;
  return (
    <label className={survey ? undefined : cx(ui.row, ui.start)}>
      Learn also from
      <select name="teacher" defaultValue={chosen}>
        <option value="">no other survey</option>
        {others.map(({ id, name, volume_id }) => (
          <option key={id} value={id}>
            {volumes.find((volume) => volume.id === volume_id)?.name}: {name}
          </option>
        ))}
      </select>
    </label>
  );
}

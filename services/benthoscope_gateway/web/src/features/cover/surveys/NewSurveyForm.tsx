import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../../../lib/api/client";
import { queryClient } from "../../../lib/api/queries";
import { type Fields, Form } from "../../../lib/ui/forms/Form";
import { cx, ui } from "../../../lib/ui/styles";
import { coverPath, latestOf, surveysQuery } from "../queries";
import { TeacherField, teacherIn } from "./TeacherField";

export const DESIGNS = {
  stratified: "Stratified",
  random: "Random",
  grid: "On a grid",
  imported: "Imported",
} satisfies Record<Schemas["PointDesign"], string>;

export function NewSurveyForm({ volumeId }: { volumeId: number }) {
  const navigate = useNavigate();
  const { data: surveys = [] } = useQuery(surveysQuery(volumeId));
  const usualName = surveys.length ? `Cover ${surveys.length + 1}` : "Cover";
  async function create(field: Fields) {
    await body(
      api.POST("/api/v1/volumes/{volume_id}/cover-surveys", {
        params: { path: { volume_id: volumeId }, query: { wait: false } },
        body: {
          name: field("name") || usualName,
          design: field("design") as Schemas["PointDesign"],
          points_per_image: Number(field("points")),
          margin: Number(field("margin")) / 100,
          seed: Number(field("seed")),
          skips_overlap: !!field("skips_overlap"),
          learns_from_id: teacherIn(field),
        },
      }),
    );
    // The reply is the task that places the points. The survey exists already.
    const survey = latestOf(await queryClient.fetchQuery(surveysQuery(volumeId)));
    if (survey) navigate(`${coverPath(survey)}/label`);
  }
  return (
    <section className={cx(ui.card, ui.next)} aria-label="New cover survey">
      <Form className={ui.stack} send={create} once>
        <div className={ui.row}>
          <label className={cx(ui.row, ui.start, ui.spacer)}>
            Points on each image
            <input name="points" type="number" min={1} max={1000} defaultValue={50} required />
          </label>
          <button type="submit" className={ui.primary}>
            Place the points
          </button>
        </div>
        <TeacherField volumeId={volumeId} />
        <details>
          <summary>Settings</summary>
          <div className={ui.settings}>
            <label>
              Name
              <input name="name" maxLength={200} placeholder={usualName} autoComplete="off" />
            </label>
            <label title="Stratified points lie at random, one in each cell of a grid.">
              How the points lie
              <select name="design">
                {(["stratified", "random", "grid"] as const).map((design) => (
                  <option key={design} value={design}>
                    {DESIGNS[design]}
                  </option>
                ))}
              </select>
            </label>
            <label>
              Margin at each edge, in %
              <input
                name="margin"
                type="number"
                min={0}
                max={40}
                step="any"
                defaultValue={5}
                required
              />
            </label>
            <label title="The same seed gives the same points.">
              Seed
              <input
                name="seed"
                type="number"
                min={0}
                max={2 ** 31 - 1}
                defaultValue={0}
                required
              />
            </label>
          </div>
          <p className={ui.advice}>
            <label>
              <input type="checkbox" name="skips_overlap" defaultChecked /> Where images show mostly
              the same seabed, give points to only some of them
            </label>
          </p>
        </details>
      </Form>
    </section>
  );
}

import type { Schemas } from "../../../lib/api/client";
import { figure, number, percent } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { Swatch } from "./Swatch";

type Substrate = Schemas["Substrate"];
type Props = {
  title: string;
  /** A group without a name is the whole volume. */
  groups: { name?: string; substrates: Substrate[] }[];
  /** The place of the chosen label among each row's counts. */
  at: number;
};

export function SubstrateTable({ title, groups, at }: Props) {
  const all = groups.flatMap(({ substrates }) => substrates);
  const counts = all.flatMap(({ counts }) => counts[at] ?? []);
  const hasDensities = counts.some(({ density_area_m2 }) => density_area_m2);
  const hasOthers = hasDensities && counts.some((own) => own.found !== (own.density_found ?? 0));
  const hasChecks = all.some(({ check }) => check);
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>{title}</h2>
      <div className={ui.scrolls}>
        <table className={ui.figures} aria-label={title}>
          <thead>
            <tr>
              {groups[0]?.name && <th>Transect</th>}
              <th className={ui.words}>Substrate</th>
              <th>Images</th>
              {hasDensities && <th>Area, m²</th>}
              <th>Found</th>
              {hasDensities && <th>Per m²</th>}
              {hasOthers && <th>Partly reviewed, or no scale</th>}
              {hasChecks && <th>Map right at</th>}
            </tr>
          </thead>
          <tbody>
            {groups.flatMap(({ name: transect, substrates }) =>
              substrates.map(({ label_id, name, frames, counts, check, no_density }, row) => {
                const {
                  found = 0,
                  density_found,
                  density_area_m2,
                  found_density,
                } = counts[at] ?? {};
                return (
                  <tr key={`${transect} ${label_id} ${name}`}>
                    {transect && <th>{row === 0 && transect}</th>}
                    <th scope="row" className={ui.words}>
                      <Swatch labelId={label_id} /> {name}
                    </th>
                    <td>{number(frames)}</td>
                    {hasDensities && <td>{optional(density_area_m2, figure)}</td>}
                    <td>{optional(hasDensities ? density_found : found, number)}</td>
                    {hasDensities && (
                      <td title={no_density ?? undefined}>
                        {no_density ? "Map unsure" : optional(found_density, figure)}
                      </td>
                    )}
                    {hasOthers && <td>{number(found - (density_found ?? 0))}</td>}
                    {hasChecks && <Check check={check} />}
                  </tr>
                );
              }),
            )}
          </tbody>
        </table>
      </div>
    </section>
  );
}

const optional = (value: number | null | undefined, shown: (value: number) => string) =>
  typeof value === "number" ? shown(value) : "–";

function Check({ check }: { check: Substrate["check"] }) {
  if (!check?.share) return <td>–</td>;
  return (
    <td>
      {number(check.right)} of {number(check.points)}
      <span className={ui.muted}> ({percent(check.share.value)})</span>
    </td>
  );
}

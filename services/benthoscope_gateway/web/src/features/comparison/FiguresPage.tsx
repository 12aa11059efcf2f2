/** The groups of the chosen volumes, side by side in plots and tables. */

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useChoice } from "../../lib/api/choice";
import { can } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { KindsButton } from "../labels/editing/Kinds";
import { useAddress } from "./address";
import { Cautions } from "./Cautions";
import styles from "./FiguresPage.module.css";
import { CoverTable, DensityTable, DiversityTable, EffortTable, SizeTable } from "./GroupTables";
import { OverlapChecks } from "./OverlapChecks";
import { Plot } from "./Plot";
import { type Comparison, figuresQuery, isOfAnimals } from "./queries";

const HEADINGS = new Map<string | undefined, string>([
  ["volume", "side by side"],
  ["all", "as one group"],
]);

export function FiguresPage() {
  const query = useQuery(figuresQuery(useChoice().query));
  const { shared } = useAddress();
  if (!query.data || query.error) return <Pending query={query} what="the comparison" />;
  const { comparison, figures } = query.data;
  const { groups, volumes, selection, by_title, labels, cover, sizes } = comparison;
  if (!groups.length && !query.isFetching) {
    return (
      <Placeholder title="There is nothing to compare">
        <p>No counted image of these volumes falls into a group.</p>
      </Placeholder>
    );
  }
  const plot = (wanted: string) =>
    figures
      .filter(({ name }) => name === wanted)
      .map((each) => <Plot key={each.name} figure={each} />);
  return (
    <main className={cx(ui.page, ui.roomy, styles.figures)} aria-busy={query.isFetching}>
      <div className={ui.row}>
        <h1 className={cx(ui.spacer, ui.clipped)}>
          {counted(volumes.length, "volume")}{" "}
          {HEADINGS.get(selection.by) ?? `by ${by_title.toLowerCase()}`}
        </h1>
        {query.isFetching && <span role="status">Comparing…</span>}
        <Link className={ui.button} to={{ pathname: "report", search: shared }}>
          Get the tables and the report
        </Link>
      </div>
      <OverlapChecks comparison={comparison} isCurrent={!query.isFetching} />
      <Cautions comparison={comparison} />
      {isOfAnimals(comparison) && (
        <Section title="Density, per m²">
          {plot("density")}
          <DensityTable comparison={comparison} />
          <p className={ui.muted}>
            The brackets hold 95% intervals. A row is corrected for missed animals only if audits
            allow that in every group. The other rows are what was found.
          </p>
        </Section>
      )}
      {cover.length > 0 && (
        <Section title="Cover, in percent">
          {plot("cover")}
          <CoverTable comparison={comparison} />
        </Section>
      )}
      {sizes.length > 0 && (
        <Section title="Mean length, in cm">
          {plot("size")}
          <SizeTable comparison={comparison} />
        </Section>
      )}
      {labels.length > 0 && (
        <Section title="Diversity">
          {plot("diversity")}
          <Diversity comparison={comparison} />
          {plot("rarefaction")}
        </Section>
      )}
      <Section title="What each group rests on">
        <EffortTable comparison={comparison} />
      </Section>
    </main>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function Diversity({ comparison }: { comparison: Comparison }) {
  const labelIds = comparison.labels_without_kind;
  if (!labelIds.length) return <DiversityTable comparison={comparison} />;
  return (
    <div className={ui.row}>
      <p className={ui.spacer}>
        Diversity counts only organisms, and nobody has said yet what{" "}
        {counted(labelIds.length, "label")} {labelIds.length === 1 ? "stands" : "stand"} for.
        {!can("admin") && " Ask an admin to say so."}
      </p>
      <KindsButton labelIds={labelIds} />
    </div>
  );
}

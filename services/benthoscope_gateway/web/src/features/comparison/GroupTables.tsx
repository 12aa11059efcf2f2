/** Fills the tables of a comparison. Those of taxa have a column for each group. */

import type { Schemas } from "../../lib/api/client";
import { counted, figure, number } from "../../lib/ui/format";
import { coverText, rangeText } from "../cover/table/shares";
import type { Comparison } from "./queries";
import { type Cell, Estimate, type Row, Table } from "./Table";

type Props = { comparison: Comparison };

const MEASURES = { drawn: "drawn lengths", outline: "lengths of outlines" };

const plain = (value: number | null): Cell => ({
  value: value === null ? undefined : figure(value),
});
const fixed = (value: number | null, digits: number): Cell => ({ value: value?.toFixed(digits) });

function TaxonTable({ comparison, label, rows }: Props & { label: string; rows: Row[] }) {
  const columns = comparison.groups.map(({ name }) => name);
  return <Table corner="Label" {...{ label, columns, rows }} />;
}

export function EffortTable({ comparison: { groups, by_title } }: Props) {
  const columns = [
    "Volumes",
    "Replicates",
    "Images",
    "Reviewed images",
    "Area, m²",
    "Reviewed area, m²",
    "Resolution, mm per pixel",
  ];
  const rows = groups.map((group) => ({
    name: group.name,
    cells: [
      group.volume_ids.length,
      group.transects,
      group.frames,
      group.reviewed_frames,
      group.area_m2,
      group.reviewed_area_m2,
      group.mm_per_px,
    ].map(plain),
  }));
  return <Table label="Groups" corner={by_title} {...{ columns, rows }} />;
}

/** Says what was found. Some of it may lie on frames that give no density, as without a scale. */
function foundIn({ found, density_found, density_area_m2 }: Schemas["GroupDensity"]) {
  if (found === null) return undefined;
  if (density_found === null || density_area_m2 === null) return `${number(found)} found`;
  const onArea = `${number(density_found)} found on ${figure(density_area_m2)} m²`;
  const others = found - density_found;
  return others ? `${onArea}, and ${number(others)} on images that give no density` : onArea;
}

const densityCell = (cell: Schemas["GroupDensity"]): Cell => ({
  ...(cell.density ? { value: <Estimate of={cell.density} /> } : { whyNone: cell.no_density }),
  detail: foundIn(cell),
});

export function DensityTable({ comparison }: Props) {
  const rows = [comparison.all, ...comparison.labels].map(({ name, kind, basis, groups }) => {
    const remarks = [kind !== "organism" && kind, basis === "corrected" && "corrected by audits"];
    return { name, remark: remarks.filter(Boolean).join(", "), cells: groups.map(densityCell) };
  });
  return <TaxonTable label="Density" {...{ comparison, rows }} />;
}

export function CoverTable({ comparison }: Props) {
  const rows = comparison.cover.map(({ name, groups }) => ({
    name,
    cells: groups.map((share, at) =>
      share
        ? { value: <Estimate of={share} texts={{ value: coverText, range: rangeText }} /> }
        : { whyNone: comparison.groups[at]?.no_cover },
    ),
  }));
  return <TaxonTable label="Cover" {...{ comparison, rows }} />;
}

function sizeCell(size: Schemas["GroupSize"] | null): Cell {
  if (!size) return { whyNone: "None has been measured" };
  return {
    value: <Estimate of={size.mean_cm} />,
    detail: `median ${figure(size.median_cm)}, of ${counted(size.animals, "animal")}`,
  };
}

export function SizeTable({ comparison }: Props) {
  const rows = comparison.sizes.map(({ name, measure, groups }) => ({
    name,
    remark: MEASURES[measure],
    cells: groups.map(sizeCell),
  }));
  return <TaxonTable label="Size" {...{ comparison, rows }} />;
}

export function DiversityTable({ comparison: { groups, by_title, rarefied_to } }: Props) {
  const rarefied = rarefied_to ? `Taxa among ${counted(rarefied_to, "individual")}` : "Rarefied";
  const columns = ["Individuals", "Taxa", rarefied, "Shannon H′", "Simpson 1 − D"];
  const rows = groups.map(({ name, diversity, no_diversity }) => ({
    name,
    cells: diversity
      ? [
          plain(diversity.individuals),
          plain(diversity.richness),
          fixed(diversity.rarefied_richness, 1),
          fixed(diversity.shannon, 2),
          fixed(diversity.simpson, 2),
        ]
      : columns.map(() => ({ whyNone: no_diversity })),
  }));
  return <Table label="Diversity" corner={by_title} {...{ columns, rows }} />;
}

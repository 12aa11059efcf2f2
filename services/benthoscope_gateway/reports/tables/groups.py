"""The tables of a comparison of groups, and its site-by-taxon matrices."""

from collections.abc import Callable, Sequence

from benthoscope.api.comparison import CommunityRow, GroupComparison, GroupEstimate
from benthoscope.formats.tables import Cell, rounded
from benthoscope_gateway.comparison.comparing import Compared
from benthoscope_gateway.reports.tables.cells import Rows, joined


def group_tables(compared: Compared) -> dict[str, Rows]:
    """Return the tables by their names. One that would have no figures is left out."""
    comparison = compared.comparison
    tables = {"groups": _groups(comparison), "group_densities": _densities(comparison)}
    tables["unit_densities"] = _unit_densities(compared)
    if comparison.cover:
        tables["group_cover"] = _cover(comparison)
    if comparison.sizes:
        tables["group_sizes"] = _sizes(comparison)
    if comparison.community_taxa and any(each.community for each in comparison.groups):
        by_transect = [(each.name, each.community) for each in comparison.transects]
        by_group = [(each.name, each.community) for each in comparison.groups]
        tables["community"] = _matrix(comparison, "unit", by_transect)
        tables["community_per_m2"] = _matrix(comparison, "unit", by_transect, _per_m2)
        tables["community_units"] = _units(comparison)
        tables["group_community"] = _matrix(comparison, "group", by_group)
        tables["group_rarefaction"] = _rarefaction(comparison)
    return tables


def _ends(estimate: GroupEstimate | None, times: float = 1) -> list[Cell]:
    ends = (estimate.value, estimate.low, estimate.high) if estimate else (None,) * 3
    return rounded(*(None if end is None else times * end for end in ends))


def _with_ends(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"


def _groups(comparison: GroupComparison) -> Rows:
    volumes = {volume.id: volume.name for volume in comparison.volumes}
    yield (
        *("group", "grouped_by", "volumes", "transects", "frames", "reviewed_frames", "area_m2"),
        *("sampled_area_m2", "mm_per_px", "individuals", "richness", "shannon", "simpson"),
        *("rarefied_richness", "rarefied_to", "no_diversity_because"),
    )
    for group in comparison.groups:
        diversity: list[Cell] = [None] * 6
        if own := group.diversity:
            indices = rounded(own.shannon, own.simpson, own.rarefied_richness)
            diversity = [own.individuals, own.richness, *indices, comparison.rarefied_to]
        yield (
            *(group.name, comparison.by_title, joined(map(volumes.get, group.volume_ids))),
            *(group.transects, group.frames, group.reviewed_frames),
            *rounded(group.area_m2, group.reviewed_area_m2, group.mm_per_px),
            *(*diversity, group.no_diversity),
        )


def _densities(comparison: GroupComparison) -> Rows:
    yield (
        *("group", "label", "kind", *_with_ends("per_m2"), "basis", "transects"),
        *("no_density_because", "found", "density_found", "density_area_m2"),
        *(*_with_ends("found_per_m2"), *_with_ends("corrected_per_m2"), "no_correction_because"),
    )
    for index, group in enumerate(comparison.groups):
        for taxon in (comparison.all, *comparison.labels):
            own = taxon.groups[index]
            yield (
                *(group.name, taxon.name, taxon.kind, *_ends(own.density)),
                *((taxon.basis, own.density.transects) if own.density else (None, None)),
                *(own.no_density, own.found, own.density_found, *rounded(own.density_area_m2)),
                *(*_ends(own.found_density), *_ends(own.corrected_density), own.no_correction),
            )


def _unit_densities(compared: Compared) -> Rows:
    """Every found density and its interval can be worked out from these rows."""
    yield "unit", "group", "label", "found", "area_m2", "found_per_m2"
    for unit, label, density in compared.unit_densities():
        group = compared.comparison.groups[unit.group].name
        yield unit.name, group, label, density.found, *rounded(density.extent, density.value)


def _cover(comparison: GroupComparison) -> Rows:
    yield "group", "label", "kind", *_with_ends("cover_percent"), "transects", "no_cover_because"
    for index, group in enumerate(comparison.groups):
        for taxon in comparison.cover:
            own = taxon.groups[index]
            yield (
                *(group.name, taxon.name, taxon.kind, *_ends(own, times=100)),
                *((own.transects, None) if own else (None, group.no_cover)),
            )


def _sizes(comparison: GroupComparison) -> Rows:
    yield (
        *("group", "label", "measure", "animals", *_with_ends("mean_cm"), "transects"),
        *("median_cm", "lower_quartile_cm", "upper_quartile_cm"),
    )
    for index, group in enumerate(comparison.groups):
        for taxon in comparison.sizes:
            if own := taxon.groups[index]:
                yield (
                    *(group.name, taxon.name, taxon.measure, own.animals),
                    *(*_ends(own.mean_cm), own.mean_cm.transects),
                    *rounded(own.median_cm, own.lower_quartile_cm, own.upper_quartile_cm),
                )


def _per_m2(row: CommunityRow) -> Sequence[Cell]:
    area = row.scaled_area_m2
    return rounded(*(count / area if area else None for count in row.scaled_counts))


def _matrix(
    comparison: GroupComparison,
    title: str,
    rows: Sequence[tuple[str, CommunityRow | None]],
    cells_of: Callable[[CommunityRow], Sequence[Cell]] = lambda row: row.counts,
) -> Rows:
    """It holds nothing but names and numbers. What nobody has reviewed has no row of zeros."""
    yield title, *(taxon.name for taxon in comparison.community_taxa)
    for name, row in rows:
        if row:
            yield [name, *cells_of(row)]


def _units(comparison: GroupComparison) -> Rows:
    """Describe the rows of the matrix in their order, as vegan's functions expect."""
    volumes = {volume.id: volume.name for volume in comparison.volumes}
    yield (
        *("unit", "group", "volume", "transect", "segment", "frames"),
        *("scaled_frames", "scaled_area_m2"),
    )
    for unit in comparison.transects:
        if row := unit.community:
            yield (
                *(unit.name, comparison.groups[unit.group].name, volumes[unit.volume_id]),
                *(unit.transect, unit.segment, row.frames, row.scaled_frames),
                *rounded(row.scaled_area_m2 or None),
            )


def _rarefaction(comparison: GroupComparison) -> Rows:
    yield "group", "individuals", "taxa"
    for group in comparison.groups:
        if group.diversity:
            curve = group.diversity.rarefaction
            for individuals, taxa in zip(curve.individuals, curve.taxa, strict=True):
                yield group.name, individuals, *rounded(taxa)

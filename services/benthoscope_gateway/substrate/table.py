"""The animals on each substrate as one tidy table."""

from collections.abc import Iterator, Sequence

from benthoscope.api.substrate import SubstrateDensities
from benthoscope.formats.tables import Cell, rounded

HEADER = (
    *("scope", "transect", "substrate", "frames", "label", "found", "density_found"),
    *("density_area_m2", "found_per_m2", "no_density_because", "map_points", "map_right"),
)


def substrate_rows(densities: SubstrateDensities) -> Iterator[Sequence[Cell]]:
    """Yield a row for each substrate and label, of the volume and then of each transect."""
    scopes = [
        ("volume", None, densities.substrates),
        *(("transect", each.name, each.substrates) for each in densities.transects),
    ]
    for scope, transect, substrates in scopes:
        for each in substrates:
            check = (each.check.points, each.check.right) if each.check else (None, None)
            for label, own in zip(densities.labels, each.counts, strict=True):
                yield (
                    *(scope, transect, each.name, each.frames, label.name),
                    *(own.found, own.density_found),
                    *rounded(own.density_area_m2, own.found_density),
                    *(densities.no_density or each.no_density, *check),
                )

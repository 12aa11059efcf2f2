"""The counts along the path as one tidy table."""

from collections.abc import Iterator, Sequence
from itertools import chain

from benthoscope.formats.tables import Cell, rounded
from benthoscope_gateway.navigation.path_counts import PathCounter


def segment_rows(counter: PathCounter) -> Iterator[Sequence[Cell]]:
    """Yield a row for each stretch and label. Whole transects come first."""
    unit = "m" if counter.size.length_m else "s"
    yield (
        *("stretch", "transect", "segment", f"start_{unit}", f"end_{unit}", "length_m"),
        *("duration_s", "taken_at", "latitude", "longitude", "depth_m", "frames"),
        *("reviewed_frames", "label", "found", "area_m2", "found_on_area", "found_per_m2"),
        *("counted_length_m", "found_on_length", "found_per_m", "no_density_because"),
    )
    stretches = chain(
        (("transect", each) for each in counter.transects()),
        (("segment" if each.segment else "rest", each) for each in counter.segments()),
    )
    for kind, each in stretches:
        place = (
            *(kind, each.transect, each.segment),
            *rounded(each.start, each.end, each.length_m, each.duration_s),
            *(each.taken_at, each.latitude, each.longitude, *rounded(each.depth_m)),
            *(each.frames, each.reviewed_frames),
        )
        for label, own in zip(counter.labels, each.counts, strict=True):
            yield (
                *(*place, label.name, own.found),
                *(*rounded(own.area_m2), own.per_m2_found, *rounded(own.per_m2)),
                *(*rounded(own.length_m), own.per_m_found, *rounded(own.per_m)),
                counter.hold or each.no_length,
            )

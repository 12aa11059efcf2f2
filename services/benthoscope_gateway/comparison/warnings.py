"""Where a difference between groups may come from how they were surveyed, and not from the seabed.

A report prints these too, so any advice stands in a last sentence of its own.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from benthoscope.api import comparison as api
from benthoscope.api.comparison import DensityBasis, WarningKind
from benthoscope.ecology.ratios import FEWEST_FOR_A_MEAN
from benthoscope.labels.taxonomy import Taxonomy, listed, missing_level_notes
from benthoscope.wording import counted
from benthoscope_gateway.comparison.columns import TRANSECT
from benthoscope_gateway.comparison.community import Community
from benthoscope_gateway.comparison.cover import no_cover_in
from benthoscope_gateway.comparison.grouping import Grouping
from benthoscope_gateway.comparison.units import Group, ReadVolume

_MOST_NAMES = 5
_FEW_TRANSECTS = 2, 3
_RESOLUTION_RATIO = 1.5
# Between two groups' shares of frames.
_REVIEWED_GAP, _METHOD_GAP = 0.2, 0.5


def warnings_about(
    comparison: api.GroupComparison,
    grouping: Grouping,
    groups: Sequence[Group],
    volumes: Sequence[ReadVolume],
    community: Community,
    taxonomy: Taxonomy,
) -> list[api.ComparisonWarning]:
    # A survey that is only about cover has no counts to warn of.
    has_counts = bool(comparison.labels or not comparison.cover)
    texts = {
        WarningKind.METADATA: (*_on_metadata(comparison, volumes), *_on_pooling(grouping, groups)),
        WarningKind.RESOLUTION: _on_resolution(comparison.groups),
        WarningKind.REVIEW: _on_review(comparison, groups) if has_counts else (),
        WarningKind.AUDIT: _on_audits(comparison),
        WarningKind.TRANSECTS: _on_transects(comparison),
        WarningKind.LABELS: _on_labels(comparison, volumes, community, taxonomy),
        WarningKind.COVER: _on_cover(groups, volumes) if comparison.cover else (),
    }
    return [
        api.ComparisonWarning(kind=kind, text=text) for kind, own in texts.items() for text in own
    ]


def _names(names: Iterable[str]) -> str:
    return listed([f"“{name}”" for name in dict.fromkeys(names)], _MOST_NAMES)


def _on_metadata(comparison: api.GroupComparison, volumes: Sequence[ReadVolume]) -> Iterator[str]:
    if lacking := [volume for volume in volumes if volume.ungrouped]:
        yield (
            f"The groups leave out {counted(sum(v.ungrouped for v in lacking), 'frame')} without "
            f"a value for “{comparison.by_title}”, in {_names(v.name for v in lacking)}."
        )
    if copying := [volume for volume in volumes if volume.copies]:
        yield (
            f"The same files lie in several volumes of one group. They count once, which leaves "
            f"out {counted(sum(v.copies for v in copying), 'frame')} of "
            f"{_names(v.name for v in copying)}."
        )


def _on_pooling(grouping: Grouping, groups: Sequence[Group]) -> Iterator[str]:
    if merged := [f"{_names(others)} as “{first}”" for first, *others in grouping.spellings()]:
        yield (
            "Names that differ only in capitals or spaces are one name, which takes "
            f"{listed(merged, _MOST_NAMES)}."
        )
    pooled = [group.name for group in groups if len(group.shares) > 1]
    if pooled and any(column.key == TRANSECT for column in grouping.columns):
        yield (
            f"Transects of different volumes that share a name are pooled, in {_names(pooled)}. "
            "Choose “Volume and transect” if they are different places."
        )


def _extremes(values: Iterable[tuple[float, str]]) -> tuple[tuple[float, str], tuple[float, str]]:
    ordered = sorted((value, f"“{name}”") for value, name in values) or [(0, "")]
    return ordered[0], ordered[-1]


def _on_resolution(groups: Sequence[api.ComparedGroup]) -> Iterator[str]:
    (least, finest), (most, coarsest) = _extremes(
        (g.mm_per_px, g.name) for g in groups if g.mm_per_px
    )
    if most > _RESOLUTION_RATIO * least:
        yield (
            f"The groups differ in resolution, from {least:.3g} mm a pixel in {finest} to "
            f"{most:.3g} mm in {coarsest}. Small animals are more easily overlooked in coarser "
            "images, even by an audit, which lowers density and richness and raises mean size."
        )


def _on_review(comparison: api.GroupComparison, groups: Sequence[Group]) -> Iterator[str]:
    for volume in comparison.volumes:
        if volume.no_density:
            yield f"“{volume.name}” is left out of the found densities. {volume.no_density}."
    shown = [group for group in comparison.groups if group.frames]
    (least, worst), (most, best) = _extremes((g.reviewed_frames / g.frames, g.name) for g in shown)
    if most - least > _REVIEWED_GAP:
        yield (
            f"The groups differ in how completely they were reviewed, from {least:.0%} of the "
            f"frames in {worst} to {most:.0%} in {best}. Found densities and diversity rest on the "
            "reviewed frames, which may not be typical of the others."
        )
    by_detector, unscaled = [], []
    for group in groups:
        sets = [own for share in group.shares for own in share.sets() if own.is_reviewed]
        if frames := sum(own.frames for own in sets):
            by_detector.append((sum(own.frames for own in sets if own.scope) / frames, group.name))
            if _REVIEWED_GAP < sum(o.frames for o in sets if o.extent is None) / frames < 1:
                unscaled.append(group.name)
    (least, by_hand), (most, by_machine) = _extremes(by_detector)
    if most - least > _METHOD_GAP:
        yield (
            f"The groups were reviewed in different ways: {by_machine} mostly through a detector's "
            f"candidates, and {by_hand} mostly by searching whole images. The two ways may miss "
            "different shares of the animals."
        )
    if unscaled:
        yield (
            f"More than {_REVIEWED_GAP:.0%} of the reviewed frames have no scale in "
            f"{_names(unscaled)}, and densities leave those out."
        )


def _on_audits(comparison: api.GroupComparison) -> Iterator[str]:
    rows = [r for r in (comparison.all, *comparison.labels) if any(c.density for c in r.groups)]
    found = [row for row in rows if row.basis == DensityBasis.FOUND]
    if not found:
        return
    lacking = [v.name for v in comparison.volumes if not v.has_audit and not v.no_density]
    if not any(volume.has_audit for volume in comparison.volumes):
        yield (
            "No volume has an audit, so densities are of the animals that were found, and their "
            "intervals do not allow for missed ones. Audit each volume to correct for those."
        )
    elif len(found) == len(rows) and lacking:
        yield (
            f"There is no audit of {_names(lacking)}. So that like is compared with like, the "
            "densities of all groups are of the animals that were found, and their intervals do "
            "not allow for missed ones. Audit every volume to compare corrected densities."
        )
    else:
        which = "any density" if len(found) == len(rows) else _names(row.name for row in found)
        yield (
            f"The audits do not suffice to correct {which} in every group. Those densities are of "
            "the animals that were found, and their intervals do not allow for missed ones."
        )


def _on_transects(comparison: api.GroupComparison) -> Iterator[str]:
    rows = [[cell.density for cell in comparison.all.groups], *(r.groups for r in comparison.cover)]
    unit = "segment" if comparison.selection.segment_m else "transect"

    def resting_on(*transects: int) -> list[str]:
        return [
            group.name
            for at, group in enumerate(comparison.groups)
            if any((figure := row[at]) and figure.transects in transects for row in rows)
        ]

    if alone := resting_on(1):
        yield (
            f"There is no interval for {_names(alone)}, since one transect cannot show how "
            "transects vary. Give the images a transect column, cut the transects into segments, "
            "or group several volumes together."
        )
    if few := resting_on(*_FEW_TRANSECTS):
        yield (
            f"The intervals of {_names(few)} rest on only two or three {unit}s. That is too few to "
            "show how the seabed varies, so they are wide. Choose "
            f"{'shorter ' * (unit == 'segment')}segments as the replicates, or group more volumes "
            "together."
        )
    means = (size.mean_cm for row in comparison.sizes for size in row.groups if size)
    if any(1 < mean.transects < FEWEST_FOR_A_MEAN for mean in means):
        yield (
            f"A mean length has an interval only if animals were measured on {FEWEST_FOR_A_MEAN} "
            f"or more {unit}s."
        )
    if metres := comparison.selection.segment_m:
        yield (
            f"The units are segments of {metres:g} m. Neighbouring segments are more alike than "
            "separate transects, so the intervals speak for the surveyed paths and not for the "
            "seabed around them, and only if patches are shorter than a segment."
        )
        if any(each.segment is None for each in comparison.transects):
            yield "Frames without a position are in no segment. Those of a transect are one unit."
    pieces = Counter((each.volume_id, each.transect, each.segment) for each in comparison.transects)
    if split := sum(count > 1 for count in pieces.values()):
        yield (
            f"The frames of {counted(split, unit)} fall into more "
            "than one group. Each part is a unit of its own group, so those groups are not "
            "independent of each other."
        )


def _on_labels(
    comparison: api.GroupComparison,
    volumes: Sequence[ReadVolume],
    community: Community,
    taxonomy: Taxonomy,
) -> Iterator[str]:
    level, keys = comparison.selection.level, [r.label_id for r in comparison.labels if r.label_id]
    yield from (f"{note}." for note in missing_level_notes(taxonomy.outside(keys, level), level))
    if uneven := [key for key in keys if any(v.naming.doubt_about(key) for v in volumes)]:
        yield (
            f"The volumes were not labelled equally finely. The densities of "
            f"{_names(map(taxonomy.name, uneven))} leave out those that used only coarser or finer "
            "labels, or none. Choose a coarser level to compare them all."
        )
    if community.unsearched:
        yield (
            f"Diversity and the matrix leave out {_names(map(taxonomy.name, community.unsearched))}"
            ", which not every group was searched for."
        )
    if community.too_coarse:
        yield (
            f"Diversity and the matrix leave out {_names(map(taxonomy.name, community.too_coarse))}"
            ", since those animals may belong to finer taxa that were found too."
        )


def _on_cover(groups: Sequence[Group], volumes: Sequence[ReadVolume]) -> Iterator[str]:
    if several := [volume.name for volume in volumes if volume.cover_surveys > 1]:
        yield f"Cover is from the newest of the cover surveys of {_names(several)}."
    partial = (g for g in groups if not all(map(no_cover_in, g.shares)))
    if left_out := [s.volume.name for group in partial for s in group.shares if no_cover_in(s)]:
        yield f"Cover leaves out {_names(left_out)} where too few sample points are labelled."

"""The site-by-taxon matrix, and the diversity that follows from it."""

from collections.abc import Iterable, Sequence

import numpy as np

from benthoscope.api import comparison as api
from benthoscope.ecology.accumulation import expected_species
from benthoscope.ecology.diversity import shannon, simpson
from benthoscope.labels.taxonomy import OBJECT, Taxonomy, listed
from benthoscope_gateway.comparison.units import Group, ReadVolume, Share, Unit
from benthoscope_gateway.ecology.groups import AlikeFrames
from benthoscope_gateway.ecology.label_rows import ALL, Key

_CURVE_POINTS = 60


class Community:
    """Its taxa are those that every group was searched for, so that a zero is a true one."""

    def __init__(
        self,
        taxonomy: Taxonomy,
        volumes: Sequence[ReadVolume],
        groups: Sequence[Group],
        labels: Sequence[Key],
        level: str | None,
    ) -> None:
        """`labels` are the comparison's rows, in their order."""
        self._taxonomy, self._level = taxonomy, level
        animals, others, kindless = set[Key](), set[Key](), set[int]()
        for volume in volumes:
            for label in volume.label_ids:
                keys = volume.rows.keys_of([label])
                (animals if ALL in keys else others).update(keys)
                if taxonomy.kind(label) is None:
                    kindless.add(taxonomy.valid(label))
        self.without_kind = sorted(kindless, key=taxonomy.name)
        reviewed = [
            [(share, own) for share in g.shares for own in _reviewed(share)] for g in groups
        ]
        seen = {key for sets in reviewed for _, own in sets for key in own.found}
        # A group of labels that holds traces as well has no count of individuals.
        found = [key for key in labels if isinstance(key, int) and key in seen & animals - others]
        # "Ophiuroidea" beside "Ophiura sarsii" may be the same brittle star, seen less well.
        above = {each for key in found for each in _above(taxonomy, key)}
        self.too_coarse = [key for key in found if key in above]
        self.unsearched = [
            key
            for key in found
            if key not in above
            and not all(any(s.has_count(own, key) for s, own in sets) for sets in reviewed if sets)
        ]
        self.taxa = [key for key in found if key not in above and key not in self.unsearched]

    def row(self, share: Share, unit: Unit) -> api.CommunityRow | None:
        sets = [
            own
            for own in (() if share.hold or not self.taxa else unit.frames.sets)
            if all(share.has_count(own, key) for key in self.taxa)
        ]
        return sum_of(
            api.CommunityRow(
                counts=[own.found[key] for key in self.taxa],
                frames=own.frames,
                scaled_counts=[own.found[key] if own.extent else 0 for key in self.taxa],
                scaled_frames=own.frames if own.extent else 0,
                scaled_area_m2=own.extent or 0,
            )
            for own in sets
        )

    def no_diversity(self, group: Group, row: api.CommunityRow | None) -> str | None:
        if row is None:
            if held := next((share for share in group.shares if share.hold), None):
                return group.reason(held, held.hold or "")
            if self._level == OBJECT:
                return f"The level “{OBJECT}” does not tell taxa apart. Choose a finer level"
            if not self.taxa and self.unsearched:
                return "None of the found taxa was searched for in every group"
            if not self.taxa:
                return "No labelled organism has been found on a reviewed frame"
            return "No frame of this group is reviewed for all of the taxa"
        if self.without_kind:
            names = listed([*map(self._taxonomy.name, self.without_kind)], 5)
            return (
                f"Nobody has said whether these labels are organisms: {names}. An admin can say so "
                "under Labels, or with `benthoscope labels kind KIND LABEL`"
            )
        return None


def _above(taxonomy: Taxonomy, label: int) -> list[int]:
    return [*taxonomy.lineage(label)[1:], *taxonomy.groups(label).values()]


def _reviewed(share: Share) -> list[AlikeFrames]:
    return [] if share.hold else [own for own in share.sets() if own.is_reviewed]


def sum_of(some: Iterable[api.CommunityRow | None]) -> api.CommunityRow | None:
    rows = [row for row in some if row]
    if len(rows) < 2:
        return rows[0] if rows else None
    return api.CommunityRow(
        counts=[sum(column) for column in zip(*(row.counts for row in rows), strict=True)],
        frames=sum(row.frames for row in rows),
        scaled_counts=[sum(each) for each in zip(*(r.scaled_counts for r in rows), strict=True)],
        scaled_frames=sum(row.scaled_frames for row in rows),
        scaled_area_m2=sum(row.scaled_area_m2 for row in rows),
    )


def diversity_of(row: api.CommunityRow, rarefied_to: int | None) -> api.GroupDiversity:
    counts = np.array([count for count in row.counts if count], int)
    individuals = int(counts.sum())
    if not individuals or not rarefied_to:
        return api.GroupDiversity(
            individuals=0,
            richness=0,
            rarefied_richness=None,
            shannon=None,
            simpson=None,
            rarefaction=api.RarefactionCurve(individuals=[], taxa=[]),
        )
    # A curve bends most at its start, where even steps would leave it without points.
    even, growing = (
        space(1, individuals, _CURVE_POINTS // 2) for space in (np.linspace, np.geomspace)
    )
    sizes = np.unique(np.concatenate([even, growing, [rarefied_to]]).round().astype(int))
    taxa = expected_species(counts, individuals, sizes)
    return api.GroupDiversity(
        individuals=individuals,
        richness=len(counts),
        rarefied_richness=taxa[np.searchsorted(sizes, rarefied_to)],
        shannon=shannon(counts),
        simpson=simpson(counts),
        rarefaction=api.RarefactionCurve(individuals=sizes.tolist(), taxa=taxa.tolist()),
    )

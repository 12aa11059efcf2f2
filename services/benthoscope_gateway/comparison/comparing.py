"""Puts the figures of the chosen volumes together, group by group."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from benthoscope.api import comparison as api
from benthoscope.errors import TooLargeError
from benthoscope.labels.taxonomy import OBJECT, Taxonomy
from benthoscope.metadata.attributes import distinct_names as numbered
from benthoscope.storage import ObjectStore
from benthoscope_gateway.comparison.columns import JOINER, Columns, title_of
from benthoscope_gateway.comparison.community import Community, diversity_of, sum_of
from benthoscope_gateway.comparison.cover import cover_of, no_cover
from benthoscope_gateway.comparison.densities import densities_of
from benthoscope_gateway.comparison.grouping import Grouping
from benthoscope_gateway.comparison.reading import Reader
from benthoscope_gateway.comparison.sizes import sizes_of
from benthoscope_gateway.comparison.units import Group, Share
from benthoscope_gateway.comparison.warnings import warnings_about
from benthoscope_gateway.ecology.counts import UNLABELLED
from benthoscope_gateway.ecology.groups import Density
from benthoscope_gateway.ecology.label_rows import ALL, Key
from benthoscope_gateway.http.selection import chosen_volumes
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.volumes.names import distinct_names

_MOST_COUNTS = 1_000_000  # transects times labels
_MM_IN_A_METRE = 1000


class Compared(NamedTuple):
    comparison: api.GroupComparison
    groups: dict[int, str]  # the name of the group that counts each image, by the image's id
    # What each of the comparison's transects adds to each taxon's found density.
    unit_densities: Callable[[], Iterator[tuple[api.ComparedTransect, str, Density]]]


def compare(
    session: Session, store: ObjectStore, project_id: int, selection: api.Selection
) -> api.GroupComparison:
    """Use a snapshot. The volumes are read one at a time."""
    return compare_images(session, store, project_id, selection).comparison


def compare_images(
    session: Session, store: ObjectStore, project_id: int, selection: api.Selection
) -> Compared:
    volumes = chosen_volumes(session, project_id, selection.volume_ids)
    taxonomy, names = taxonomy_of(session, project_id), distinct_names(volumes)
    columns = Columns(session, volumes).named(selection.by, selection.band)
    selection = api.Selection.model_construct(
        volume_ids=[*names],
        level=taxonomy.level(selection.level) if selection.level else None,
        by=JOINER.join(column.key for column in columns),
        band=columns[-1].band,
        segment_m=selection.segment_m,
    )
    grouping = Grouping(columns, names)
    reader = Reader(session, store, selection, grouping)
    for volume in volumes:
        reader.read(volume, names[volume.id])
    shares_of: dict[int, list[Share]] = {}
    for share in reader.shares:
        shares_of.setdefault(share.group, []).append(share)
    groups = [Group(name, shares_of[key]) for key, name in grouping.in_order().items()]

    def taxon(key: Key) -> dict[str, Any]:
        if isinstance(key, int):
            return {"label_id": key, "name": taxonomy.name(key), "kind": taxonomy.kind(key)}
        nameless = OBJECT if selection.level == OBJECT else UNLABELLED
        return {"label_id": None, "name": "All animals" if key else nameless, "kind": None}

    def densities(key: Key) -> api.TaxonDensities:
        return api.TaxonDensities(**taxon(key), **densities_of(groups, key)._asdict())

    def unit_densities() -> Iterator[tuple[api.ComparedTransect, str, Density]]:
        units = ((share, unit) for g in groups for share in g.shares for unit in share.units)
        keys = {key: taxon(key)["name"] for key in (ALL, *labels)}
        for transect, (share, unit) in zip(transects, units, strict=True):
            for key, name in keys.items():
                if density := share.density(unit, key):
                    yield transect, name, density

    labels = _labels(taxonomy, reader.shares)
    community = Community(taxonomy, reader.volumes, groups, labels, selection.level)
    cover = cover_of(groups)
    transects = _transects(groups, community)
    rows = [sum_of(t.community for t in transects if t.group == at) for at in range(len(groups))]
    fewest = min((n for row in rows if row and (n := sum(row.counts))), default=None)
    measured = {key for share in reader.shares for unit in share.units for key in unit.lengths_cm}
    comparison = api.GroupComparison(
        selection=selection,
        by_title=title_of(columns),
        band_unit=columns[-1].unit.strip(),
        volumes=[*map(api.ComparedVolume.model_validate, reader.volumes)],
        groups=[
            _group(group, community, row, fewest, has_cover=bool(cover))
            for group, row in zip(groups, rows, strict=True)
        ],
        transects=transects,
        all=densities(ALL),
        labels=[*map(densities, labels)],
        cover=[api.TaxonCover(**taxon(key), groups=own) for key, own in cover.items()],
        sizes=[
            api.TaxonSizes(**taxon(key), measure=measure, groups=sizes_of(groups, measure, key))
            for key in labels
            for measure in api.SizeMeasure
            if (measure, key) in measured
        ],
        community_taxa=[api.ComparedTaxon(**taxon(key)) for key in community.taxa],
        rarefied_to=None if community.without_kind else fewest,
        labels_without_kind=community.without_kind,
        warnings=[],
    )
    comparison.warnings = warnings_about(
        comparison, grouping, groups, reader.volumes, community, taxonomy
    )
    group_names = grouping.in_order()
    of_images = {key: group_names[own] for key, own in reader.groups.items()}
    return Compared(comparison, of_images, unit_densities)


def _labels(taxonomy: Taxonomy, shares: Sequence[Share]) -> list[Key]:
    """Return those that were found, or that an audit has marked, the most found first."""
    found = Counter[Key]()
    for share in shares:
        found.update(dict.fromkeys(share.corrections.labels() if share.corrections else (), 0))
        for unit in share.units:
            found.update(unit.frames.found)
    del found[ALL]
    if len(found) * sum(len(share.units) for share in shares) > _MOST_COUNTS:
        raise TooLargeError(
            "These are too many transects for so many labels. Choose longer segments, a coarser "
            "level or fewer volumes"
        )
    return sorted(found, key=lambda k: (-found[k], taxonomy.name(k) if isinstance(k, int) else ""))


def _transects(groups: Sequence[Group], community: Community) -> list[api.ComparedTransect]:
    transects = [*_unnumbered(groups, community)]
    names = numbered({place: each.name for place, each in enumerate(transects)})
    for place, name in names.items():
        transects[place].name = name
    return transects


def _unnumbered(groups: Sequence[Group], community: Community) -> Iterator[api.ComparedTransect]:
    units = [
        (at, share, unit, (share.volume.id, unit.transect, unit.segment))
        for at, group in enumerate(groups)
        for share in group.shares
        for unit in share.units
    ]
    pieces = Counter(whole for *_, whole in units)
    for at, share, unit, whole in units:
        name = f"{share.volume.name} / {unit.transect or 'no transect'}"
        name += f" / {unit.segment}" if unit.segment else ""
        yield api.ComparedTransect(
            name=f"{name} / {groups[at].name}" if pieces[whole] > 1 else name,
            group=at,
            volume_id=share.volume.id,
            transect=unit.transect,
            segment=unit.segment,
            community=community.row(share, unit),
        )


def _group(
    group: Group,
    community: Community,
    row: api.CommunityRow | None,
    rarefied_to: int | None,
    has_cover: bool,
) -> api.ComparedGroup:
    sets = [(share, own) for share in group.shares for own in share.sets()]
    scales = [scale for share in group.shares for scale in share.metres_per_px]
    no_diversity = community.no_diversity(group, row)
    return api.ComparedGroup(
        name=group.name,
        volume_ids=[share.volume.id for share in group.shares],
        transects=sum(len(share.units) for share in group.shares),
        frames=sum(own.frames for _, own in sets),
        reviewed_frames=sum(own.frames for _, own in sets if own.is_reviewed),
        area_m2=sum(own.extent or 0 for share, own in sets if share.volume.is_measured) or None,
        reviewed_area_m2=sum(own.extent or 0 for s, own in sets if own.is_reviewed and not s.hold)
        or None,
        mm_per_px=_MM_IN_A_METRE * statistics.median(scales) if scales else None,
        community=row,
        diversity=diversity_of(row, rarefied_to) if row and not no_diversity else None,
        no_diversity=no_diversity,
        no_cover=no_cover(group) if has_cover else None,
    )

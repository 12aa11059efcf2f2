"""Listing likely duplicates, and merging them or keeping them apart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.duplicates import MAX_GROUP, DuplicateGroup, DuplicateState, RegionGroup
from benthoscope.api.fields import Page
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError, InvalidInputError, OvertakenError
from benthoscope.geometry.duplicates import groups_of
from benthoscope.geometry.same_animal import LIKELY_DUPLICATE
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.neighbours import paired_regions, regions_on
from benthoscope_gateway.annotations.regions import show_regions
from benthoscope_gateway.annotations.settling import merges
from benthoscope_gateway.annotations.verdicts import settle
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.labels.tree import lock_tree

_IMAGES_AT_ONCE = 500


class _Group(NamedTuple):
    """Regions that may mark one animal. Groups sort by image, and then by their first region."""

    image_id: int
    region_ids: list[int]


def count_surplus(session: Session, volume_id: int) -> int:
    """Return how many annotations fewer there would be if all likely duplicates were merged."""
    groups = _groups(session, volume_id, DuplicateState.LIKELY)
    return sum(len(group.region_ids) - 1 for group in groups)


def group_page(
    session: Session, caller: Caller, volume: t.Volume, state: DuplicateState, paging: Paging
) -> Page[DuplicateGroup]:
    """Return a page of the groups in that state, in the order of the images."""
    first_id, image_id = paging.after or (0, 0)
    later = (
        group
        for group in _groups(session, volume.id, state, image_id)
        if (group.image_id, group.region_ids[0]) > (image_id, first_id)
    )
    groups, cursor = paging.cut(
        [*islice(later, paging.limit + 1)], lambda group: (group.region_ids[0], group.image_id)
    )
    ids = (key for group in groups for key in group.region_ids[:MAX_GROUP])
    listed = select(t.Region).where(among(t.Region.id, ids))
    rows = {region.id: region for region in session.scalars(listed)}
    shown = {region.id: region for region in show_regions(session, caller, [*rows.values()])}
    items = []
    for group in groups:
        members = group.region_ids[:MAX_GROUP]
        if state == DuplicateState.LIKELY:
            # A circle that somebody has fitted is the better one to keep.
            members.sort(key=lambda key: not rows[key].refined)
        items.append(DuplicateGroup(regions=[shown[key] for key in members]))
    return Page(items=items, next_cursor=cursor)


def _groups(
    session: Session, volume_id: int, state: DuplicateState, from_image_id: float = 0
) -> Iterator[_Group]:
    images = select(t.Image.id).filter_by(volume_id=volume_id).where(t.Image.id >= from_image_id)
    image_ids = session.scalars(images.order_by(t.Image.id)).all()
    for start in range(0, len(image_ids), _IMAGES_AT_ONCE):
        some = image_ids[start : start + _IMAGES_AT_ONCE]
        accepted = regions_on(session, some, t.Region.status == Status.ACCEPTED)
        image_of = {row.id: row.image_id for row in accepted}
        if state == DuplicateState.MERGED:
            members = defaultdict(list)
            for each in merges.merges_of(session, image_of):
                members[each.into_id].append(each.region_id)
            groups = [[keeper_id, *ids] for keeper_id, ids in members.items()]
        elif state == DuplicateState.APART:
            apart = merges.pairs_apart(session, image_of)
            groups = groups_of(pair for pair in apart if pair[1] in image_of)
        else:
            pairs = paired_regions(accepted, LIKELY_DUPLICATE)
            paired = (key for pair in pairs for key in pair)
            groups = groups_of(pairs, merges.pairs_apart(session, paired))
        yield from sorted(_Group(image_of[ids[0]], ids) for ids in groups)


def merge(session: Session, caller: Caller, region_ids: Sequence[int]) -> None:
    """Merge the regions into the first of them. Doing it again changes nothing."""
    taxonomy, regions = _lock_regions(session, caller, region_ids)
    keeper, keepers = regions[0], merges.keepers_of(session, region_ids)
    others = [region for region in regions[1:] if keepers.get(region.id) != keeper.id]
    _require_annotations([keeper, *others])
    _forget_apart(session, region_ids)
    for region in others:
        merges.add_merge(session, region, keeper, caller.agent_id)
    settle(session, region_ids, taxonomy)


def keep_apart(session: Session, caller: Caller, region_ids: Sequence[int]) -> None:
    """Record that each region is an animal of its own, and undo any merge among them."""
    taxonomy, regions = _lock_regions(session, caller, region_ids)
    _require_annotations([region for region in regions if region.status != Status.MERGED])
    keepers = merges.keepers_of(session, region_ids)
    if any(keepers.get(key, key) not in region_ids for key in region_ids):
        raise ConflictError("One of these circles has been merged into another annotation")
    affected = merges.with_merged(session, region_ids)
    for each in reversed(merges.merges_of(session, region_ids)):
        if each.region_id in region_ids:
            merges.remove_merge(session, each)
    pairs = [
        {"region_id": a, "other_id": b, "agent_id": caller.agent_id}
        for a, b in combinations(sorted(region_ids), 2)
    ]
    insert_missing(session, t.KeptApart, pairs)
    settle(session, affected, taxonomy)


def reopen(session: Session, caller: Caller, region_ids: Sequence[int]) -> None:
    """Take back what was decided among these regions. Identical circles still count once."""
    taxonomy, _ = _lock_regions(session, caller, region_ids)
    for each in reversed(merges.merges_of(session, region_ids)):
        if each.agent_id and {each.region_id, each.into_id} <= {*region_ids}:
            merges.remove_merge(session, each)
    _forget_apart(session, region_ids)
    settle(session, region_ids, taxonomy)


def require_expected(session: Session, caller: Caller, group: RegionGroup) -> None:
    """Refuse a decision that expects other merges. They stay so until the transaction ends."""
    if group.expected_merged_ids is None:
        return
    _, regions = _lock_regions(session, caller, group.region_ids)
    merged_ids = {region.id for region in regions if region.status == Status.MERGED}
    if merged_ids != set(group.expected_merged_ids):
        raise OvertakenError("These annotations have been merged or separated meanwhile")


def _lock_regions(
    session: Session, caller: Caller, region_ids: Sequence[int]
) -> tuple[Taxonomy, list[t.Region]]:
    """Take the locks that a verdict takes, and return the regions as they then are."""
    taxonomy = lock_tree(session, caller.project_id)
    image_ids = {get(session, caller, t.Region, key).image_id for key in region_ids}
    if len(image_ids) > 1:
        raise InvalidInputError("These regions lie on different images, so they are no duplicates")
    lock(session, t.Image, image_ids.pop())
    return taxonomy, [session.get_one(t.Region, key, populate_existing=True) for key in region_ids]


def _require_annotations(regions: Sequence[t.Region]) -> None:
    for region in regions:
        if region.status != Status.ACCEPTED:
            raise ConflictError(f"Region {region.id} is no annotation now: it is {region.status}")


def _forget_apart(session: Session, region_ids: Sequence[int]) -> None:
    among = t.KeptApart.region_id.in_(region_ids), t.KeptApart.other_id.in_(region_ids)
    session.execute(delete(t.KeptApart).where(*among))

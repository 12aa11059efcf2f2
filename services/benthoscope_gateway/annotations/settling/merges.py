"""Keeps merged circles in step with their verdicts, so that one animal is one annotation.

A merged region has the status MERGED for as long as it has a row in `merges`. The region that it
was merged into is its keeper, and shows the labels of both. A keeper may be merged in its turn.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, RejectKind, Status
from benthoscope.geometry.duplicates import Pair, Places, fit, groups_of, same_outline
from benthoscope.geometry.same_animal import IDENTICAL, LIKELY_DUPLICATE
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.neighbours import mark_on_annotation, paired_annotations
from benthoscope_gateway.annotations.settling.corrections import Placement
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among

History = Mapping[int, Sequence[t.Verdict]]  # by region id, oldest first


def merges_of(session: Session, region_ids: Iterable[int]) -> list[t.Merge]:
    """Return the merges that these regions take part in, on either side, oldest first."""
    ids = list(region_ids)
    sides = (t.Merge.region_id, t.Merge.into_id) if ids else ()
    queries = (select(t.Merge).where(among(side, ids)) for side in sides)
    merges = {merge.id: merge for query in queries for merge in session.scalars(query)}
    return [merges[key] for key in sorted(merges)]


def with_merged(session: Session, region_ids: Iterable[int]) -> set[int]:
    """Return these regions and all that are one annotation with any of them."""
    every: set[int] = set()
    new = set(region_ids)
    while new:
        every |= new
        new = {i for m in merges_of(session, new) for i in (m.region_id, m.into_id)} - every
    return every


def keepers_of(session: Session, region_ids: Iterable[int]) -> dict[int, int]:
    """Return the last keeper of each merged region that is one annotation with any of these."""
    return _last_keepers(merges_of(session, with_merged(session, region_ids)))


def keepers_in(session: Session, volume_id: int) -> dict[int, int]:
    """Return the last keeper of each merged region of the volume."""
    return _last_keepers(session.scalars(merges_in(volume_id)))


def merges_in(volume_id: int) -> Select[t.Merge]:
    merges = select(t.Merge).join(t.Region, t.Region.id == t.Merge.region_id).join(t.Image)
    return merges.where(t.Image.volume_id == volume_id).order_by(t.Merge.id)


def _last_keepers(merges: Iterable[t.Merge]) -> dict[int, int]:
    into = {merge.region_id: merge.into_id for merge in merges}
    return {region_id: _chain(region_id, into)[-1] for region_id in into}


def _chain(region_id: int, into: Mapping[int, int]) -> list[int]:
    """Return the region, its keeper, that one's keeper, and so on."""
    chain = [region_id]
    while chain[-1] in into and into[chain[-1]] not in chain:
        chain.append(into[chain[-1]])
    return chain


def pairs_apart(session: Session, region_ids: Iterable[int]) -> set[Pair]:
    """Return the pairs that were kept apart, and whose lower id is among these."""
    pairs = select(t.KeptApart.region_id, t.KeptApart.other_id)
    pairs = pairs.where(among(t.KeptApart.region_id, region_ids))
    return {(a, b) for a, b in session.execute(pairs)}


def add_merge(
    session: Session, region: t.Region, keeper: t.Region, agent_id: int | None
) -> t.Merge:
    """Merge a region into a keeper. A keeper without a length or a note gets the region's."""
    circle = {"x": region.x, "y": region.y, "r": region.r}
    merge = t.Merge(region_id=region.id, into_id=keeper.id, agent_id=agent_id, **circle)
    session.add(merge)
    own, kept = _lengths(session, merge)
    if own and not kept:
        session.add(t.Length(region_id=keeper.id, agent_id=own.agent_id, line=own.line))
    note, kept_note = _notes(session, merge)
    if note and not kept_note:
        session.add(t.Note(region_id=keeper.id, agent_id=note.agent_id, text=note.text))
    return merge


def remove_merge(session: Session, merge: t.Merge) -> None:
    """Undo a merge, and take away the length and the note that the keeper got by it."""
    own, kept = _lengths(session, merge)
    if own and kept and own.line == kept.line:
        session.delete(kept)
    note, kept_note = _notes(session, merge)
    if note and kept_note and note.text == kept_note.text:
        session.delete(kept_note)
    session.delete(merge)
    session.flush()


def _lengths(session: Session, merge: t.Merge) -> list[t.Length | None]:
    region_ids = merge.region_id, merge.into_id
    return [session.scalar(select(t.Length).filter_by(region_id=key)) for key in region_ids]


def _notes(session: Session, merge: t.Merge) -> list[t.Note | None]:
    region_ids = merge.region_id, merge.into_id
    notes = session.scalars(select(t.Note).where(t.Note.region_id.in_(region_ids)))
    return [*map({note.region_id: note for note in notes}.get, region_ids)]


def apply_merges(
    session: Session,
    settled: Collection[t.Region],
    history: History,
    given: Mapping[int, Placement],
    taxonomy: Taxonomy,
) -> None:
    """Apply merges to regions that have just been given what their own verdicts add up to.

    `settled` must hold all that `with_merged` returns for it. Identical circles are merged here.
    `given` has their shapes without automatic outlines, which neither part nor join annotations.
    """
    regions = {region.id: region for region in settled}
    merges = _valid_merges(session, regions, history, given)
    for merge in merges:
        regions[merge.region_id].status = Status.MERGED
    merges += _merge_identical(session, regions)
    for merge in merges:
        region, keeper = (
            session.get_one(t.Region, key) for key in (merge.region_id, merge.into_id)
        )
        region.status = Status.MERGED
        if keeper.status not in (Status.ACCEPTED, Status.MERGED):
            continue
        label_ids = joined_labels(keeper.label_ids, region.label_ids, taxonomy)
        if label_ids != keeper.label_ids and not is_relabelled(
            merge, history.get(keeper.id, ()), taxonomy
        ):
            keeper.labels = [t.RegionLabel(label_id=label_id) for label_id in label_ids]
    mark_on_annotation(session, {region.image_id for region in settled})


def _valid_merges(
    session: Session,
    regions: Mapping[int, t.Region],
    history: History,
    given: Mapping[int, Placement],
) -> list[t.Merge]:
    """Return the merges that still hold, each before its keeper's own. Remove the others."""
    by_keeper, into = defaultdict(list), dict[int, int]()
    for merge in merges_of(session, regions):
        region, keeper = regions[merge.region_id], regions[merge.into_id]
        circles = (region.x, region.y, region.r), given[region.id].circle
        is_unmoved = (merge.x, merge.y, merge.r) in circles
        # Where nobody has said that they are one animal, moving the keeper away parts them.
        is_one = merge.agent_id or fit(
            LIKELY_DUPLICATE, _place(given[region.id]), _place(given[keeper.id])
        )
        # Two copies of a volume, joined by an archive, may each have kept the other circle.
        is_circular = region.id in _chain(keeper.id, into)
        if region.status == Status.ACCEPTED and is_unmoved and is_one and not is_circular:
            into[region.id] = keeper.id
            by_keeper[keeper.id].append(merge)
        else:
            remove_merge(session, merge)
    valid = []
    for keeper_id, merges in by_keeper.items():
        if _is_withdrawn(regions[keeper_id], history[keeper_id]):
            # The others still say that there is an animal, so the first of them takes over.
            first = merges.pop(0)
            remove_merge(session, first)
            for merge in merges:
                merge.into_id = first.region_id
        valid += merges
    into = {merge.region_id: merge.into_id for merge in valid}
    return sorted(valid, key=lambda merge: (-len(_chain(merge.region_id, into)), merge.id))


def _place(placement: Placement) -> Places:
    return Places.of([(0, *placement.circle, placement.geometry.shape == Shape.POINT)])


def _is_withdrawn(keeper: t.Region, verdicts: Sequence[t.Verdict]) -> bool:
    """Return whether the keeper was taken back or called a duplicate, which denies no animal."""
    is_duplicate = bool(verdicts) and verdicts[-1].reject_kind == RejectKind.DUPLICATE
    return keeper.status == Status.UNREVIEWED or (keeper.status == Status.REJECTED and is_duplicate)


def _merge_identical(session: Session, settled: Mapping[int, t.Region]) -> list[t.Merge]:
    """Merge the annotations on these regions' images that differ only by rounding."""
    image_ids = {r.image_id for r in settled.values() if r.status == Status.ACCEPTED}
    pairs = paired_annotations(session, image_ids, IDENTICAL)
    regions = {key: session.get_one(t.Region, key) for pair in pairs for key in pair}
    apart = pairs_apart(session, regions) | {
        (a, b)
        for a, b in pairs
        if not same_outline(_outline(regions[a]), _outline(regions[b]), regions[a].r)
        # The segmenter may give two marks one outline, and only a person can say that they are one.
        or all(regions[key].outline_tried and regions[key].outline_source for key in (a, b))
    }
    merges = []
    for group in groups_of(pairs, apart):
        # The one that was there already is kept.
        keeper, *others = (regions[key] for key in sorted(group, key=settled.__contains__))
        merges += [add_merge(session, other, keeper, None) for other in others]
    session.flush()
    return merges


def _outline(region: t.Region) -> Sequence[float] | None:
    geometry = region.geometry
    return geometry.points if geometry.has_outline else None


def joined_labels(own: Sequence[int], other: Sequence[int], taxonomy: Taxonomy) -> list[int]:
    """Return the labels of both. A finer label on one side replaces a coarser one on the other."""

    def is_replaced(label: int) -> bool:
        return any(
            label not in side and any(taxonomy.covers(label, finer) for finer in side)
            for side in (own, other)
        )

    return [label for label in dict.fromkeys([*own, *other]) if not is_replaced(label)]


def is_relabelled(merge: t.Merge, verdicts: Sequence[t.Verdict], taxonomy: Taxonomy) -> bool:
    """Return whether somebody has labelled the keeper since the merge, and so chosen its labels."""
    by_agent = defaultdict(list)
    for verdict in verdicts:
        if verdict.agent.kind != AgentKind.IMPORTED:
            by_agent[verdict.agent_id].append(verdict)
    for own in by_agent.values():
        before = [verdict for verdict in own if verdict.created_at <= merge.created_at]
        is_chosen = is_cleared = False
        for verdict in own[len(before) :]:
            # Correcting the circle, or undoing a later step, repeats her earlier labels.
            label_ids = taxonomy.without_tags(verdict.label_ids)
            is_repeat = bool(before) and taxonomy.without_tags(before[-1].label_ids) == label_ids
            if label_ids and not (is_repeat and (verdict.circle or is_cleared)):
                is_chosen = True
            is_cleared = verdict.decision == Decision.CLEAR
            if is_cleared:
                is_chosen = False
        if is_chosen:
            return True
    return False

"""Splitting and joining tracks by hand. Linking never undoes either."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Origin, Status
from benthoscope.api.tracks import Rearranged, TrackJoin, TrackSplit
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.changes import record_track_changes
from benthoscope_gateway.annotations.settling.inheritance import Following, State, disinherit
from benthoscope_gateway.annotations.sightings import in_tracks_of
from benthoscope_gateway.annotations.verdicts import (
    lock_regions,
    require_regions,
    settle,
    verdicts_by_region,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now, unique_name
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import lock_tree

_Track = list[t.Region]


def split(session: Session, caller: Caller, request: TrackSplit) -> Rearranged:
    taxonomy, named = lock_tree(session, caller.project_id), {*request.region_ids}
    track, *others = _locked_tracks(session, caller, request.region_ids)
    if others:
        raise InvalidInputError("The regions to split off must be sightings of one track")
    leaving = [region for region in track if region.id in named]
    staying = [region for region in track if region.id not in named]
    if not staying:
        return Rearranged(before=_ids([track]), after=_ids([track]), changed_ids=[])
    before = {region.id: State.of(region) for region in track}
    _name(session, leaving, unique_name())
    _name(session, staying, staying[0].track or unique_name())
    disinherit(session, _ids([leaving, staying]))
    settle(session, before, taxonomy)
    changed = [region.id for region in track if State.of(region) != before[region.id]]
    return Rearranged(before=_ids([track]), after=_ids([leaving, staying]), changed_ids=changed)


def join(session: Session, caller: Caller, request: TrackJoin) -> Rearranged:
    taxonomy = lock_tree(session, caller.project_id)
    tracks = _locked_tracks(session, caller, request.region_ids)
    if len(tracks) == 1:
        return Rearranged(before=_ids(tracks), after=_ids(tracks), changed_ids=[])
    whole = [region for track in tracks for region in track]
    _require_one_animal(whole)
    before = {region.id: State.of(region) for region in whole}
    following: Following = {}
    if _have_different_answers(tracks, taxonomy):
        if not request.overrule:
            raise ConflictError(
                "These tracks have different answers. Give them the same one, and then join them"
            )
        following = _following_the_first(session, caller, tracks, request.region_ids[0])
    _name(session, whole, next((each.track for each in whole if each.track), unique_name()))
    vouched_for = {*request.region_ids}
    for region in whole:
        region.is_doubtful &= region.id not in vouched_for
    settle(session, before, taxonomy, following=following)
    changed = [region.id for region in whole if State.of(region) != before[region.id]]
    return Rearranged(before=_ids(tracks), after=_ids([whole]), changed_ids=changed)


def _locked_tracks(session: Session, caller: Caller, region_ids: Sequence[int]) -> list[_Track]:
    """Return the tracks of these regions, in their order. A lone region is a track."""
    known: set[int] = set()
    regions: list[t.Region] = []
    sightings = select(t.Region.id).where(in_tracks_of(region_ids))
    # A track may have grown while this waited for its locks.
    while not (wanted := {*region_ids, *session.scalars(sightings)}) <= known:
        known |= wanted
        regions = lock_regions(session, caller.project_id, known)
    require_regions(regions, region_ids)
    key_of = {region.id: region.track or region.id for region in regions}
    tracks = defaultdict(list)
    for region in regions:
        tracks[key_of[region.id]].append(region)
    return [tracks[key] for key in dict.fromkeys(key_of[each] for each in region_ids)]


def _require_one_animal(regions: _Track) -> None:
    if len({region.image.volume_id for region in regions}) > 1:
        raise InvalidInputError("Only tracks of one volume can be joined")
    ((filename, count),) = Counter(region.image.filename for region in regions).most_common(1)
    if count > 1:
        raise ConflictError(
            f"Two of these tracks have a sighting in {filename}, and a track has only one on an "
            "image. If both mark one animal, reject the duplicate, after splitting it off its "
            "track. If one shows another animal, only split it off. Then join the tracks again"
        )


def _have_different_answers(tracks: Sequence[_Track], taxonomy: Taxonomy) -> bool:
    """Compare what each track is taken for. One annotation among its sightings makes it one."""
    statuses = [{region.status for region in track} for track in tracks]
    is_one_accepted = any(Status.ACCEPTED in each for each in statuses)
    if is_one_accepted and any(Status.REJECTED in s and Status.ACCEPTED not in s for s in statuses):
        return True
    labels = {
        frozenset(taxonomy.valid(key) for region in track for key in region.label_ids)
        for track in tracks
    }
    return len(labels - {frozenset()}) > 1


def _following_the_first(
    session: Session, caller: Caller, tracks: Sequence[_Track], first_id: int
) -> Following:
    """Have the other tracks follow her latest answer on the first."""
    history = verdicts_by_region(session, [region.id for region in tracks[0]])
    own = [
        verdict
        for verdicts in history.values()
        for verdict in verdicts
        if verdict.agent_id == caller.agent_id and verdict.origin != Origin.TRACK
    ]
    if not own:
        raise ConflictError(f"You have not answered the track of region {first_id}. Do that first")
    latest = max(own, key=lambda verdict: verdict.id)
    return {(region.id, caller.agent_id): latest for track in tracks[1:] for region in track}


def _name(session: Session, regions: _Track, name: str) -> None:
    moment = now()
    for region in regions:
        region.track, region.is_linked, region.arranged_at = name, False, moment
    record_track_changes(session, (region.id for region in regions))


def _ids(tracks: Sequence[Collection[t.Region]]) -> list[list[int]]:
    return [[region.id for region in track] for track in tracks]

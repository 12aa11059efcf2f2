"""The images that no model learns from, because of the project's test sets."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.overlap.neighbours import neighbours_of
from benthoscope_gateway.frames.overlap.stretches import SCENE_S
from benthoscope_gateway.http.access import visible

MARK_DIGITS = 16


def file_mark(sha256: str) -> str:
    """Return a short name for an image's content, which is the same in any volume or project."""
    return sha256[:MARK_DIGITS]


class KeptOut(NamedTuple):
    """File marks. Each set holds the one before it."""

    own: set[str]
    near: set[str]  # with the frames that overlap them
    files: set[str]  # with the frames that may do so, as long as nobody has measured that


def kept_out_by(session: Session, test_sets: Collection[t.TestSet]) -> KeptOut:
    """Return what some test sets of one project keep out. A session works it out only once."""
    known: dict[frozenset[int], KeptOut] = session.info.setdefault("kept out", {})
    if (key := frozenset(each.id for each in test_sets)) not in known:
        own = select(t.TestImage.image_id).where(t.TestImage.test_set_id.in_(key))
        project_id = next(iter(test_sets)).volume.project_id
        now = around(session, project_id, session.scalars(own).all())
        frozen = {mark for each in test_sets for mark in each.neighbour_files}
        known[key] = KeptOut(now.own, now.near | frozen, now.files | frozen)
    return known[key]


def around(session: Session, project_id: int, image_ids: Collection[int]) -> KeptOut:
    """Return these images' files, and the frames around each copy of them in the project."""
    own = marks_of(session, image_ids)
    copies = select(t.Image.volume_id, t.Image.id)
    copies = copies.where(among(t.Image.id, images_with(session, own, volumes_of(project_id))))
    by_volume = defaultdict(list)
    for volume_id, image_id in session.execute(copies):
        by_volume[volume_id].append(image_id)
    known, assumed = _filmed_with(session, project_id, image_ids), set[int]()
    for volume_id, ids in by_volume.items():
        neighbours = neighbours_of(session, session.get_one(t.Volume, volume_id), ids)
        known |= neighbours.known
        assumed |= neighbours.assumed
    near = marks_of(session, known)
    return KeptOut(own, near, near | marks_of(session, assumed))


def marks_of(session: Session, image_ids: Iterable[int]) -> set[str]:
    hashes = select(t.Image.sha256).where(among(t.Image.id, image_ids))
    return {*map(file_mark, session.scalars(hashes))}


def images_with(
    session: Session, marks: Collection[str], volume_ids: Collection[int] | Select[int]
) -> set[int]:
    """Return the ids of the volumes' images that have one of these file marks."""
    images = select(t.Image.id, t.Image.sha256).where(t.Image.volume_id.in_(volume_ids))
    rows = session.connection().execute(images)
    return {key for key, sha256 in rows if file_mark(sha256) in marks}


def volumes_of(project_id: int) -> Select[int]:
    return visible(project_id, t.Volume).with_only_columns(t.Volume.id).correlate(None)


def _filmed_with(session: Session, project_id: int, image_ids: Collection[int]) -> set[int]:
    """Return the frames of the same scenes, which another volume may have taken at other times."""
    frames = select(t.Image.id, t.Image.origin, t.Image.video_time_s).where(
        t.Image.video_time_s.is_not(None)
    )
    times = defaultdict(list)
    own = frames.where(among(t.Image.id, image_ids)).order_by(t.Image.video_time_s)
    for _, origin, seconds in session.execute(own):
        assert seconds is not None
        times[origin].append(seconds)
    found = set()
    others = frames.where(t.Image.volume_id.in_(volumes_of(project_id)), t.Image.origin.in_(times))
    for key, origin, seconds in session.execute(others):
        assert seconds is not None
        after = bisect_left(times[origin], seconds)
        if any(
            abs(seconds - each) < SCENE_S for each in times[origin][max(after - 1, 0) : after + 1]
        ):
            found.add(key)
    return found

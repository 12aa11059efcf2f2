"""Which of the images that a model learns from may show the same animals.

`benthoscope.evaluation.stretches` says what a stretch is.
"""

import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np
from cachetools import TTLCache, cached
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.arrays import Ints
from benthoscope.ecology.overlap import Features, MotionFinder, features_of
from benthoscope.ecology.path import NEIGHBOURS, Step
from benthoscope.errors import UnreadableImageError
from benthoscope.evaluation.stretches import earliest_overlapped
from benthoscope.images.decoding import is_mosaic
from benthoscope.images.stored import open_image
from benthoscope.parallel import overlapped
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope.v1.training_pb2 import Examples, Stretch, TrainingSet
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, in_chunks
from benthoscope_gateway.frames.overlap.overlaps import Links, overlap_links
from benthoscope_gateway.frames.path import PathEntry, PathImage, path_of, rules_of
from benthoscope_gateway.volumes.images import image_ref

# A swimming animal stays in a video's view for about this long, however the seabed moves.
SCENE_S = 30
# So many unmeasured images are compared on the spot. With more, each is taken to overlap as many
# before it as a hovering camera would, which costs a large set little.
_MOST_COMPARED, _ASSUMED_FRAMES = 500, 20
# The path is compared in runs of this many images, side by side.
_RUN = 32


def mark_training_images(db: Database, store: ObjectStore, samples: TrainingSet) -> None:
    with db.reading() as session:
        stretches = stretches_of(session, {entry.image.id for entry in samples.images}, store)
    for entry in samples.images:
        entry.stretch.CopyFrom(stretches[entry.image.id])


def mark_examples(session: Session, store: ObjectStore, examples: Examples) -> None:
    """The squares of a mosaic lie apart, so each gets a position beyond the end of the path."""
    stretches = stretches_of(session, {each.crop.image_id for each in examples.examples}, store)
    end, squares = max(each.last for each in stretches.values()), dict[str, int]()
    for example in examples.examples:
        stretch = stretches[example.crop.image_id]
        if square := example.group.partition(" ")[2]:
            position = squares.setdefault(f"{stretch.last} {square}", end + 1 + len(squares))
            stretch = Stretch(first=position, last=position)
        example.stretch.CopyFrom(stretch)


def recent_stretches(session: Session, volume: t.Volume, image_ids: Sequence[int]) -> Ints:
    """Return the images' stretches, up to a minute old, for a page that must turn quickly."""
    newest = session.scalar(select(func.max(t.Image.id)).filter_by(volume_id=volume.id))
    stretches = _of_a_volume(session, volume, newest)
    return np.array([(stretches[each].first, stretches[each].last) for each in image_ids])


@cached(TTLCache(4, 60), key=lambda _, volume, newest: (volume.key, newest), lock=threading.Lock())
def _of_a_volume(session: Session, volume: t.Volume, _newest: int | None) -> dict[int, Stretch]:
    images = select(t.Image.id).filter_by(volume_id=volume.id)
    return stretches_of(session, {*session.scalars(images)})


def stretches_of(
    session: Session, image_ids: Collection[int], store: ObjectStore | None = None
) -> dict[int, Stretch]:
    """Return the stretches by image id. The paths of several volumes follow each other.

    Identical files share one stretch. Without a `store`, no image is read.
    """
    owners = select(t.Image.volume_id).distinct()
    volume_ids = {
        key
        for ids in in_chunks(image_ids)
        for key in session.scalars(owners.where(t.Image.id.in_(ids)))
    }
    by_content: dict[str, Stretch] = {}
    stretches, start = {}, 0
    for volume_id in sorted(volume_ids):
        path = path_of(session, volume_id)
        firsts = _earliest(session, session.get_one(t.Volume, volume_id), path, image_ids, store)
        for index, (entry, first) in enumerate(zip(path, firsts.tolist(), strict=True)):
            image = entry.image
            if image.id in image_ids:
                own = Stretch(first=start + first, last=start + index)
                stretches[image.id] = by_content.setdefault(image.sha256, own)
        start += len(path)
    return stretches


def _earliest(
    session: Session,
    volume: t.Volume,
    path: Sequence[PathEntry],
    wanted: Collection[int],
    store: ObjectStore | None,
) -> Ints:
    """Return, for each image of the path, the index of the earliest one that it may overlap."""
    links = overlap_links(session, volume)
    unknown = unmeasured_in(volume, path)
    own = [entry.image for entry in path if entry.image.id in wanted]
    to_compare = [
        image
        for index, image in enumerate(own)
        if any(each.id in unknown for each in own[index : index + 1 + NEIGHBOURS])
    ]
    if store and len(to_compare) <= _MOST_COMPARED:
        links |= {k: v for k, v in _compared(session, store, to_compare).items() if k in unknown}
        unknown.clear()
    steps = [
        Step(image.id, image.height / image.width, True, links.get(image.id, ()))
        for image in (entry.image for entry in path)
    ]
    return np.minimum(earliest_overlapped(steps), earliest_assumed(path, unknown))


def unmeasured_in(volume: t.Volume, path: Sequence[PathEntry]) -> set[int]:
    """Return the ids of the images whose overlap with those before them is not known."""
    if not rules_of(volume).checks_overlap:
        return set()
    return {entry.image.id for entry in path if not entry.is_measured}


def _compared(session: Session, store: ObjectStore, images: Sequence[PathImage]) -> Links:
    refs = [image_ref(session.get_one(t.Image, image.id)) for image in images]

    def features(ref: ImageRef) -> Features | None:
        # Training names the images that it cannot read.
        with suppress(UnreadableImageError):
            if not is_mosaic(ref.width, ref.height):
                return features_of(open_image(store, ref)[:, :])
        return None

    def run_from(start: int) -> Links:
        finder = MotionFinder()
        for ref in refs[max(start - NEIGHBOURS, 0) : start]:
            finder.remember(ref.id, features(ref))
        run = refs[start : start + _RUN]
        found = {ref.id: finder.motions_to(ref.id, features(ref)) for ref in run}
        return {key: [(i, each.motion) for i, each in own.items()] for key, own in found.items()}

    runs = overlapped(run_from, range(0, len(refs), _RUN))
    return {image_id: links for run in runs for image_id, links in run.items()}


def earliest_assumed(path: Sequence[PathEntry], unknown: Collection[int]) -> Ints:
    """Go by time in a video, and by order and time where the overlap is `unknown`."""
    earliest = np.arange(len(path))
    for _, transect in groupby(range(len(path)), lambda index: path[index].transect):
        indices = list(transect)
        recent = start = indices[0]
        for index in indices:
            image = path[index].image
            while recent < index and not _are_one_scene(path[recent].image, image):
                recent += 1
            if image.video_time_s is not None:
                earliest[index] = recent
            if image.id in unknown and not is_mosaic(image.width, image.height):
                earliest[index] = min(recent, max(index - _ASSUMED_FRAMES, start))
    return earliest


def _are_one_scene(earlier: PathImage, later: PathImage) -> bool:
    if earlier.video_time_s is not None and later.video_time_s is not None:
        return abs(later.video_time_s - earlier.video_time_s) < SCENE_S
    # Equal times are those of a clock that was not set, or of a table that gives only the day.
    if not earlier.taken_at or not later.taken_at or earlier.taken_at == later.taken_at:
        return False
    return (later.taken_at - earlier.taken_at).total_seconds() < SCENE_S

"""Choosing each frame's laser dots from its stored spots, and what people rule on them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from benthoscope.api.frames import LaserDecision, LaserRuling
from benthoscope.ecology.lasers import choose_pairs
from benthoscope.ecology.spots import Spot
from benthoscope.errors import ConflictError, NotFoundError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.frames.expectations import require_expected
from benthoscope_gateway.frames.path import DotRuling, PathEntry, PathImage, camera_of, path_of
from benthoscope_gateway.volumes.zones import is_in_any, zones_of

# By image id: x, y, x, y, or None for an image without a pair.
Dots = dict[int, list[float] | None]


class _SpottedImage(NamedTuple):
    """The columns of an image that its laser dots are chosen from."""

    id: int
    width: int
    height: int
    spots: list[list[Any]] | None  # each holds the fields of a `Spot`
    drawn_dots: list[float] | None
    dot_ruling: str | None


def choose_dots(session: Session, volume_id: int) -> Dots:
    """Choose every image's dots. Each camera follows its examples, if a person has given any."""
    zones, cameras = zones_of(session, volume_id), defaultdict(list)
    for image in _spotted(session, t.Image.volume_id == volume_id):
        cameras[camera_of(image)].append(image)
    dots: Dots = {}
    for images in cameras.values():
        examples = {
            index: image.drawn_dots
            for index, image in enumerate(images)
            if image.dot_ruling == DotRuling.EXAMPLE and image.drawn_dots
        }
        dots |= _choose(images, examples, () if examples else zones)
    return dots


def dots_like(session: Session, example: t.Image, drawn: Sequence[float]) -> Dots:
    """Choose, in every image of the example's camera, the pair that is like the drawn one."""
    images = _spotted(session, *_of_its_camera(example))
    index = [image.id for image in images].index(example.id)
    return _choose(images, {index: drawn}, ())


def _of_its_camera(image: t.Image) -> list[ColumnElement[bool]]:
    same = ("volume_id", "width", "height")
    return [getattr(t.Image, name) == getattr(image, name) for name in same]


def _spotted(session: Session, *conditions: ColumnElement[bool]) -> list[_SpottedImage]:
    columns = [getattr(t.Image, name) for name in _SpottedImage._fields]
    rows = session.execute(select(*columns).where(*conditions).order_by(t.Image.id))
    return [_SpottedImage._make(row) for row in rows]


def _choose(
    images: Sequence[_SpottedImage],
    examples: Mapping[int, Sequence[float]],
    zones: Sequence[t.Zone],
) -> Dots:
    """Choose one camera's dots. Spots under a zone, such as the vehicle's lamps, are ignored."""
    width, height = images[0].width, images[0].height
    spots = [
        [spot for spot in own if not is_in_any(zones, spot.x / width, spot.y / height)]
        for own in (map(Spot._make, image.spots or ()) for image in images)
    ]
    pairs = choose_pairs(spots, (width, height), examples)
    return {image.id: pair for image, pair in zip(images, pairs, strict=True)}


def store_dots(session: Session, volume_id: int, dots: Dots) -> None:
    """Store the found dots. Confirmed ones stay, so that new images cannot change their scale."""
    lock(session, t.Volume, volume_id)
    stored = select(t.Image.id, t.Image.found_dots, t.Image.dot_ruling)
    rows = [
        {"id": image_id, "found_dots": dots[image_id]}
        for image_id, found, ruling in session.execute(stored.filter_by(volume_id=volume_id))
        if ruling != DotRuling.CONFIRMED and dots.get(image_id, found) != found
    ]
    if rows:
        session.execute(update(t.Image), rows)


def draw_dots(
    session: Session,
    image: t.Image,
    dots: list[float] | None,
    followers: Dots | None = None,
    expected: str | None = None,
) -> None:
    """Store the dots that a person has drawn on an image.

    An empty list says that it has no dots, and None goes back to those that were found.
    With `followers`, from `dots_like`, the image becomes the example for its camera.
    """
    lock(session, t.Volume, image.volume_id)
    session.refresh(image)
    require_expected("the laser dots", expected, image.drawn_dots, dots)
    if followers is not None:
        _follow_example(session, image, followers)
    elif image.dot_ruling == DotRuling.EXAMPLE:
        image.dot_ruling = None
    session.execute(update(t.Image).filter_by(id=image.id).values(drawn_dots=dots))


def _follow_example(session: Session, example: t.Image, followers: Dots) -> None:
    """Use the dots that are like the example's drawn ones, without a further confirmation.

    Dots that were settled before stay, since they may be of another dive with other lasers. But if
    the example is one of those frames, the person is correcting them, and all are replaced.
    """
    camera = _of_its_camera(example)
    reopened = update(t.Image).where(*camera).values(dot_ruling=None)
    if example.dot_ruling in (DotRuling.CONFIRMED, DotRuling.EXAMPLE):
        _erase_examples(session, *camera)
    else:
        reopened = reopened.where(t.Image.dot_ruling == DotRuling.REJECTED)
    session.execute(reopened)
    store_dots(session, example.volume_id, followers)
    open_ids = session.scalars(select(t.Image.id).where(*camera, t.Image.dot_ruling.is_(None)))
    _rule(session, [each for each in open_ids if followers.get(each)], DotRuling.CONFIRMED)
    _rule(session, [example.id], DotRuling.EXAMPLE)


def _erase_examples(session: Session, *conditions: ColumnElement[bool]) -> None:
    """An example that is taken back must not go on giving its own frame a scale."""
    examples = update(t.Image).where(*conditions, t.Image.dot_ruling == DotRuling.EXAMPLE)
    session.execute(examples.values(drawn_dots=None))


def cameras_of(path: Iterable[PathEntry]) -> dict[str, list[PathImage]]:
    cameras = defaultdict(list)
    for entry in path:
        cameras[camera_of(entry.image)].append(entry.image)
    return dict(cameras)


def unconfirmed(images: Iterable[PathImage]) -> list[PathImage]:
    return [image for image in images if image.found_dots and not image.dot_ruling]


def fingerprint(images: Iterable[PathImage]) -> str:
    """Return a hash of the dots that a confirmation would cover."""
    dots = sorted((image.id, image.found_dots) for image in unconfirmed(images))
    return hashlib.sha256(repr(dots).encode()).hexdigest()[:16]


def rule_on_lasers(session: Session, volume: t.Volume, ruling: LaserRuling) -> None:
    """Confirm or reject the found dots, or take that back, for one camera or for all."""
    lock(session, t.Volume, volume.id)
    images = [
        entry.image
        for entry in path_of(session, volume.id)
        if ruling.camera in (None, camera_of(entry.image))
    ]
    if ruling.camera and not images:
        raise NotFoundError(f"The volume has no images of the size {ruling.camera}")
    if ruling.decision != LaserDecision.CONFIRM:
        examples = [image.id for image in images if image.dot_ruling == DotRuling.EXAMPLE]
        _erase_examples(session, t.Image.id.in_(examples))
        is_none = ruling.decision == LaserDecision.NONE
        _rule(session, [image.id for image in images], DotRuling.REJECTED if is_none else None)
    elif ruling.fingerprint in (None, fingerprint(images)) or not unconfirmed(images):
        _rule(session, [image.id for image in unconfirmed(images)], DotRuling.CONFIRMED)
    else:
        raise ConflictError("The dots have changed since you saw them. Look at them again")


def _rule(session: Session, image_ids: Iterable[int], ruling: DotRuling | None) -> None:
    session.execute(update(t.Image).where(among(t.Image.id, image_ids)).values(dot_ruling=ruling))

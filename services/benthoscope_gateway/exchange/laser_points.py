"""Laser points that were marked in another tool, as the dots that give a frame its scale."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.formats.marks import ImageFacts
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import update_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.path import optics_of


def pair_in(facts: ImageFacts) -> list[float] | None:
    """Return the image's two dots as x, y, x, y, if it has exactly two that lie on it.

    Of more dots, nothing says which two have the spacing that the user states.
    """
    points, (width, height) = facts.laser_dots or (), facts.size or (0, 0)
    dots = sorted(set(zip(points[::2], points[1::2], strict=True)))
    if len(dots) != 2 or not all(0 <= x <= width and 0 <= y <= height for x, y in dots):
        return None
    return [*dots[0], *dots[1]]


def store_pairs(session: Session, images: Mapping[int, ImageFacts]) -> None:
    """Give images, by their ids, the dots of a file. What a person has drawn here stays."""
    pairs = {
        key: pair for key, facts in images.items() if facts.laser_dots and (pair := pair_in(facts))
    }
    if pairs:
        drawn = select(t.Image.id, t.Image.drawn_dots).where(among(t.Image.id, pairs))
        open_ids = [key for key, dots in session.execute(drawn) if dots is None]
        update_rows(session, t.Image, {key: {"drawn_dots": pairs[key]} for key in open_ids})


def laser_notes(volume: t.Volume, images: Sequence[ImageFacts]) -> list[str]:
    pairs = [pair_in(facts) for facts in images if facts.laser_dots]
    notes = []
    if usable := sum(map(bool, pairs)):
        needs = "" if optics_of(volume).laser_spacing_m else ", once you state the lasers' spacing"
        notes.append(f"The laser points give {counted(usable, 'frame')} a scale{needs}")
    if others := len(pairs) - usable:
        notes.append(
            f"The laser points of {counted(others, 'frame')} give no scale, since they are not "
            "exactly two"
        )
    return notes

"""The frozen truth of a test set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.arrays import Bools, Floats
from benthoscope.ecology.parts import Outline, holds
from benthoscope.geometry.shapes import Geometry
from benthoscope_gateway.db import tables as t


class TrueAnimal(NamedTuple):
    geometry: Geometry
    label_ids: tuple[int, ...]  # as frozen, so they are to be read through today's tree

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "TrueAnimal":
        return cls(Geometry.from_json(stored["geometry"]), tuple(stored["label_ids"]))

    def to_json(self) -> dict[str, Any]:
        return {"geometry": self.geometry.to_json(), "label_ids": list(self.label_ids)}


@dataclass(frozen=True)
class ImageTruth:
    """All the animals in the searched part of an image."""

    image_id: int
    filename: str
    width: int
    height: int
    area: Outline
    is_whole: bool  # All of its seabed outside the zones was searched.
    block: int  # Images that may overlap share it, so they are resampled together.
    animals: list[TrueAnimal]
    # Doubtful animals, and those beside the searched part. Finding one is neither right nor wrong.
    ignored: list[Geometry]

    def covers(self, points: Floats) -> Bools:
        """Return which points, x and y first, lie in the searched part."""
        return holds(self.area, points)


def truth_of(session: Session, test_set: t.TestSet) -> list[ImageTruth]:
    """Return the test set's images, by name."""
    image, frozen = t.Image, t.TestImage
    rows = (
        select(image.id, image.filename, image.width, image.height, frozen.area, frozen.block)
        .add_columns(frozen.is_whole, frozen.animals, frozen.ignored)
        .join_from(frozen, image)
        .where(frozen.test_set_id == test_set.id)
        .order_by(image.filename)
    )
    return [
        ImageTruth(
            image_id=row.id,
            filename=row.filename,
            width=row.width,
            height=row.height,
            area=row.area,
            is_whole=row.is_whole,
            block=row.block,
            animals=[*map(TrueAnimal.from_json, row.animals)],
            ignored=[*map(Geometry.from_json, row.ignored)],
        )
        for row in session.execute(rows)
    ]

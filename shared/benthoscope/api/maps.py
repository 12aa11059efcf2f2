"""The map of volumes. It may have 100,000 images, so their values come as parallel lists."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from pydantic import Field

from benthoscope.api.fields import Record

MAX_MAP_IMAGES = 500_000


class MapLine(Record):
    """Images of one transect that were taken without a long pause, in the order of the path."""

    transect: str | None
    image_ids: list[int]
    latitudes: list[float] = Field(description="In degrees of WGS 84, as are the longitudes.")
    longitudes: list[float]


class MapVolume(Record):
    id: int
    name: str = Field(description="If two volumes share a name, it is followed by the id.")
    lines: list[MapLine] = Field(description="Each image that has a position is in one of them.")
    unplaced: int = Field(description="The number of images without a position.")
    no_lines: str | None = Field(description="Why its positions cannot be shown.")


class SurveyMap(Record):
    volumes: list[MapVolume]
    has_cover: bool = Field(description="Some of the volumes have a cover survey.")


class MapTaxon(Record):
    key: str = Field(description='A label\'s id, "all" for all animals, or "none" for no label.')
    name: str


class ImageState(StrEnum):
    """How far an image's figure for a taxon can be trusted."""

    KNOWN = "known"  # a full count, or the cover of points that are all labelled
    ESTIMATED = "estimated"  # cover, of which people have labelled only some points
    UNREVIEWED = "unreviewed"  # not for this taxon. A count is only what has been found so far.
    OVERLAPPED = "overlapped"  # it shows no seabed that other images do not count
    UNUSABLE = "unusable"


class ImageBasis(Record):
    """What the figures of some images rest on."""

    state: ImageState
    unsearched: list[str] = Field(
        default=[], description="The keys of the taxa for which they are unreviewed all the same."
    )


class TaxonValues(Record):
    """The values above zero."""

    indices: list[int] = Field(description="Into `image_ids`.")
    values: list[float] = Field(description="Counts, or shares of cover from 0 to 1.")


class ImageFigure(NamedTuple):
    image_id: int
    state: ImageState
    value: float | None  # None if it is not known, and nothing has been found
    per_m2: float | None


class VolumeFigures(Record):
    """An image that a taxon's values leave out has a zero only if it is known or estimated."""

    volume_id: int
    image_ids: list[int] = Field(description="Also those without a position.")
    bases: list[ImageBasis]
    basis_indices: list[int] = Field(description="For each image, into `bases`.")
    areas_m2: list[float | None] | None = Field(
        description="For each image, the area that it owns, if that gives a density."
    )
    values: dict[str, TaxonValues] = Field(description="By the taxon's key.")
    no_density: str | None = Field(default=None, description="Why densities are held back.")
    doubts: dict[str, str] = Field(
        default={},
        description="By key: why a label that it does not use may be there all the same.",
    )
    notes: list[str] = Field(default=[], description="What a reader of these figures must know.")

    def of(self, key: str) -> Iterator[ImageFigure]:
        """Yield each image's figures for the taxon with this key."""
        own = self.values.get(key)
        values = dict(zip(own.indices, own.values, strict=True)) if own else {}
        states = [ImageState.UNREVIEWED if key in b.unsearched else b.state for b in self.bases]
        for index, image_id in enumerate(self.image_ids):
            state = states[self.basis_indices[index]]
            if state in (ImageState.KNOWN, ImageState.ESTIMATED):
                value, area_m2 = values.get(index, 0), self.areas_m2 and self.areas_m2[index]
                yield ImageFigure(image_id, state, value, value / area_m2 if area_m2 else None)
            else:
                yield ImageFigure(image_id, state, values.get(index), None)


class MapFigures(Record):
    taxa: list[MapTaxon] = Field(description="The commonest first.")
    volumes: list[VolumeFigures]

"""A detector's folder: its manifest and its SavedModel, laid out as TensorFlow Serving expects."""

import io
import zipfile
import zlib
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Annotated, ClassVar, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from benthoscope.errors import InvalidInputError, TooLargeError, describe_invalid
from benthoscope.geometry.shapes import Shape
from benthoscope.models.detectors import Detector

MANIFEST = "model.json"
GRAPH = "1/saved_model.pb"
FILES = (GRAPH, MANIFEST)  # in the order of writing: a manifest marks a complete folder
MAX_BYTES = 512 << 20

M = TypeVar("M", bound=BaseModel)


class Origin(BaseModel):
    benthoscope_version: str
    tensorflow_version: str
    created_at: datetime
    pretrained_weights: str
    volume: str
    authors: list[str]
    images: int
    seed: int


class Provenance(Origin):
    accepted: dict[str, int]
    hard_negatives: int
    held_out: int = Field(description="Accepts that were used to calibrate, and not to train.")
    warm_started: bool = Field(description="Whether it went on from the round before.")
    steps: int
    gain: float | None = Field(
        default=None, description="In average precision on held-out images, over the round before."
    )


class FirstLook(BaseModel):
    """A search of a shrunk image. Only the places that it finds are then searched in full."""

    # A search of one place takes as long as that of so many pixels in a large tile.
    PIXELS_A_PLACE: ClassVar[int] = 130_000
    # Whoever searches below this share of the model's threshold wants what the look passes over.
    DEPTH: ClassVar[float] = 0.5

    zoom: float = Field(gt=0, lt=1, description="Relative to the first of the scales.")
    min_score: float = Field(ge=0, le=1)


class Manifest(BaseModel):
    format: Literal[1] = 1
    detector: Detector
    paper: bool = Field(default=False, description="Whether it is the published network.")
    boxes: bool = Field(default=False, description="Whether it learnt boxes, and so finds boxes.")
    labels: list[Annotated[str, Field(max_length=200)]] = Field(min_length=1)
    outlined: list[int] = Field(
        default=[], description="The indices of the labels that it learnt as outlines."
    )
    scales: list[Annotated[float, Field(gt=0, le=1)]] = Field(min_length=1, max_length=8)
    max_radius_px: float = Field(gt=0)
    height_m: float | None = Field(
        default=None, gt=0, description="The camera height that images were zoomed to, if any."
    )
    min_score: float = Field(ge=0, le=1)
    first_look: FirstLook | None = None
    provenance: Provenance

    @property
    def shapes(self) -> list[Shape]:
        """The shape in which each label is found."""
        return found_shapes(len(self.labels), self.boxes, self.outlined)


def found_shapes(class_count: int, boxes: bool, outlined: Collection[int]) -> list[Shape]:
    """Return the shape in which a detector finds each class: the one that it has learnt."""
    usual = Shape.RECTANGLE if boxes else Shape.CIRCLE
    return [Shape.POLYGON if index in outlined else usual for index in range(class_count)]


def parse_manifest(data: bytes) -> Manifest:
    return parsed(Manifest, MANIFEST, data)


def parsed(manifest: type[M], name: str, data: bytes) -> M:
    try:
        return manifest.model_validate_json(data)
    except ValidationError as error:
        raise InvalidInputError(
            f"{name} is not valid: {describe_invalid(error.errors())}"
        ) from error


def pack(files: dict[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, data in files.items():
            zipped.writestr(name, data)
    return archive.getvalue()


def unpack(archive: bytes, names: Sequence[str] = FILES) -> dict[str, bytes]:
    """Read the named files only, so that an archive cannot choose where anything is written."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
            if sum(zipped.getinfo(name).file_size for name in names) > MAX_BYTES:
                raise TooLargeError(f"A model may hold {MAX_BYTES >> 20} MB at most")
            return {name: zipped.read(name) for name in names}
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError) as error:
        raise InvalidInputError(f"A model is a zip archive of {' and '.join(names)}") from error

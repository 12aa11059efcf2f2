"""The entries of a COCO file, which are checked one at a time."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import Annotated, Any, TypeVar

from msgspec import Raw
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    WrapValidator,
    field_validator,
)

from benthoscope.api.catalogue import AgentKind
from benthoscope.errors import InvalidInputError, describe_invalid
from benthoscope.formats.documents import bytes_of_entry
from benthoscope.geometry.shapes import Shape

OUR_DESCRIPTION = "Exported by Benthoscope"
_AGENT_KINDS = set(AgentKind)


def _or_none(value: object, validate: Callable[[object], object]) -> object:
    try:
        return validate(value)
    except ValidationError:
        return None


_IF_VALID = WrapValidator(_or_none)


class _Entry(BaseModel):
    # Tools write ids as numbers or as text, some both ways in one file.
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class Info(_Entry):
    description: Annotated[str | None, _IF_VALID] = None
    contributor: Annotated[str | None, _IF_VALID] = None
    orientation: Annotated[str | None, _IF_VALID] = None  # our own addition


class _Extra(_Entry):
    name: str


class Image(_Entry):
    id: str
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None
    coco_url: str | None = None
    extra: Annotated[_Extra | None, _IF_VALID] = None  # Roboflow's, with the original name
    # Our own additions.
    reviewed: Annotated[bool | None, _IF_VALID] = None
    attributes: Annotated[dict[str, str] | None, _IF_VALID] = None
    exif_orientation: Annotated[int | None, Field(ge=1, le=8), _IF_VALID] = None


class Category(_Entry):
    id: str
    name: str
    supercategory: Annotated[str | None, _IF_VALID] = None


class Author(_Entry):
    name: str
    kind: AgentKind = AgentKind.IMPORTED

    @field_validator("kind", mode="before")
    @classmethod
    def _an_odd_kind_loses_no_name(cls, kind: object) -> str:
        word = unicodedata.normalize("NFKC", str(kind)).casefold().strip(". ")
        return word if word in _AGENT_KINDS else AgentKind.IMPORTED


class _Drawn(_Entry):
    shape: Shape
    numbers: list[FiniteFloat]


class Mask(_Entry):
    counts: list[int] | str
    size: tuple[int, int]  # height, width


class _Attributes(_Entry):
    """What CVAT adds. It says of every shape whether it is occluded."""

    occluded: Any = None
    track_id: Any = None
    rotation: FiniteFloat | None = None  # in degrees, clockwise about the box's centre


class Unreadable(Enum):
    """Stands for a value of the wrong type, of which the user is to be told."""

    VALUE = auto()


def _or_unreadable(value: object, validate: Callable[[object], object]) -> object:
    try:
        return validate(value)
    except ValidationError:
        return Unreadable.VALUE if value else None


_Segmentation = Annotated[
    list[list[FiniteFloat]] | list[FiniteFloat] | Mask | Unreadable | None,
    Field(union_mode="left_to_right"),
    WrapValidator(_or_unreadable),
]


class Annotation(_Entry):
    image_id: str
    category_id: str
    bbox: list[FiniteFloat] | None = None
    score: FiniteFloat | None = None
    iscrowd: bool | None = None
    segmentation: _Segmentation = None
    keypoints: Annotated[list[FiniteFloat] | None, _IF_VALID] = None
    attributes: Annotated[_Attributes | None, _IF_VALID] = None
    # Our own additions. Other tools may use these names for other things.
    region_id: Annotated[str | None, _IF_VALID] = None
    track_id: Annotated[str | None, _IF_VALID] = None
    animal_id: Annotated[str | None, _IF_VALID] = None
    via_track: Annotated[bool | None, _IF_VALID] = None
    authors: Annotated[list[Author] | None, _IF_VALID] = None
    drawn_as: Annotated[_Drawn | None, _IF_VALID] = None
    tags: Annotated[list[str] | None, _IF_VALID] = None
    note: Annotated[str | None, _IF_VALID] = None
    outline_source: Annotated[str | None, _IF_VALID] = None
    # Ultralytics' additions to a result: the image's name, and the corners of an oriented box.
    file_name: Annotated[str | None, _IF_VALID] = None
    poly: Annotated[list[FiniteFloat] | None, Field(min_length=8, max_length=8), _IF_VALID] = None


Entry = TypeVar("Entry", bound=_Entry)


def each_entry(kind: type[Entry], entries: Iterable[Raw], where: str) -> Iterator[Entry]:
    """Yield the entries of a list one by one, so that only one is ever held in its parsed form."""
    for index, entry in enumerate(entries):
        try:
            parsed = kind.model_validate_json(bytes_of_entry(entry))
        except ValidationError as error:
            reason = describe_invalid(error.errors())
            raise InvalidInputError(f"{where}.{index}: {reason}") from error
        yield parsed

"""What every format is read into, and written from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple, Self

from benthoscope.api.catalogue import AgentKind, Metadata
from benthoscope.geometry import shapes
from benthoscope.geometry.circles import Circle
from benthoscope.geometry.shapes import Box, Geometry, Shape
from benthoscope.labels.lineages import Lineage, TreeLabel, tree_of_paths

_MACHINES = (AgentKind.MODEL, AgentKind.PROGRAM)


@dataclass(frozen=True, slots=True)
class Mark:
    """One author's label on one place in a named image. Every shape also has its circle."""

    filename: str
    x: float
    y: float
    r: float
    score: float | None = None
    label: str = ""
    shape: Shape = Shape.CIRCLE
    outline: tuple[float, ...] = ()  # on a circle: what a detector saw inside it
    author: str = ""
    author_kind: AgentKind = AgentKind.IMPORTED
    made_at: datetime | None = None
    # Marks that share this are one annotation, with several labels or authors.
    group: str = ""
    triage_confidence: float | None = None

    @classmethod
    def drawn(cls, filename: str, shape: Shape, numbers: Sequence[float], **more: Any) -> Self:
        shape, numbers = shapes.checked(shape, numbers)
        outline = () if shape in (Shape.CIRCLE, Shape.POINT) else numbers
        return cls(
            filename, *shapes.circle_of(shape, numbers), shape=shape, outline=outline, **more
        )

    @classmethod
    def at(
        cls,
        filename: str,
        geometry: Geometry,
        circle: Circle | None = None,
        detected_outline: Sequence[float] = (),
        **more: Any,
    ) -> Self:
        """`circle` is the geometry's own, unless one has been stated for it."""
        circle = circle or geometry.circle
        outline = geometry.points if geometry.has_outline else tuple(detected_outline)
        x, y, r = circle.x, circle.y, circle.r
        return cls(filename, x, y, r, shape=geometry.shape, outline=outline, **more)

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.shape, self.numbers)

    @property
    def detected_outline(self) -> tuple[float, ...]:
        return self.outline if self.shape == Shape.CIRCLE else ()

    @property
    def numbers(self) -> tuple[float, ...]:
        if self.shape == Shape.CIRCLE:
            return self.x, self.y, self.r
        return self.outline or (self.x, self.y)

    @property
    def closed_numbers(self) -> list[float]:
        """As BIIGLE and iFDO have them: a polygon ends on its first vertex."""
        closing = self.numbers[:2] if self.shape == Shape.POLYGON else ()
        return [round(float(number), 2) for number in (*self.numbers, *closing)]

    @property
    def box(self) -> Box:
        """A point, or a line without breadth, gets the box of its circle."""
        left, top, right, bottom = box = shapes.box_of(self.shape, self.numbers)
        if left < right and top < bottom:
            return box
        return Box(self.x - self.r, self.y - self.r, self.x + self.r, self.y + self.r)

    @property
    def credit(self) -> str:
        """The author, for formats that cannot otherwise tell a machine from a person."""
        return credit_of(self.author, self.author_kind)

    def credited(self, credit: str) -> Self:
        author, kind = author_in(credit)
        return replace(self, author=author, author_kind=kind)


def credit_of(author: str, kind: AgentKind) -> str:
    return f"{author} ({kind})" if kind in _MACHINES else author


def author_in(credit: str) -> tuple[str, AgentKind]:
    for kind in _MACHINES:
        if credit.endswith(f" ({kind})"):
            return credit.removesuffix(f" ({kind})"), kind
    return credit, AgentKind.IMPORTED


class Tag(NamedTuple):
    """One author's label on a whole image."""

    label: str
    credit: str = ""


@dataclass
class ImageFacts:
    """What a file, or a volume, knows about an image."""

    size: tuple[int, int] | None = None  # width, height
    metadata: Metadata = field(default_factory=Metadata)
    url: str | None = None
    uuid: str | None = None
    sha256: str | None = None
    id: int | None = None
    is_turned: bool | None = None  # by an EXIF tag
    tags: tuple[Tag, ...] | None = None
    # Whether its annotations are all that it holds. None where that is not said.
    is_reviewed: bool | None = None

    def tag(self, label: str, credit: str = "") -> None:
        if Tag(label, credit) not in (self.tags or ()):
            self.tags = (*(self.tags or ()), Tag(label, credit))

    def take_over(self, other: "ImageFacts") -> None:
        """What the other one knows replaces what this one does."""
        metadata = self.metadata.model_copy(update=other.metadata.model_dump(exclude_none=True))
        vars(self).update({k: v for k, v in vars(other).items() if v is not None})
        self.metadata = metadata


class Sheet(NamedTuple):
    number: int  # from 1
    name: str
    facts: ImageFacts
    annotations: list[list[Mark]]


@dataclass
class Context:
    """Everything beside the marks."""

    name: str = ""
    images: Mapping[str, ImageFacts] = field(default_factory=dict)
    labels: dict[str, TreeLabel] = field(default_factory=dict)
    ifdo_header: dict[str, Any] = field(default_factory=dict)
    # What the user should hear, such as what was left out.
    notes: list[str] = field(default_factory=list)
    tags_seen: int = 0  # on the sheets

    def sheets(self, annotations: Iterable[list[Mark]]) -> Iterator[Sheet]:
        """Every image with its annotations, which must come in the order of the images.

        Only one image's are held at a time, so a volume of any size can be written.
        """
        groups = groupby(annotations, lambda marks: marks[0].filename)
        group, self.tags_seen = next(groups, None), 0
        for number, (name, facts) in enumerate(self.images.items(), start=1):
            self.tags_seen += len(facts.tags or ())
            own: list[list[Mark]] = []
            if group and group[0] == name:
                own, group = list(group[1]), next(groups, None)
            yield Sheet(number, name, facts, own)

    def mind_turned(self, images: Iterable[ImageFacts]) -> None:
        """For formats that do not say which way up their images are."""
        if count := sum(bool(facts.is_turned) for facts in images):
            self.notes.append(
                f"{count:,} images have an EXIF rotation. Places are those of the pixels as "
                "stored, but YOLO tools turn such images first. Remove the tag before they see them"
            )

    def left_out(self, count: int, what: str) -> None:
        if count:
            self.notes.append(f"Left out {count:,} {what}")


@dataclass
class MarkedImages(Context):
    images: dict[str, ImageFacts] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    # Coordinates are then shares of the image's width and height, and circles mean nothing yet.
    in_fractions: bool = False
    # Its labels' names are unique, so one of ours with such a name is that label, wherever it lies.
    by_name: bool = False
    # The format has a way to list an empty image, but many of its writers leave those out.
    may_omit_empty: bool = False
    # For what neither the file nor the volume says of an image.
    default_metadata: Metadata = field(default_factory=Metadata)

    def add(self, mark: Mark) -> None:
        self.marks.append(mark)
        self.image(mark.filename)

    def image(self, filename: str) -> ImageFacts:
        if filename not in self.images:
            self.images[filename] = ImageFacts()
        return self.images[filename]

    def label_by(
        self, lineages: Sequence[Lineage], tags: Sequence[tuple[str, Lineage, str]] = ()
    ) -> None:
        """One for each mark, and the image, lineage and credit of each tag.

        A name depends on the others', so they are given together.
        """
        self.labels, names = tree_of_paths({*lineages, *(tag[1] for tag in tags)})
        for filename, lineage, credit in tags:
            self.image(filename).tag(names[lineage], credit)
        pairs = zip(self.marks, lineages, strict=True)
        self.marks = [replace(mark, label=names[lineage]) for mark, lineage in pairs]

    def label_names(self) -> set[str]:
        """Those that are in use."""
        tags = (tag for facts in self.images.values() for tag in facts.tags or ())
        return {*(mark.label for mark in self.marks), *(tag.label for tag in tags)} - {""}

    def annotations(self) -> list[list[Mark]]:
        # A spreadsheet may round long ids until they are equal, so the place must agree too.
        grouped: dict[object, list[Mark]] = {}
        for index, m in enumerate(self.marks):
            key = (m.group, m.filename, m.x, m.y, m.r) if m.group else index
            grouped.setdefault(key, []).append(m)
        return list(grouped.values())

    def sheets(self, annotations: Iterable[list[Mark]]) -> Iterator[Sheet]:
        """A file may have them in any order."""
        order = {name: index for index, name in enumerate(self.images)}
        return super().sheets(sorted(annotations, key=lambda marks: order[marks[0].filename]))

    def by_image(self) -> dict[str, list[Mark]]:
        """One mark for each annotation."""
        grouped: dict[str, list[Mark]] = {name: [] for name in self.images}
        for mark, *_ in self.annotations():
            grouped.setdefault(mark.filename, []).append(mark)
        return grouped


def by_label(annotation: Iterable[Mark]) -> Iterator[list[Mark]]:
    """For formats that name all authors of a label in one entry."""
    marks = list(annotation)
    order = [mark.label for mark in marks]
    marks.sort(key=lambda mark: order.index(mark.label))
    return (list(same) for _, same in groupby(marks, lambda mark: mark.label))

"""One author's label on one animal. An annotation is a list of such marks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple, Self

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import OutlineSource, Size
from benthoscope.geometry.circles import Circle
from benthoscope.geometry.shapes import Box, Geometry, Shape

_MACHINES = (AgentKind.MODEL, AgentKind.PROGRAM)


class AnnotationTag(NamedTuple):
    """A tag such as "damaged", which describes an annotation and is no label of it."""

    name: str
    author: str = ""
    author_kind: AgentKind = AgentKind.IMPORTED


@dataclass(frozen=True, slots=True)
class Mark:
    """One author's label on one animal in a named image. `x`, `y` and `r` are its circle."""

    filename: str
    x: float
    y: float
    r: float
    score: float | None = None
    label: str = ""
    other_geometry: Geometry | None = None  # None if the circle itself is the geometry
    detected_outline: tuple[float, ...] = ()  # what a detector saw inside such a circle
    author: str = ""
    author_kind: AgentKind = AgentKind.IMPORTED
    made_at: datetime | None = None
    # Marks that share this are one annotation, with several labels or authors.
    group: str = ""
    triage_confidence: float | None = None
    # Marks that share this are one animal, seen on several images.
    track: str = ""
    # These are the annotation's, so all of its marks have the same.
    tags: tuple[AnnotationTag, ...] = ()
    note: str = ""
    outline_source: OutlineSource | None = None  # of a polygon, if that is known
    size: Size | None = None
    drawn_length_mm: float | None = None  # of the line that a person has drawn along its body
    # Its author has answered another sighting of the track, and has not looked at this one.
    via_track: bool = False
    # The id of the animal that it counts as. One animal may have several tracks.
    animal: str = ""

    @classmethod
    def at(
        cls,
        filename: str,
        geometry: Geometry,
        circle: Circle | None = None,
        detected_outline: Sequence[float] = (),
        **more: Any,
    ) -> Self:
        """Make a mark with this geometry, and its own circle unless the source states another."""
        circle = circle or geometry.circle
        other = None if geometry.shape == Shape.CIRCLE else geometry
        return cls(
            filename,
            circle.x,
            circle.y,
            circle.r,
            other_geometry=other,
            detected_outline=tuple(detected_outline),
            **more,
        )

    @classmethod
    def drawn(cls, filename: str, shape: Shape, points: Sequence[float], **more: Any) -> Self:
        """Make a mark from the numbers in a file, which are checked."""
        return cls.at(filename, Geometry.checked(shape, points), **more)

    @property
    def geometry(self) -> Geometry:
        return self.other_geometry or Geometry.of_circle(self)

    @property
    def shape(self) -> Shape:
        return self.other_geometry.shape if self.other_geometry else Shape.CIRCLE

    @property
    def box(self) -> Box:
        """The upright box around it. A point, or a line without breadth, gets its circle's."""
        if self.other_geometry:
            box = self.other_geometry.box
            if box.right > box.left and box.bottom > box.top:
                return box
        return Box(self.x - self.r, self.y - self.r, self.x + self.r, self.y + self.r)

    def moved(self, move: Callable[[Geometry], Geometry]) -> Self:
        """Return a copy whose circle, shape and outline have all been mirrored or turned."""
        x, y, r = move(Geometry.of_circle(self)).points
        outline = (
            self.detected_outline and move(Geometry(Shape.POLYGON, self.detected_outline)).points
        )
        other = self.other_geometry and move(self.other_geometry)
        return self.but(x=x, y=y, r=r, other_geometry=other, detected_outline=outline)

    @property
    def credit(self) -> str:
        """The author, for formats that cannot otherwise tell a machine from a person."""
        return credit_of(self.author, self.author_kind)

    @property
    def is_a_prediction(self) -> bool:
        """Whether a model made it, as its author or its score shows."""
        # Some tools give every drawn box a score of 0 or 1.
        is_scored = not self.author and 0 < (self.score or 0) < 1
        return is_scored or self.author_kind == AgentKind.MODEL

    def credited(self, credit: str) -> Self:
        """Return a copy whose author is the one that this credit names."""
        author, kind = author_in(credit)
        return self.but(author=author, author_kind=kind)

    def but(self, **changes: Any) -> Self:
        """Return a changed copy, as `replace` does in twice the time."""
        values = list(_VALUES_OF_A_MARK(self))
        for name, value in changes.items():
            values[_PLACES_IN_A_MARK[name]] = value
        return type(self)(*values)


_PLACES_IN_A_MARK = {each.name: index for index, each in enumerate(fields(Mark))}
_VALUES_OF_A_MARK = attrgetter(*_PLACES_IN_A_MARK)


def in_hundredths(numbers: Iterable[float]) -> list[float]:
    """Round to two decimals. Most numbers have no more, and seeing that is quicker than `round`."""
    return [n if (n * 100 + 0.5) // 1 / 100 == n else round(n, 2) for n in map(float, numbers)]


def closed_points(geometry: Geometry) -> list[float]:
    """Return the points as BIIGLE and iFDO have them, where a polygon ends on its first vertex."""
    closing = geometry.points[:2] if geometry.shape == Shape.POLYGON else ()
    return in_hundredths((*geometry.points, *closing))


def credit_of(author: str, kind: AgentKind) -> str:
    return f"{author} ({kind})" if kind in _MACHINES else author


def author_in(credit: str) -> tuple[str, AgentKind]:
    """Return the name and the kind of author that `credit_of` has put together."""
    for kind in _MACHINES:
        if credit.endswith(f" ({kind})"):
            return credit.removesuffix(f" ({kind})"), kind
    return credit, AgentKind.IMPORTED


def tags_as_labels(annotation: Sequence[Mark]) -> list[Mark]:
    """Return a further mark for each tag, for tools that keep tags as extra labels."""
    return [
        annotation[0].but(label=name, author=author, author_kind=kind, score=None, made_at=None)
        for name, author, kind in annotation[0].tags
    ]


def by_label(annotation: Iterable[Mark]) -> Iterable[list[Mark]]:
    """Group an annotation's marks, for formats that name all authors of a label together."""
    groups: dict[str, list[Mark]] = {}
    for mark in annotation:
        groups.setdefault(mark.label, []).append(mark)
    return groups.values()

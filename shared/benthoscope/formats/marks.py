"""The records that every format is read into, and written from."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from enum import StrEnum
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, Self

from benthoscope.api.catalogue import AgentKind, Metadata
from benthoscope.api.review import OutlineSource, Size
from benthoscope.errors import InvalidInputError
from benthoscope.formats.copies.resizing import Preprocessing
from benthoscope.formats.cover_table import CoverTable
from benthoscope.formats.documents import MAX_IMAGES, check_count
from benthoscope.formats.questions import Answers
from benthoscope.geometry.circles import Circle
from benthoscope.geometry.orientation import NOT_TURNED, to_upright, upright_size
from benthoscope.geometry.shapes import Box, Geometry, Shape
from benthoscope.labels.lineages import Lineage, TreeLabel, tree_of_paths
from benthoscope.metadata.attributes import Attributes, merged
from benthoscope.metadata.checks import Remarks, Stated, all_checked
from benthoscope.urls import shareable

_MACHINES = (AgentKind.MODEL, AgentKind.PROGRAM)
# The class of annotations without a label, in formats that need one.
UNLABELLED = "unlabelled"


class View(StrEnum):
    """Which way up a tool shows an image that has an EXIF orientation."""

    STORED = "stored"
    UPRIGHT = "upright"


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


class Tag(NamedTuple):
    """One author's label on a whole image."""

    label: str
    credit: str = ""


class VideoTime(NamedTuple):
    """Where in a video a frame is."""

    video: str  # empty if a file does not name it
    seconds: float
    rate: float | None = None  # of the frames that are numbered, in frames a second


class LabelledStretch(NamedTuple):
    """A label on every frame of a video between two times."""

    video: str
    start_s: float
    end_s: float
    tag: Tag


@dataclass
class ImageFacts:
    """What a file, or a volume, knows about an image."""

    size: tuple[int, int] | None = None  # width, height
    metadata: Metadata = field(default_factory=Metadata)
    url: str | None = None
    uuid: str | None = None
    sha256: str | None = None
    id: int | None = None
    orientation: int | None = None  # its EXIF tag, or `geometry.orientation.UNREAD`
    tags: tuple[Tag, ...] | None = None
    # Whether its annotations are all that it holds. None where that is not said.
    is_reviewed: bool | None = None
    attributes: Attributes | None = None
    # What another server states of an image that has just been downloaded. It is not yet checked.
    stated: Stated | None = None
    moment: VideoTime | None = None  # if it is a frame of a video
    laser_dots: tuple[float, ...] | None = None  # as x, y, x, y, where somebody has marked them
    cpce_text: str | None = None  # the CPCe file that its sample points came from

    @property
    def is_turned(self) -> bool:
        return self.orientation not in (None, NOT_TURNED)

    def known_orientation(self, filename: str) -> int:
        """Return the orientation of an image that `is_turned`."""
        if not self.orientation:
            raise InvalidInputError(
                f"The EXIF orientation of {filename} is needed, and its file cannot be read. "
                "Connect its drive, or relink the volume"
            )
        return self.orientation

    def tag(self, label: str, credit: str = "") -> None:
        if Tag(label, credit) not in (self.tags or ()):
            self.tags = (*(self.tags or ()), Tag(label, credit))

    def take_over(self, other: "ImageFacts") -> None:
        """Replace these facts with whatever the other record knows."""
        metadata = self.metadata.model_copy(update=other.metadata.model_dump(exclude_none=True))
        attributes = merged(self.attributes, other.attributes or {}) or None
        vars(self).update({k: v for k, v in vars(other).items() if v is not None})
        self.metadata, self.attributes = metadata, attributes


class CpcePaths(NamedTuple):
    """Where things are on the computer that runs CPCe. Empty keeps what an imported file had."""

    image_folder: str = ""
    code_file: str = ""


class AnnotatedImage(NamedTuple):
    number: int  # from 1
    name: str
    facts: ImageFacts
    annotations: list[list[Mark]]


@dataclass
class Context:
    """All that a writer is given beside the annotations."""

    name: str = ""
    images: Mapping[str, ImageFacts] = field(default_factory=dict)
    labels: dict[str, TreeLabel] = field(default_factory=dict)
    ifdo_header: dict[str, Any] = field(default_factory=dict)
    # What the user should hear, such as what was left out.
    notes: list[str] = field(default_factory=list)
    image_labels_seen: int = 0  # on the images that `each_image` has yielded
    # Which way up the places are. None if the format does not say: `names.placed` then finds out.
    view: View | None = View.STORED
    # The labels in the order of their class numbers, for the formats that number them.
    classes: list[str] = field(default_factory=list)
    # For the questions that arise only once the images are known, or when a file is written.
    answers: Answers = field(default_factory=Answers, compare=False)
    # Whether annotations that are still to be streamed have tracks.
    expects_tracks: bool = False
    # Whether the marks say which animal they count as, so that one without is not counted.
    names_animals: bool = False
    cover: CoverTable | None = None  # for the formats whose content it is
    cpce_paths: CpcePaths = field(default_factory=CpcePaths)
    _class_numbers: dict[str, int] = field(default_factory=dict, init=False, compare=False)

    @property
    def has_tracks(self) -> bool:
        return self.expects_tracks

    def each_image(self, annotations: Iterable[list[Mark]]) -> Iterator[AnnotatedImage]:
        """Yield every image with its annotations, which must come in the order of the images.

        Only one image's are held at a time, so a volume of any size can be written. A URL that
        is signed is left out.
        """
        groups = groupby(annotations, lambda marks: marks[0].filename)
        next_name, next_annotations = next(groups, (None, ()))
        self.image_labels_seen = 0
        for number, (name, facts) in enumerate(self.images.items(), start=1):
            self.image_labels_seen += len(facts.tags or ())
            own: list[list[Mark]] = []
            if name == next_name:
                own = list(next_annotations)
                next_name, next_annotations = next(groups, (None, ()))
            if facts.url and not shareable(facts.url):
                facts = replace(facts, url=None)
            yield AnnotatedImage(number, name, facts, own)

    def each_upright_image(self, annotations: Iterable[list[Mark]]) -> Iterator[AnnotatedImage]:
        """Like `each_image`, with sizes and places as tools see them that turn images upright."""
        for image in self.each_image(annotations):
            facts = image.facts
            # An orientation that cannot be read matters only where there is something to turn.
            if facts.is_turned and facts.size and (image.annotations or facts.orientation):
                size, orientation = facts.size, facts.known_orientation(image.name)
                turn = partial(to_upright, stored_size=size, orientation=orientation)
                turned = [[mark.moved(turn) for mark in marks] for marks in image.annotations]
                facts = replace(facts, size=upright_size(size, orientation))
                yield image._replace(facts=facts, annotations=turned)
            else:
                yield image

    def class_number(self, label: str) -> int:
        """Return a label's place in `classes`, from 0. One that is missing is added at the end."""
        label = label or UNLABELLED
        if label not in self._class_numbers:
            if label not in self.classes:
                self.classes.append(label)
            self._class_numbers[label] = self.classes.index(label)
        return self._class_numbers[label]

    def left_out(self, count: int, what: str) -> None:
        """Tell the user that so many things were left out, unless there were none."""
        if count:
            self.notes.append(f"Left out {count:,} {what}")


@dataclass
class MarkedImages(Context):
    """All that a file holds: its images, its marks and its labels."""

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
    # What images were called before the tool renamed them, by their names in the file.
    original_names: dict[str, str] = field(default_factory=dict)
    preprocessing: Preprocessing | None = None
    # Its polygons are shares of the upright image, multiplied by the size that it states.
    polygons_follow_stated_size: bool = False
    # Its sizes are in units of its own, so only their proportions must fit the images.
    states_proportions: bool = False
    # A name that is a number is then an id in a COCO dataset, or a file's name without its zeros.
    has_image_ids: bool = False
    # For images that the file does not name. Given the known names, it maps ours to those.
    find_images: Callable[[Collection[str]], dict[str, str]] | None = None
    # Its images are moments of videos, and each was chosen to show something. None can be spared.
    needs_its_frames: bool = False
    labelled_stretches: list[LabelledStretch] = field(default_factory=list)
    # Points that estimate cover, which are never among `marks`. One without a label is unanswered.
    sample_points: list[Mark] = field(default_factory=list)
    sampled_in: str = ""  # the tool that those are from

    @property
    def has_tracks(self) -> bool:
        return any(mark.track for mark in self.marks)

    def add(self, mark: Mark) -> None:
        self.marks.append(mark)
        check_count(len(self.marks))
        self.image(mark.filename)

    def add_sample_point(self, mark: Mark) -> None:
        self.sample_points.append(mark)
        check_count(len(self.sample_points), what="sample points")
        self.image(mark.filename)

    def image(self, filename: str) -> ImageFacts:
        if filename not in self.images:
            check_count(len(self.images) + 1, MAX_IMAGES, "images")
            self.images[filename] = ImageFacts()
        return self.images[filename]

    def set_metadata(self, stated: Mapping[str, Stated], remarks: Remarks | None = None) -> None:
        """Give images the values that pass the checks, and say in the notes which did not."""
        remarks = remarks or Remarks()
        for filename, metadata in all_checked(stated, remarks).items():
            self.image(filename).metadata = metadata
        self.notes += remarks.notes()

    def label_by(
        self,
        lineages: Sequence[Lineage],
        tags: Sequence[tuple[str, Lineage, str]] = (),
        of_sample_points: Sequence[Lineage] = (),
    ) -> None:
        """Label the marks and the sample points, each by its lineage, and add whole-image labels.

        Each of `tags` is an image's name, a lineage and a credit. All are given together, because
        a label's name depends on which other labels have the same last part.
        """
        of_tags = (lineage for _, lineage, _ in tags)
        self.labels, names = tree_of_paths({*lineages, *of_sample_points, *of_tags})
        for filename, lineage, credit in tags:
            self.image(filename).tag(names[lineage], credit)
        pairs = zip(self.marks, lineages, strict=True)
        self.marks = [mark.but(label=names[lineage]) for mark, lineage in pairs]
        pairs = zip(self.sample_points, of_sample_points, strict=True)
        self.sample_points = [mark.but(label=names[lineage]) for mark, lineage in pairs]

    def label_names(self) -> set[str]:
        """Return the names of the labels that the marks and the images have."""
        tags = (tag for facts in self.images.values() for tag in facts.tags or ())
        return {*(mark.label for mark in self.marks), *(tag.label for tag in tags)} - {""}

    def annotations(self) -> list[list[Mark]]:
        """Return the marks, grouped into annotations."""
        # A spreadsheet may round long ids until they are equal, so the place must agree too.
        grouped: dict[object, list[Mark]] = {}
        for index, mark in enumerate(self.marks):
            key = (mark.group, mark.filename, mark.x, mark.y, mark.r) if mark.group else index
            grouped.setdefault(key, []).append(mark)
        return list(grouped.values())

    def each_image(self, annotations: Iterable[list[Mark]]) -> Iterator[AnnotatedImage]:
        """Sort the annotations first, since a file may have them in any order."""
        order = {name: index for index, name in enumerate(self.images)}
        return super().each_image(sorted(annotations, key=lambda marks: order[marks[0].filename]))

    def by_image(self) -> dict[str, list[Mark]]:
        """Return one mark for each annotation, by the name of its image."""
        grouped: dict[str, list[Mark]] = {name: [] for name in self.images}
        for mark, *_ in self.annotations():
            grouped.setdefault(mark.filename, []).append(mark)
        return grouped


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

"""What a writer knows beside the annotations, and how it goes through the images."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from benthoscope.formats.cover_table import CoverTable
from benthoscope.formats.marks.image_facts import ImageFacts
from benthoscope.formats.marks.mark import Mark
from benthoscope.formats.questions import Answers
from benthoscope.geometry.orientation import to_upright, upright_size
from benthoscope.labels.lineages import TreeLabel
from benthoscope.urls import shareable

# The class of annotations without a label, in formats that need one.
UNLABELLED = "unlabelled"


class View(StrEnum):
    """Which way up a tool shows an image that has an EXIF orientation."""

    STORED = "stored"
    UPRIGHT = "upright"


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

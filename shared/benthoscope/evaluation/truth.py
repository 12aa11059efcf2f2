"""What is truly on a test set's images, as arrays, and what it says of each label."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Bools, Floats
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import Taxonomy

# In place of a label: nobody has named the animal, or the tree lacks the name.
UNNAMED = 0
BOXED = (Shape.RECTANGLE, Shape.POLYGON, Shape.ELLIPSE)


class Subject(NamedTuple):
    """A true animal, or a whole image with the labels of all its animals."""

    geometry: Geometry
    labels: frozenset[int]
    # Otherwise it is doubtful, or beside the searched part. A find on it is then not judged.
    is_counted: bool = True


class Scene(NamedTuple):
    """One image."""

    subjects: Sequence[Subject]
    block: int
    covers: Callable[[Floats], Bools]  # says which points lie in its searched part


class Truth:
    """The arrays have an entry for each subject, in the order of the scenes.

    A label stands for itself and for all below it. `heirs` has the folded names of deleted labels,
    each with the name that its animals were given, or "" if they were left without one.
    """

    def __init__(
        self,
        scenes: Sequence[Scene],
        taxonomy: Taxonomy,
        level: str | None,
        heirs: Mapping[str, str] | None = None,
    ) -> None:
        self.scenes, self.taxonomy, self.level = scenes, taxonomy, level
        self._heirs = heirs or {}
        self.subjects = [subject for scene in scenes for subject in scene.subjects]
        self.images = np.repeat(np.arange(len(scenes)), [len(s.subjects) for s in scenes])
        blocks, self.block_of_image = np.unique([s.block for s in scenes], return_inverse=True)
        self.block_count = len(blocks)
        self.is_counted = np.array([subject.is_counted for subject in self.subjects], bool)
        self.circles = circles_of([(s.geometry, s.geometry.circle) for s in self.subjects])
        kinds: dict[frozenset[int], int] = {}
        self._kinds = np.array([kinds.setdefault(s.labels, len(kinds)) for s in self.subjects], int)
        self._labels_of_kinds = [{*map(self.at_level, labels)} for labels in kinds]
        counted = (self._labels_of_kinds[kind] for kind in np.unique(self._kinds[self.is_counted]))
        self.labels = sorted(set[int]().union(*counted) - {UNNAMED}, key=taxonomy.name)

    def at_level(self, label: int | None) -> int:
        return (label and self.taxonomy.at_level(label, self.level)) or UNNAMED

    def label_called(self, name: str) -> int:
        """Return what a model's name stands for. A deleted label goes where its animals went."""
        label = self.at_level(self.taxonomy.find(name))
        # The name may have come back since, and then counts only if the truth has a use for it.
        if not self.was_deleted(name) or self.has_animals_for(label):
            return label
        return self.at_level(self.taxonomy.find(self._heirs[folded(name)]))

    def was_deleted(self, name: str) -> bool:
        return folded(name) in self._heirs

    def has_animals_for(self, label: int) -> bool:
        """Return whether a find of this label counts for any of the truth's labels."""
        return any(self.falls_under(label, each) for each in self.labels)

    def finer_than(self, label: int) -> list[int]:
        return [each for each in self.labels if each != label and self.falls_under(each, label)]

    def labels_of(self, subject: int) -> set[int]:
        return self._labels_of_kinds[int(self._kinds[subject])] - {UNNAMED}

    def falls_under(self, label: int, other: int) -> bool:
        return label != UNNAMED and self.taxonomy.covers(other, label)

    def are(self, label: int, alone: bool = False) -> Bools:
        """Return which subjects count for this label. `alone` leaves out those of finer ones."""
        below = self._whose_label(
            lambda own: own == label if alone else self.falls_under(own, label)
        )
        return np.where(self.is_counted, below, False)

    def may_be(self, label: int) -> Bools:
        """Return which subjects the truth cannot deny this label, such as those of its family."""
        related = self._whose_label(lambda own: not own or self.taxonomy.are_related(own, label))
        return np.where(self.is_counted, related, True)

    def are_judged_by_name(self) -> Bools:
        """Return which subjects can be named wrongly."""
        is_open = np.array([own == {UNNAMED} for own in self._labels_of_kinds], bool)
        judged: Bools = ~is_open[self._kinds] & self.is_counted
        return judged

    @property
    def has_boxes(self) -> bool:
        return all(s.geometry.shape in BOXED for s in self.subjects if s.is_counted)

    def _whose_label(self, fits: Callable[[int], bool]) -> Bools:
        chosen = np.array([any(map(fits, own)) for own in self._labels_of_kinds], bool)
        return np.asarray(chosen[self._kinds])


def circles_of(shapes: Sequence[tuple[Geometry, Disc]]) -> Floats:
    """Return the shapes' circles as (n, 3). A point has no size, so its radius is NaN."""
    circles = np.array([circle for _, circle in shapes], float).reshape(-1, 3)
    circles[np.array([geometry.shape == Shape.POINT for geometry, _ in shapes], bool), 2] = np.nan
    return circles

"""Reads a test set through today's label tree, for judging its entries."""

from sqlalchemy.orm import Session

from benthoscope.api.leaderboard import EntryKind
from benthoscope.evaluation.judging import Find, Judge
from benthoscope.evaluation.truth import UNNAMED, Scene, Subject, Truth
from benthoscope.geometry.shapes import Geometry
from benthoscope.labels.lineages import folded
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.labels.main_labels import MainLabelChooser
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.leaderboard.entries import finds_of
from benthoscope_gateway.leaderboard.truth import ImageTruth, TrueAnimal, truth_of

_UNNAMED = frozenset([UNNAMED])


def whole_image(image: ImageTruth) -> Geometry:
    return Geometry.of_box(0, 0, image.width, image.height)


def images_for(kind: str, images: list[ImageTruth]) -> list[ImageTruth]:
    """Return those on which an entry of this kind is judged. A part cannot prove an absence."""
    return [image for image in images if image.is_whole or kind != EntryKind.IMAGE_CLASSIFIER]


class Judges:
    """Makes the judge of each entry. An animal with several labels has its main one."""

    def __init__(self, session: Session, test_set: t.TestSet, level: str | None) -> None:
        self._session = session
        self.taxonomy = taxonomy_of(session, test_set.volume.project_id)
        self.level = self.taxonomy.level(level) if level else None
        self.images = truth_of(session, test_set)
        given = [[self._labels_of(animal) for animal in image.animals] for image in self.images]
        labelled = [labels for own in given for labels in own if labels]
        chooser = MainLabelChooser(self.taxonomy, labelled)
        main = {labels: frozenset([chooser.of(labels)]) for labels in {*labelled}}
        self._labels = {
            image.image_id: tuple(main.get(labels, _UNNAMED) for labels in own)
            for image, own in zip(self.images, given, strict=True)
        }
        self._heirs = {name: heir or "" for name, heir in test_set.heirs.items()}
        self._removed = {name for name, heir in test_set.heirs.items() if heir is None}
        self.of_animals = self._truth([*map(self._with_animals, self.images)])
        # It changes with all that can change a frozen set's figures.
        nodes = [(*node[:5], *node.group_ids, *node[6:]) for node in self.taxonomy.nodes.values()]
        self.fingerprint = hash(
            (self.level, *nodes, *self._labels.items(), *test_set.heirs.items())
        )

    def judge_of(self, entry: t.Entry) -> Judge:
        images, truth = images_for(entry.kind, self.images), self.of_animals
        if entry.kind == EntryKind.IMAGE_CLASSIFIER:
            truth = self._truth([*map(self._as_a_whole, images)])
        finds = finds_of(self._session, entry)
        if self._removed:
            finds = {key: [*filter(self._stays, own)] for key, own in finds.items()}
        return Judge(
            truth,
            [finds.get(image.image_id) for image in images],
            entry.threshold,
            only_names=entry.kind != EntryKind.DETECTOR,
        )

    def _truth(self, scenes: list[Scene]) -> Truth:
        return Truth(scenes, self.taxonomy, self.level, self._heirs)

    def _stays(self, find: Find) -> bool:
        """Finds of a deleted trace, or the like, leave the test set with its true ones."""
        truth = self.of_animals
        return any(
            folded(name) not in self._removed or truth.label_called(name) for name in find.scores
        )

    def _labels_of(self, animal: TrueAnimal) -> frozenset[int]:
        known = (label for label in animal.label_ids if label in self.taxonomy.nodes)
        return frozenset(map(self.taxonomy.valid, self.taxonomy.without_tags(known)))

    def _with_animals(self, image: ImageTruth) -> Scene:
        animals = zip(image.animals, self._labels[image.image_id], strict=True)
        counted = [Subject(animal.geometry, labels) for animal, labels in animals]
        ignored = [Subject(geometry, _UNNAMED, is_counted=False) for geometry in image.ignored]
        return Scene(counted + ignored, image.block, image.covers)

    def _as_a_whole(self, image: ImageTruth) -> Scene:
        labels = (_UNNAMED if image.ignored else frozenset()).union(*self._labels[image.image_id])
        return Scene([Subject(whole_image(image), labels)], image.block, image.covers)

"""What pulling and pushing need of another system."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from benthoscope.api.catalogue import AgentKind
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope.formats.names import relative_name
from benthoscope.labels.lineages import TreeLabel, folded, tree_of
from benthoscope.metadata.checks import Stated
from benthoscope_gateway.remote.web import Web


@dataclass(frozen=True)
class RemoteImage:
    id: int
    name: str
    url: str | None = None
    stated: Stated = field(default_factory=Stated)


@dataclass(frozen=True)
class Place:
    """Where one of our annotations lies on an image of the other server."""

    mark: Mark
    image_id: int
    image: ImageFacts


@dataclass(frozen=True)
class Outgoing:
    place: Place
    label_id: int

    @property
    def is_a_models(self) -> bool:
        return self.place.mark.author_kind == AgentKind.MODEL

    @property
    def confidence(self) -> float:
        """The other server credits the token's owner, so only this tells what is a model's."""
        score = self.place.mark.score
        return min(max(round(score, 2), 0), 0.99) if self.is_a_models and score else 1


@dataclass(frozen=True)
class Listing:
    marked: MarkedImages  # grouped by the annotations' ids
    label_ids: dict[str, list[int]]  # of every annotation, also one that could not be read
    is_complete: bool = True  # or else the server may have hidden some
    # Kept apart, since one that an earlier release took for an animal must look deleted.
    label_ids_of_sample_points: dict[str, list[int]] = field(default_factory=dict)


class RemoteSurvey(Protocol):
    web: Web
    batch_size: int
    turns_images: bool  # by their EXIF orientation

    @property
    def target(self) -> str:
        """Return a name that tells this store of annotations from any other."""
        ...

    def title(self) -> str: ...

    def images(self) -> list[RemoteImage]: ...

    def download(self, image: RemoteImage, path: Path) -> ImageFacts: ...

    def labels(self) -> dict[int, TreeLabel]:
        """Return the labels that can be given there."""
        ...

    def annotations(self, images: Sequence[RemoteImage], with_ours: bool) -> Listing:
        """Read the images' annotations. `with_ours` adds our own suggestions."""
        ...

    def create(self, batch: Sequence[Outgoing]) -> list[str]:
        """Create annotations, and return the new annotations' ids, in order."""
        ...

    def attach(self, annotation: str, outgoing: Outgoing) -> None: ...

    def move(self, annotation: str, place: Place) -> None:
        """Give an annotation another shape. Repeating this does no harm."""
        ...


@runtime_checkable
class RemotePointCount(Protocol):
    """A system that also has sample points. `RemoteSurvey.attach` labels those too."""

    def create_sample_point(self, place: Place, label_id: int | None) -> str: ...


def unique_names(names: Mapping[int, str]) -> dict[int, str]:
    """Return safe names, by image id. The first image of a name keeps it."""
    unique, taken = {}, set()
    for key in sorted(names):
        name = relative_name(names[key])[-800:].lstrip("/")
        unique[key] = f"{key}/{name}" if folded(name) in taken else name
        taken.add(folded(name))
    return unique


def origin_of(survey: RemoteSurvey, image: RemoteImage) -> str:
    return f"{survey.web.site} {image.id}"


def labelled(
    images: Iterable[RemoteImage], labels: Mapping[int, TreeLabel]
) -> tuple[MarkedImages, dict[int, str]]:
    """Return a listing that is ready for its marks, with the name of each label."""
    tree, names = tree_of(labels.values())
    marked = MarkedImages(images={image.name: ImageFacts() for image in images}, labels=tree)
    return marked, {key: names[label.lineage] for key, label in labels.items()}

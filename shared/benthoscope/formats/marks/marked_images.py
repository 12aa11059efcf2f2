"""What a reader makes of a file."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from benthoscope.api.catalogue import Metadata
from benthoscope.formats.copies.resizing import Preprocessing
from benthoscope.formats.documents import MAX_IMAGES, check_count
from benthoscope.formats.marks.context import AnnotatedImage, Context
from benthoscope.formats.marks.image_facts import ImageFacts, LabelledStretch
from benthoscope.formats.marks.mark import Mark
from benthoscope.labels.lineages import Lineage, tree_of_paths
from benthoscope.metadata.checks import Remarks, Stated, all_checked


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

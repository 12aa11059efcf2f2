"""Reads annotation files and matches them to a folder of images, without any service."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from benthoscope.errors import InvalidInputError, UnreadableImageError, naming
from benthoscope.formats.copies.subfolders import match_in_folder
from benthoscope.formats.files import read_marks
from benthoscope.formats.marks import ImageFacts, MarkedImages
from benthoscope.formats.names import (
    drop_strays,
    placed,
    unlike_names,
    without_images,
)
from benthoscope.formats.questions import Reading
from benthoscope.formats.sample_points import settle_strays
from benthoscope.images.decoding import opened, stored_size
from benthoscope.images.exif import orientation_of, read_metadata
from benthoscope.images.folders import image_names, readable_file
from benthoscope.labels.levels import known_labels, roll_up
from benthoscope.labels.lineages import TreeLabel, folded
from benthoscope.labels.taxonomy import OBJECT, Taxonomy
from benthoscope_cli.progress import say


def read_in_pixels(
    path: Path,
    folder: Path | None,
    reading: Reading | None = None,
    dataset: Path | None = None,
    with_sample_points: bool = False,
    any_size: bool = False,
) -> MarkedImages:
    """Read a file with its coordinates in pixels.

    With a folder, the images take their names in that folder, and the sizes and metadata from their
    headers. Shapes that are far larger than their images are then left out, unless `any_size`.
    """
    marked = read_marks(path, reading, dataset, with_sample_points)
    if folder is None:
        if marked.in_fractions and (marked.marks or marked.sample_points):
            raise InvalidInputError(f"{path} has places in shares of the image. Give --images")
        with naming(path):
            return without_images(marked)
    with naming(path):
        return _on_images(marked, folder, any_size)


def read_sample_points(path: Path, folder: Path, reading: Reading | None = None) -> MarkedImages:
    """Read a point count, whose points then have the names and pixels of the folder's images."""
    marked = read_marks(path, reading, with_sample_points=True)
    with naming(path):
        if not marked.sample_points:
            raise InvalidInputError(
                "it holds no sample points. Give CoralNet's table (Name, Row, Column, Label), "
                "CPCe's files or a SQUIDLE+ export"
            )
        return _on_images(marked, folder)


def _on_images(marked: MarkedImages, folder: Path, any_size: bool = False) -> MarkedImages:
    names = list(image_names(folder))

    @cache
    def facts_of(name: str) -> ImageFacts | None:
        with suppress(UnreadableImageError), opened(readable_file(folder, name)) as header:
            return ImageFacts(
                stored_size(header), read_metadata(header), orientation=orientation_of(header)
            )
        return None

    filenames = match_in_folder(marked, names, facts_of).filenames
    known = {name: facts for name in filenames.values() if (facts := facts_of(name))}
    if marked.images and not known:
        unlike = unlike_names(marked, names, "folder")
        raise InvalidInputError(f"it names none of the readable images in {folder}. {unlike}")
    readable = {name: filename for name, filename in filenames.items() if filename in known}
    marked, _ = placed(marked, known, readable)
    drop_strays(marked, known, strict=True, any_size=any_size)
    settle_strays(marked, known, may_ask=True)
    for name, facts in marked.images.items():
        known[name].take_over(facts)
    marked.images = {name: known[name] for name in marked.images}
    return marked


def say_notes(marked: MarkedImages, path: Path) -> None:
    for note in marked.notes:
        say(f"{path}: {note}")


def read_tree(path: Path) -> dict[str, TreeLabel]:
    marked = read_marks(path)
    if not marked.labels:
        raise InvalidInputError(f"{path} holds no label tree")
    say_notes(marked, path)
    return marked.labels


def at_level(marked: MarkedImages, labels: Path | None, level: str | None) -> None:
    """Convert the labels to `level`, by the tree in `labels` or else by the file's own tree."""
    if labels:
        marked.labels = read_tree(labels)
        marked.classes = list(marked.labels)
    elif level:
        loose = marked.label_names() - marked.labels.keys()
        marked.labels |= {name: TreeLabel((name,)) for name in sorted(loose)}
    if labels or level:
        roll_up(marked, Taxonomy.of_tree(marked.labels), level)
    if level and folded(level) == OBJECT:
        marked.classes = [OBJECT]
    else:
        # Sorted, so that two files with the same labels get the same numbers.
        further = marked.label_names() - set(marked.classes)
        marked.classes = [*marked.classes, *sorted(further, key=folded)]


def read_samples(annotations: Path, labels: Path | None, reading: Reading) -> MarkedImages:
    """Read annotations, and check them against the tree in `labels` before any service starts."""
    marked = read_marks(annotations, reading)
    if labels:
        known_labels(marked, Taxonomy.of_tree(read_tree(labels)))
    return marked

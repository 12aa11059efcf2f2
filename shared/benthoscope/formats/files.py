"""Reads a file in whichever format its content has, and writes any format."""

import io
import re
import zipfile
from collections.abc import Iterable, Set
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from benthoscope.api.exchange import Content, Format
from benthoscope.errors import InvalidInputError, TooLargeError, naming
from benthoscope.formats.annotations.coco import datasets, results
from benthoscope.formats.annotations.yolo import classes as yolo_classes
from benthoscope.formats.annotations.yolo.paths import UNREVIEWED
from benthoscope.formats.copies.resizing import README
from benthoscope.formats.declaration import Annotations
from benthoscope.formats.descriptions import Losses
from benthoscope.formats.documents import MAX_BYTES
from benthoscope.formats.marks import Context, MarkedImages
from benthoscope.formats.names import is_url
from benthoscope.formats.questions import Reading
from benthoscope.formats.recognition import FOLDER_SUFFIXES, Recogniser
from benthoscope.formats.registry import WRITERS
from benthoscope.formats.sample_points import leave_out_sample_points
from benthoscope.labels.lineages import require_parents

_PART_OF_A_DATASET = re.compile(r"labels|train|val|valid|validation|test|obj_.+_data", re.I)
_EXPLAINING_FILES = ("data.yaml", "dataset.yaml", "classes.txt", "obj.names", UNREVIEWED, README)


def read_marks(
    path: Path,
    reading: Reading | None = None,
    dataset: Path | None = None,
    with_sample_points: bool = False,
) -> MarkedImages:
    with naming(path):
        marked = parse(bytes_of(path, dataset), reading, with_sample_points)
        require_parents(marked.labels)
    marked.name = marked.name or path.stem
    return marked


def bytes_of(path: Path, dataset: Path | None = None) -> bytes:
    """Return a file's bytes, or a zip of the dataset whose folder or data.yaml it is.

    A COCO result list is zipped with `dataset`, the file that says what its numbers mean.
    """
    files = _with_dataset(path, dataset) if dataset else _files_of(path)
    if sum(file.stat().st_size for file in files.values()) > MAX_BYTES:
        raise TooLargeError(f"{path} is over the limit of {MAX_BYTES >> 20} MB")
    if list(files.values()) == [path] and not _is_yolo_dataset(path):
        return path.read_bytes()
    archive = io.BytesIO()
    zip_files(((name, file.read_bytes()) for name, file in files.items()), archive)
    return archive.getvalue()


def is_result_list(path: Path) -> bool:
    return path.is_file() and results.starts_a_list(_start_of(path))


def explains_results(path: Path) -> bool:
    """Return whether the file can be the `dataset` of a COCO result list."""
    return path.is_file() and (
        _is_yolo_dataset(path)
        or yolo_classes.is_plain_list(PurePosixPath(path.name))
        or (path.stat().st_size <= MAX_BYTES and datasets.looks_like_dataset(path.read_bytes()))
    )


def _with_dataset(path: Path, dataset: Path) -> dict[str, Path]:
    if not is_result_list(path):
        raise InvalidInputError("only a COCO result list takes a dataset, and this file is none")
    if not explains_results(dataset):
        raise InvalidInputError(f"{dataset} is not a COCO file, a data.yaml or a classes.txt")
    is_yolo = dataset.suffix.lower() in yolo_classes.SUFFIXES
    return {"results.json": path, dataset.name if is_yolo else "dataset.json": dataset}


def _files_of(path: Path) -> dict[str, Path]:
    """Return the files that a path stands for, by their names within their dataset."""
    if path.is_dir():
        folder, found = path, _files_in(path, FOLDER_SUFFIXES)
    elif _is_yolo_dataset(path):
        # A folder may have several such files, and the one that the user has named counts.
        others = _files_in(path.parent, yolo_classes.SUFFIXES)
        found = [f for f in others if f.parent != path.parent or not _is_yolo_dataset(f)] + [path]
        folder = path.parent
    elif path.name == datasets.ROBOFLOW_FILE:
        folder, found = path.parent, [path]
    else:
        return {path.name: path}
    # A folder of labels, or one split, is explained by files at the top of its dataset.
    top = real_folder = folder.resolve()
    beside = [top / name for name in _EXPLAINING_FILES]
    while _PART_OF_A_DATASET.fullmatch(top.name):
        top = top.parent
        beside += [top / name for name in _EXPLAINING_FILES]
    inside = real_folder.relative_to(top)
    files = {(inside / file.relative_to(folder)).as_posix(): file for file in found}
    if _is_yolo_dataset(path):
        return files
    return {f.relative_to(top).as_posix(): f for f in beside if f.is_file()} | files


def _files_in(folder: Path, suffixes: Set[str]) -> list[Path]:
    return [f for f in folder.rglob("*") if f.suffix.lower() in suffixes and f.is_file()]


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 16)


def _is_yolo_dataset(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return False
    return bool(re.search(rb"(?m)^(\xef\xbb\xbf)?names\s*:", _start_of(path)))


def parse(
    data: bytes, reading: Reading | None = None, with_sample_points: bool = False
) -> MarkedImages:
    """Read a file in the format that `reading` names, or else in the one that its content shows.

    Sample points are only for a caller that asks for them, so that none can pass for an animal.
    """
    recogniser = Recogniser(reading or Reading())
    marked = recogniser.read(data)
    marked.answers = recogniser.answers
    if not with_sample_points:
        leave_out_sample_points(marked)
    return marked


def write(file_format: Format, annotations: Annotations, context: Context, out: IO[bytes]) -> None:
    """Write a file, or a zip of several. What the user should know goes to `context.notes`."""
    writer = WRITERS[file_format]
    losses = Losses(writer)
    if writer.content == Content.ANNOTATIONS:
        annotations = losses.watch(annotations)
    if writer.write_files:
        zip_files(writer.write_files(annotations, context), out)
    elif writer.write_text:
        out.writelines(piece.encode() for piece in writer.write_text(annotations, context))
    else:
        raise TypeError(f"The writer of {file_format} has neither write_text nor write_files")
    context.notes += losses.notes()
    if not writer.holds_image_labels and not writer.content.is_of_a_survey:
        what = "labels of whole images. Write them as image-labels"
        context.left_out(context.image_labels_seen, what)


def zip_files(files: Iterable[tuple[str, str | bytes]], out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)


def checked_base(base_url: str) -> str:
    if not is_url(base_url):
        raise InvalidInputError("The base URL must start with http:// or https://")
    return base_url


def hosted_url(base_url: str, name: str) -> str:
    return f"{base_url.rstrip('/')}/{quote(name)}"

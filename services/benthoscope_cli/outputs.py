"""Writes the commands' outputs, and checks their destinations before the long work starts."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from benthoscope.api.exchange import Format
from benthoscope.errors import InvalidInputError
from benthoscope.formats.registry import WRITERS
from benthoscope.images.folders import printable
from benthoscope.models import classifier_folder, detector_folder


def print_row(*cells: object) -> None:
    print("\t".join(printable(str(cell)) for cell in cells))


def prepare_file(path: Path) -> None:
    """Refuse a path that cannot be written as a file, and make its folder if that is missing."""
    if path.is_dir():
        raise InvalidInputError(f"{path} is a folder; give a file name")
    if not path.exists():
        prepare_folder(path.resolve().parent)
    elif not os.access(path, os.W_OK):
        raise InvalidInputError(f"{path} cannot be written: it is read-only")
    elif path.is_file():
        # This finds a file that another program has locked, as spreadsheets do on Windows.
        with _writing_to(path):
            path.open("ab").close()


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}") from error


def prepare_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InvalidInputError(f"{path} is a file; give a folder")
    with _writing_to(path):
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()


def write_text(path: Path, pieces: Iterable[str]) -> None:
    # Joined first, so that a failure on the way leaves an earlier file as it was.
    path.write_text("".join(pieces), encoding="utf-8", newline="")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Give a file that replaces `path` at the end, so that a failure leaves the old one whole."""
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    unfinished = path.with_name(f".{path.name}.partial")
    try:
        with unfinished.open("wb") as file:
            yield file
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _is_folder(path: Path, file_format: Format) -> bool:
    return bool(WRITERS[file_format].folder_entries) and path.suffix.lower() != ".zip"


def prepare_format(path: Path, file_format: Format) -> None:
    writer = WRITERS[file_format]
    if not _is_folder(path, file_format):
        prepare_file(path)
    elif any((path / name).exists() for name in writer.folder_entries):
        raise InvalidInputError(
            f"{path} holds a {writer.title} dataset already. Give another folder"
        )
    else:
        prepare_folder(path)


def write_format(path: Path, file_format: Format, written: IO[bytes]) -> None:
    written.seek(0)
    if _is_folder(path, file_format):
        with zipfile.ZipFile(written) as archive:
            archive.extractall(path)
    elif file_format == Format.BIIGLE and path.suffix.lower() == ".zip":
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(f"{path.stem}.csv", "w", force_zip64=True) as member,
        ):
            shutil.copyfileobj(written, member)
    else:
        with path.open("wb") as file:
            shutil.copyfileobj(written, file)


def write_model(folder: Path, archive: bytes, names: Sequence[str] = detector_folder.FILES) -> None:
    for name, data in detector_folder.unpack(archive, names).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def prepare_model(folder: Path, names: Sequence[str]) -> None:
    """Refuse a folder in which a model's files, given by `names`, cannot be written."""
    # Kinds cannot share a folder: their graphs have one name, and `predict` goes by what it finds.
    manifests = {detector_folder.MANIFEST, classifier_folder.MANIFEST, classifier_folder.OF_POINTS}
    for other in manifests - set(names):
        if (folder / other).exists():
            raise InvalidInputError(f"{folder} holds another kind of model. Give another folder")
    prepare_folder(folder)
    for name in names:
        if (folder / name).parent.exists():
            prepare_file(folder / name)


def read_model(folder: Path) -> bytes:
    """Return a detector's folder as the archive that the API takes."""
    files = _read_folder(folder, detector_folder.FILES, "model")
    detector_folder.parse_manifest(files[detector_folder.MANIFEST])
    return detector_folder.pack(files)


def read_classifier(folder: Path) -> tuple[classifier_folder.ClassifierManifest, bytes]:
    files = _read_folder(folder, classifier_folder.FILES, "classifier")
    manifest = classifier_folder.parse_manifest(files[classifier_folder.MANIFEST])
    return manifest, detector_folder.pack(files)


def _read_folder(folder: Path, names: Sequence[str], kind: str) -> dict[str, bytes]:
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise InvalidInputError(f"{folder} is not a {kind} folder: it has no {missing[-1]}")
    return {name: (folder / name).read_bytes() for name in names}

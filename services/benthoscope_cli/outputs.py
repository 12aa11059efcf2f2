"""What commands write. Destinations are checked before the long work starts."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from benthoscope import model_folder
from benthoscope.api.exchange import Format
from benthoscope.errors import InvalidInputError
from benthoscope.images.folders import printable


def print_row(*cells: object) -> None:
    print("\t".join(printable(str(cell)) for cell in cells))


def prepare_file(path: Path) -> None:
    if path.is_dir():
        raise InvalidInputError(f"{path} is a folder; give a file name")
    if not path.exists():
        prepare_folder(path.parent)


def prepare_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InvalidInputError(f"{path} is a file; give a folder")
    path.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path).close()


def write_text(path: Path, pieces: Iterable[str]) -> None:
    # Joined first, so that a failure on the way leaves an earlier file as it was.
    path.write_text("".join(pieces), encoding="utf-8", newline="")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A failure on the way leaves an earlier file as it was."""
    unfinished = path.with_name(f".{path.name}.partial")
    try:
        with unfinished.open("wb") as file:
            yield file
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _is_folder(path: Path, file_format: Format) -> bool:
    return file_format == Format.YOLO and path.suffix.lower() != ".zip"


def prepare_format(path: Path, file_format: Format) -> None:
    if not _is_folder(path, file_format):
        prepare_file(path)
    elif any((path / name).exists() for name in ("labels", "data.yaml", "classes.txt")):
        raise InvalidInputError(f"{path} holds a YOLO dataset already. Give another folder")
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


def write_model(folder: Path, archive: bytes) -> None:
    for name, data in model_folder.unpack(archive).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def read_model(folder: Path) -> bytes:
    """A model folder as the archive that the API takes."""
    if missing := [name for name in model_folder.FILES if not (folder / name).is_file()]:
        raise InvalidInputError(f"{folder} is not a model folder: it has no {missing[-1]}")
    files = {name: (folder / name).read_bytes() for name in model_folder.FILES}
    model_folder.parse_manifest(files[model_folder.MANIFEST])
    return model_folder.pack(files)

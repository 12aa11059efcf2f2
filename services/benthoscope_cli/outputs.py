"""Files that commands write. Destinations are checked before the long work starts."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from benthoscope import model_folder
from benthoscope.errors import InvalidInputError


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

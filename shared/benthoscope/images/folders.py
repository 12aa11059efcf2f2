import os
import unicodedata
from pathlib import Path

from benthoscope.errors import InvalidInputError, TooLargeError, UnreadableImageError
from benthoscope.images.decoding import MAX_FILE_BYTES, looks_like_image

MAX_FILES = 2_000_000
MAX_NAME_BYTES = 900


def image_names(folder: Path) -> list[str]:
    """The images in a folder and its subfolders, as sorted relative paths. There is at least one.

    Subfolders that cannot be listed, or are links, are named too, so that they get reported.
    """
    if not folder.is_dir():
        raise InvalidInputError(f"{folder} is not a folder")
    images: list[Path] = []
    closed: list[Path] = []
    seen = 0
    walk = os.walk(folder, onerror=lambda error: closed.append(Path(error.filename)))
    for parent, subfolders, files in walk:
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        closed += [Path(parent, name) for name in subfolders if Path(parent, name).is_symlink()]
        images += [Path(parent, name) for name in files if looks_like_image(name)]
        if (seen := seen + len(files)) > MAX_FILES:
            raise TooLargeError(f"{folder} holds more than {MAX_FILES:,} files")
    if not images:
        raise InvalidInputError(f"{folder} holds no JPEG, PNG, TIFF, WebP or BMP images")
    return sorted(path.relative_to(folder).as_posix() for path in images + closed)


def look_into(folder: Path) -> tuple[list[Path], int]:
    """A folder's visible subfolders, and how many images lie directly in it."""
    try:
        with os.scandir(folder) as entries:
            found = [(e.name, e.is_dir()) for e in entries if not e.name.startswith(".")]
    except OSError as error:
        raise InvalidInputError(f"{folder} cannot be opened: {error.strerror}") from error
    subfolders = sorted(folder / name for name, is_dir in found if is_dir)
    return subfolders, sum(looks_like_image(name) for name, is_dir in found if not is_dir)


def printable(name: str) -> str:
    """The name with anything that is not plain text, such as stray bytes, spelt as an escape."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in name)


def read_image_file(folder: Path, name: str) -> bytes:
    path = folder / name
    if printable(name) != name or "\\" in name or len(name.encode()) > MAX_NAME_BYTES:
        raise UnreadableImageError("its name is too long, or is not plain text")
    try:
        if not path.is_file():
            raise UnreadableImageError("a broken link, or a linked or closed folder")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnreadableImageError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableImageError(f"the file cannot be read: {error.strerror}") from error

"""Finds the images and videos in a folder, and checks their names and files."""

import hashlib
import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benthoscope.errors import InvalidInputError, TooLargeError, UnreadableImageError
from benthoscope.images.file_kinds import Listing, is_hidden, sort_files
from benthoscope.wording import counted

MAX_FILE_BYTES = 256 << 30
MAX_FILES = 2_000_000
MAX_NAME_BYTES = 900


def files_under(folder: Path) -> tuple[list[str], list[str]]:
    """Return the relative paths of a folder's files, and of the subfolders that were not entered.

    Those are links, or cannot be listed. Hidden subfolders are left out.
    """
    if not os.path.isdir(folder):  # noqa: PTH112, since Path.is_dir raises for too long a name
        raise InvalidInputError(f"{folder} is not a folder")
    names: list[str] = []
    closed: list[Path] = []
    walk = os.walk(folder, onerror=lambda error: closed.append(Path(error.filename)))
    for parent, subfolders, files in walk:
        subfolders[:] = [name for name in subfolders if not is_hidden(name)]
        closed += [Path(parent, name) for name in subfolders if Path(parent, name).is_symlink()]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        names += [prefix + name for name in files]
        if len(names) > MAX_FILES:
            raise TooLargeError(f"{folder} holds more than {MAX_FILES:,} files")
    return names, [path.relative_to(folder).as_posix() for path in closed]


def survey_files(folder: Path) -> Listing:
    """Sort the files under a folder, or refuse it if it holds no image or video.

    Subfolders that were not entered count as wanted, so that they are reported as skipped.
    """
    names, closed = files_under(folder)
    listing = sort_files(names)
    require_images(str(folder), listing)
    listing.wanted = sorted(listing.wanted + closed)
    return listing


def image_names(folder: Path) -> list[str]:
    """Return the images and videos under a folder as sorted relative paths, or refuse if none."""
    return survey_files(folder).wanted


def require_images(location: str, listing: Listing) -> None:
    if listing.wanted:
        return
    message = f"{location} holds no JPEG, PNG, TIFF, WebP or BMP images, and no videos"
    if listing.passed_over:
        example = listing.passed_over[0]
        message += (
            f". It has {counted(len(listing.passed_over), 'other file')}, such as "
            f"{printable(example.filename)}: {example.reason}"
        )
    raise InvalidInputError(message)


def list_folder(folder: Path) -> tuple[list[Path], list[str]]:
    """Return a folder's visible subfolders, and the names of its visible files."""
    try:
        with os.scandir(folder) as entries:
            found = [(e.name, e.is_dir()) for e in entries if not e.name.startswith(".")]
    except OSError as error:
        raise InvalidInputError(f"{folder} cannot be opened: {error.strerror}") from error
    subfolders = sorted(folder / name for name, is_dir in found if is_dir)
    return subfolders, [name for name, is_dir in found if not is_dir]


def printable(name: str) -> str:
    """Return the name with control characters and stray bytes written as escapes."""
    if name.isprintable():
        return name
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in name)


def file_hash(path: Path) -> str:
    with reading_file(), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_interval(interval_s: float | None, has_stills: bool) -> None:
    """Skip a video that lies among stills, unless the user has chosen a frame interval."""
    if interval_s is None and has_stills:
        raise UnreadableImageError("it is a video. Choose a frame interval to have it read")


def is_plain(name: str) -> bool:
    """Return whether the name is a printable relative path that stays within its folder."""
    is_text = printable(name) == name and "\\" not in name and len(name.encode()) <= MAX_NAME_BYTES
    return is_text and not {"", ".", ".."} & set(name.split("/"))


def require_plain(name: str) -> None:
    if not is_plain(name):
        raise UnreadableImageError("its name is too long, or is not plain text")


def require_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadableImageError(f"the file is over the limit of {MAX_FILE_BYTES >> 30} GB")


def readable_file(folder: Path, name: str) -> Path:
    path = folder / name
    require_plain(name)
    with reading_file():
        if not path.is_file():
            raise UnreadableImageError("a broken link, or a linked or closed folder")
        require_size(path.stat().st_size)
        path.open("rb").close()
        return path


@contextmanager
def reading_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableImageError(f"the file cannot be read: {error.strerror}") from error

"""Matching the image names in a file to the images that there are."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from benthoscope.api.catalogue import Metadata
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope.geometry.circles import check_within
from benthoscope.images.decoding import looks_like_image
from benthoscope.labels.lineages import plain

_NAMED_IN_A_NOTE = 3
# Tools let a few annotations slip over the edge. More means other images, or other units.
_STRAY_SHARE = 0.05


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def name_in_url(url: str) -> str:
    try:
        return unquote(urlsplit(url).path).lstrip("/")
    except ValueError as error:
        raise InvalidInputError(f"{url[:80]} is not a URL") from error


def relative_name(name: str) -> str:
    """Return another tool's name for an image, as a path that cannot lead out of a folder."""
    parts = (plain(part).replace(":", "_") for part in name.replace("\\", "/").split("/"))
    return "/".join(part for part in parts if part.strip(". ")) or "unnamed"


def without_suffix(name: str) -> str:
    path = PurePosixPath(name)
    return name.removesuffix(path.suffix) if looks_like_image(path.name) else name


def match_filenames(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map a file's image names to known ones. Names that match nothing are left out.

    Tools differ in separators, letter case and how many folders they keep, so a name matches a
    known one if either path ends in the other. Some leave out the suffix.
    """
    known = set(known)
    by_basename: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
    for name in sorted(known):
        for spelling in {name, without_suffix(name)}:
            by_basename[_parts(spelling)[-1]].append((_parts(spelling), name))
    names = list(names)
    exact = known.intersection(names)
    matched: dict[str, str] = {}
    first_name_for: dict[str, str] = {}
    for name in names:
        parts = _parts(name)
        rivals = by_basename[parts[-1]]
        fits = [name] if name in known else [o for other, o in rivals if other == parts]
        fits = fits or [o for other, o in rivals if o not in exact and _share_ending(parts, other)]
        if len(fits) > 1:
            raise InvalidInputError(f"The image name {name} could mean {fits[0]} or {fits[1]}")
        if fits:
            matched[name] = fits[0]
            first = first_name_for.setdefault(fits[0], name)
            if _parts(first) != parts:
                raise InvalidInputError(f"{first} and {name} could both mean the image {fits[0]}")
    return matched


def placed(marked: MarkedImages, known: Mapping[str, ImageFacts]) -> tuple[MarkedImages, list[str]]:
    """Return the file in the known images' names and pixels, and its names that match none."""
    filenames = match_filenames(marked.images, known)
    result = replace(marked, images={}, marks=[], notes=[*marked.notes], in_fractions=False)
    for name, filename in filenames.items():
        had = known[filename].metadata.model_dump(exclude_none=True)
        gaps = {k: v for k, v in marked.default_metadata if k not in had}
        result.images.setdefault(filename, ImageFacts(metadata=Metadata(**gaps)))
        result.images[filename].take_over(marked.images[name])
    if marked.in_fractions:
        result.note_exif_rotations(known[filename] for filename in result.images)
    tails = {n.partition("/")[2]: n for n in known.keys() - result.images.keys() if "/" in n}
    if doubtful := [name for name in filenames if name in tails and name in known]:
        result.notes.append(
            f"{len(doubtful):,} names were taken as they stand, though a subfolder has them too, "
            f"as in {tails[doubtful[0]]}"
        )
    for mark in marked.marks:
        if mark.filename not in filenames:
            continue
        filename = filenames[mark.filename]
        stated, size = marked.images[mark.filename].size, known[filename].size
        if stated and size and stated != size:
            raise InvalidInputError(
                f"{filename} is {size[0]} x {size[1]} px, but was annotated at "
                f"{stated[0]} x {stated[1]}. It has been resized or turned since"
            )
        moved = _in_pixels(mark, size) if marked.in_fractions else mark
        result.marks.append(replace(moved, filename=filename))
    unmatched = [name for name in marked.images if name not in filenames]
    some = ", ".join(unmatched[:_NAMED_IN_A_NOTE])
    if len(unmatched) > _NAMED_IN_A_NOTE:
        some += ", …"
    result.left_out(len(unmatched), f"of its images, which are missing or skipped: {some}")
    return result, unmatched


def drop_strays(marked: MarkedImages, known: Mapping[str, ImageFacts], strict: bool) -> None:
    """Leave out what lies outside its image. If `strict`, more than a few of those are an error."""
    kept, complaints = [], []
    for mark in marked.marks:
        try:
            check_within(mark, mark.filename, *known[mark.filename].size or (0, 0))
            kept.append(mark)
        except InvalidInputError as error:
            complaints.append(str(error))
    if strict and len(complaints) > _STRAY_SHARE * len(marked.marks):
        raise InvalidInputError(complaints[0])
    marked.left_out(len(complaints), "annotations that lie outside their images")
    marked.marks = kept


def _in_pixels(mark: Mark, size: tuple[int, int] | None) -> Mark:
    if size is None:
        raise InvalidInputError(f"The size of {mark.filename} is needed, and is not known")
    shares = mark.geometry.points
    pixels = [round(share * size[index % 2], 2) for index, share in enumerate(shares)]
    drawn = Mark.drawn(mark.filename, mark.shape, pixels)
    return replace(mark, x=drawn.x, y=drawn.y, r=drawn.r, other_geometry=drawn.other_geometry)


def _parts(name: str) -> list[str]:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").split("/")


def _share_ending(a: list[str], b: list[str]) -> bool:
    return all(x == y for x, y in zip(reversed(a), reversed(b), strict=False))

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from benthoscope.errors import InvalidInputError


@dataclass(frozen=True, slots=True)
class Mark:
    """A circle on a named image, as files hold it."""

    filename: str
    x: float
    y: float
    r: float
    score: float = 1.0
    label: str = ""


@dataclass(frozen=True)
class MarkedImages:
    marks: list[Mark]
    # Images that the file names without marking anything count as empty, not as unknown.
    filenames: list[str] = field(default_factory=list)

    def by_image(self) -> dict[str, list[Mark]]:
        grouped: dict[str, list[Mark]] = {name: [] for name in self.filenames}
        for mark in self.marks:
            grouped.setdefault(mark.filename, []).append(mark)
        return grouped


def match_filenames(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map a file's image names to known ones. Names that match nothing are left out.

    Tools differ in separators, letter case and how many folders they keep, so a name matches a
    known one if either path ends in the other.
    """
    known = set(known)
    by_basename = defaultdict(list)
    for name in sorted(known):
        by_basename[_parts(name)[-1]].append(name)
    names = list(names)
    exact = known.intersection(names)
    matched: dict[str, str] = {}
    claimed_by: dict[str, str] = {}
    for name in names:
        parts = _parts(name)
        rivals = by_basename[parts[-1]]
        fits = [name] if name in known else [other for other in rivals if _parts(other) == parts]
        fits = fits or [o for o in rivals if o not in exact and _share_ending(parts, _parts(o))]
        if len(fits) > 1:
            raise InvalidInputError(f"The image name {name} could mean {fits[0]} or {fits[1]}")
        if fits:
            matched[name] = fits[0]
            if _parts(first := claimed_by.setdefault(fits[0], name)) != parts:
                raise InvalidInputError(f"{first} and {name} could both mean the image {fits[0]}")
    return matched


def _parts(name: str) -> list[str]:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").split("/")


def _share_ending(a: list[str], b: list[str]) -> bool:
    return all(x == y for x, y in zip(reversed(a), reversed(b), strict=False))

"""Matching the image names in a file to the images that there are."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from benthoscope.api.catalogue import Metadata
from benthoscope.errors import InvalidInputError
from benthoscope.formats.copies import image_ids, renaming
from benthoscope.formats.copies.tracing import Tracer
from benthoscope.formats.marks import ImageFacts, MarkedImages, View
from benthoscope.geometry.circles import check_within
from benthoscope.images.file_kinds import looks_like_image
from benthoscope.labels.lineages import plain

_NAMED_IN_A_NOTE = 3
_SAME_IN_A_NAME = str.maketrans("\\\N{NO-BREAK SPACE}", "/ ")
# Tools let a few annotations slip over the edge. More means other images, or other units.
_STRAY_SHARE = 0.05
_AUGMENTED = (
    ". Roboflow makes several copies when it augments images. "
    "Use the export's own images, or export a version without augmentation"
)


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


class _KnownNames:
    """Looks up the known images that a name may mean."""

    def __init__(self, known: Iterable[str], taken: Iterable[str]) -> None:
        """An image that is `taken` has been matched, and no loosely similar name can mean it."""
        self._known = set(known)
        self._taken = set(taken)
        self._by_basename: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        for name in sorted(self._known):
            for spelling in {name, without_suffix(name)}:
                self._by_basename[path_parts(spelling)[-1]].append((path_parts(spelling), name))

    def fitting(self, name: str) -> list[str]:
        if name in self._known:
            return [name]
        parts = path_parts(name)
        rivals = self._by_basename.get(parts[-1], ())
        if same := [known for other, known in rivals if other == parts]:
            return same
        fits = [
            (len(other), known)
            for other, known in rivals
            if known not in self._taken and _share_ending(parts, other)
        ]
        # Of a.jpg and dive2/a.jpg, the name survey/dive2/a.jpg means the one that it says more of.
        longest = max((length for length, _ in fits), default=0)
        return [known for length, known in fits if length == longest or longest > len(parts)]

    def fitting_before_renaming(
        self, name: str, original: str | None, is_prefixed: bool
    ) -> list[str]:
        path = renaming.path_before(name)
        basename = renaming.basename_before(path, is_prefixed)
        for earlier in filter(None, (original, path, basename)):
            fits = [known for known in self.fitting(earlier) if known not in self._taken]
            # A tool that renames images also splits them anew. Otherwise a split is part of a name.
            if not basename:
                fits = [known for known in fits if not renaming.are_in_other_splits(name, known)]
            if fits:
                return fits
        return self._by_words.get(renaming.without_punctuation(basename), []) if basename else []

    @cached_property
    def _by_words(self) -> dict[str, list[str]]:
        by_words: dict[str, list[str]] = defaultdict(list)
        for basename, images in self._by_basename.items():
            free = (known for _, known in images if known not in self._taken)
            by_words[renaming.without_punctuation(basename)] += free
        return by_words


def match_filenames(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map a file's image names to known ones. Names that match nothing are left out.

    Tools differ in separators, letter case and how many folders they keep, so a name matches a
    known one if either path ends in the other. Some leave out the suffix.
    """
    names = list(names)
    return _one_to_one(names, _KnownNames(known, taken=names).fitting)


def match_images(marked: MarkedImages, known: Collection[str]) -> dict[str, str]:
    """Like `match_filenames`, but also for images that a tool has renamed, or only numbered."""
    names = list(marked.images)
    matched: dict[str, str] = {}
    if marked.has_image_ids:
        matched = image_ids.match_numbers(names, known, marked.answers)
        names = [name for name in names if not image_ids.is_number(name)]
    if marked.find_images:
        matched = marked.find_images(known)
        names = [name for name in names if name not in matched]
    matched |= match_filenames(names, known)
    if left := [name for name in names if name not in matched]:
        free, is_prefixed = _KnownNames(known, matched.values()), renaming.have_prefixes(left)
        originals = marked.original_names
        matched |= _one_to_one(
            left, lambda name: free.fitting_before_renaming(name, originals.get(name), is_prefixed)
        )
    return {name: matched[name] for name in marked.images if name in matched}


def _one_to_one(names: Iterable[str], fitting: Callable[[str], list[str]]) -> dict[str, str]:
    matched: dict[str, str] = {}
    first_name_for: dict[str, str] = {}
    for name in names:
        fits = fitting(name)
        if len(fits) > 1:
            raise InvalidInputError(f"The image name {name} could mean {fits[0]} or {fits[1]}")
        if fits:
            matched[name] = fits[0]
            first = first_name_for.setdefault(fits[0], name)
            if first != name and path_parts(first) != path_parts(name):
                advice = _AUGMENTED if renaming.is_from_roboflow(name) else ""
                raise InvalidInputError(
                    f"{first} and {name} could both mean the image {fits[0]}{advice}"
                )
    return matched


def unlike_names(marked: MarkedImages, known: Iterable[str], where: str) -> str:
    """Show a name of the file beside one of the known images, for a file that matches none."""
    theirs, ours = next(iter(marked.images), None), min(known, default=None)
    of_file = f"It has names such as {theirs}" if theirs else "It names no image"
    return f"{of_file}, and the {where} has {f'names such as {ours}' if ours else 'no images'}"


def placed(
    marked: MarkedImages,
    known: Mapping[str, ImageFacts],
    filenames: Mapping[str, str] | None = None,
) -> tuple[MarkedImages, list[str]]:
    """Return the file in the known images' names and stored pixels, and its names that match none.

    Give `filenames` if the names have been matched already.
    """
    if filenames is None:
        filenames = match_images(marked, known)
    result = replace(marked, images={}, marks=[], notes=[*marked.notes])
    result.in_fractions, result.has_image_ids, result.view = False, False, View.STORED
    result.preprocessing, result.original_names, result.find_images = None, {}, None
    for name, filename in filenames.items():
        had = known[filename].metadata.model_dump(exclude_none=True)
        gaps = {k: v for k, v in marked.default_metadata if k not in had}
        facts = result.images.setdefault(filename, ImageFacts(metadata=Metadata(**gaps)))
        facts.take_over(marked.images[name])
        facts.size = known[filename].size or facts.size
        facts.orientation, facts.moment = known[filename].orientation, known[filename].moment
    tails = {n.partition("/")[2]: n for n in known.keys() - result.images.keys() if "/" in n}
    if doubtful := [name for name in filenames if name in tails and name in known]:
        result.notes.append(
            f"{len(doubtful):,} names were taken as they stand, though a subfolder has them too, "
            f"as in {tails[doubtful[0]]}"
        )
    tracer = Tracer(marked, filenames, known)
    annotated = dict.fromkeys(mark.filename for mark in chain(marked.marks, marked.sample_points))
    traces = {name: tracer.trace(name) for name in annotated if name in filenames}
    result.marks, result.sample_points = (
        [traces[m.filename].apply(m, filenames[m.filename]) for m in marks if m.filename in traces]
        for marks in (marked.marks, marked.sample_points)
    )
    if any(trace.is_cropped for trace in traces.values()):
        for facts in result.images.values():
            facts.is_reviewed = False
    result.notes += tracer.notes
    unmatched = [name for name in marked.images if name not in filenames]
    some = ", ".join(unmatched[:_NAMED_IN_A_NOTE])
    if len(unmatched) > _NAMED_IN_A_NOTE:
        some += ", …"
    result.left_out(len(unmatched), f"of its images, which are missing or skipped: {some}")
    lost = {mark.track for mark in marked.marks} - {mark.track for mark in result.marks} - {""}
    result.left_out(len(lost), "tracks of animals that were seen only on those images")
    return result, unmatched


def without_images(marked: MarkedImages) -> MarkedImages:
    """Return the file as it stands, for a command that has not been given the images."""
    has_only_ids = marked.has_image_ids and all(map(image_ids.is_number, marked.images))
    if has_only_ids and marked.answers.to(image_ids.QUESTION) == image_ids.POSITIONS:
        raise InvalidInputError("Positions mean something only among the images. Give --images")
    result, _ = placed(marked, marked.images, {name: name for name in marked.images})
    # Only the images could have told which way up the places are.
    result.view = marked.view
    if marked.find_images:
        result.notes.append("The file gives frames only by number. Give --images to name them")
    return result


def drop_strays(
    marked: MarkedImages, known: Mapping[str, ImageFacts], strict: bool, any_size: bool = False
) -> None:
    """Leave out what lies outside its image. If `strict`, more than a few of those are an error.

    What is larger than its image goes too, unless `any_size`.
    """
    kept, complaints, too_large = [], [], 0
    for mark in marked.marks:
        width, height = known[mark.filename].size or (0, 0)
        try:
            check_within(mark, mark.filename, width, height)
        except InvalidInputError as error:
            is_inside = 0 <= mark.x <= width and 0 <= mark.y <= height
            if not (is_inside and any_size):
                complaints.append(str(error))
                too_large += is_inside
                continue
        kept.append(mark)
    if strict and len(complaints) > _STRAY_SHARE * len(marked.marks):
        raise InvalidInputError(complaints[0])
    marked.left_out(len(complaints) - too_large, "annotations that lie outside their images")
    marked.left_out(too_large, "annotations that are far larger than their images")
    marked.marks = kept


def path_parts(name: str) -> list[str]:
    """Return the folders and the file of a name, in the spelling in which names are compared."""
    return unicodedata.normalize("NFC", name).casefold().translate(_SAME_IN_A_NAME).split("/")


def _share_ending(a: list[str], b: list[str]) -> bool:
    return all(x == y for x, y in zip(reversed(a), reversed(b), strict=False))

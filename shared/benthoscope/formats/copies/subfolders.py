"""Finds the folder that a file is about, where several dives have the same image names."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from benthoscope.api.fields import Question
from benthoscope.formats.copies import renaming
from benthoscope.formats.marks import ImageFacts, MarkedImages
from benthoscope.formats.names import match_images, path_parts, without_suffix
from benthoscope.formats.questions import FOLDER
from benthoscope.images.file_kinds import looks_like_video
from benthoscope.ordering import natural_order

TOP_LEVEL, EVERYWHERE = ".", ""

FactsOf = Callable[[str], ImageFacts | None]


class Matched(NamedTuple):
    folder: str  # a subfolder, TOP_LEVEL or EVERYWHERE
    images: list[str]  # all known images of that folder
    filenames: dict[str, str]  # the known image for each of the file's names that has one


class _Fit(NamedTuple):
    """A known image that a name may mean."""

    image: str
    shared: int  # how many parts at the end of the two paths agree
    lead: tuple[str, ...]  # the name's folders before those parts


# For each of a file's names, its fit in each folder from which the name may be counted.
_Fits = dict[str, dict[str, _Fit]]


def match_in_folder(
    marked: MarkedImages,
    known: Collection[str],
    facts_of: FactsOf,
    within: str = EVERYWHERE,
    *,
    skipped: Collection[str] = (),
    may_ask: bool = True,
) -> Matched:
    """Match a file's names in the folder that it is about, and ask if that cannot be known.

    `within` is a subfolder, "." for the top level, or "/" if the names are full paths already.
    `skipped` are files that could not be read. A folder is not ruled out for lacking those.
    """
    folder = within.replace("\\", "/").strip("/").removeprefix("./")
    if not within:
        folder = _folder_of(marked, [*known, *skipped], facts_of, may_ask)
    if folder == EVERYWHERE:
        return Matched(folder, list(known), match_images(marked, known))
    if folder == TOP_LEVEL:
        images = _at_top_level(marked.images, known)
    else:
        images = [name for name in known if name.startswith(f"{folder}/")]
    own = _without_other_folders(marked, known, images, folder)
    filenames = match_images(own, images)
    if not filenames and images and folder != TOP_LEVEL:
        # The file may have another name for the folder.
        inside = match_images(own, [name.removeprefix(f"{folder}/") for name in images])
        filenames = {name: f"{folder}/{image}" for name, image in inside.items()}
    return Matched(folder, images, filenames)


def described(folder: str) -> str:
    return "the top level" if folder == TOP_LEVEL else f"the subfolder {folder}"


def _folder_of(marked: MarkedImages, known: list[str], facts_of: FactsOf, may_ask: bool) -> str:
    if not any("/" in name for name in known):
        return EVERYWHERE
    fits = _fits(marked, known)
    contested = {folder for own in fits.values() if len(own) > 1 for folder in own}
    if not contested:
        return EVERYWHERE
    question = _question(fits, contested)
    if answer := marked.answers.given(question):
        return answer
    if _gives_full_paths(fits):
        return EVERYWHERE
    complete = [folder for folder in contested if all(folder in own for own in fits.values())]
    if len(complete) > 1:
        complete = [folder for folder in complete if _agrees(marked, fits, folder, facts_of)]
    if len(complete) == 1 and len({own[complete[0]].lead for own in fits.values()}) == 1:
        marked.notes.append(
            f"Several folders have images of these names. Only {described(complete[0])} fits "
            "the whole file, so that was taken"
        )
        return complete[0]
    return marked.answers.to(question) if may_ask else EVERYWHERE


def _fits(marked: MarkedImages, known: list[str]) -> _Fits:
    names = list(marked.images)
    if marked.find_images or marked.needs_its_frames:
        # Frames that have only a number or a time are found through their video's name.
        names, known = _videos_of(names), _videos_of(known)
    by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
    whole: dict[tuple[str, ...], str] = {}
    for image in known:
        for spelling in {image, without_suffix(image)}:
            parts = tuple(path_parts(spelling))
            whole[parts] = image
            for ending in _endings(parts):
                by_ending[ending].append(image)

    def fits_of(name: str) -> dict[str, _Fit]:
        parts = tuple(path_parts(name))
        named = next((ending for ending in _endings(parts) if ending in whole), None)
        # If the name's own folders are not known here, they may stand for any folder.
        ending = parts if parts in by_ending or named is None else named
        lead = parts[: -len(ending)]
        found = {
            "/".join(image.split("/")[: -len(ending)]) or TOP_LEVEL: _Fit(image, len(ending), lead)
            for image in by_ending.get(ending, ())
        }
        if named:
            found[TOP_LEVEL] = _Fit(whole[named], len(named), parts[: -len(named)])
        return found

    is_prefixed = renaming.have_prefixes(names)
    fits: _Fits = {}
    for name in names:
        path = renaming.path_before(name)
        earlier = marked.original_names.get(name), path, renaming.basename_before(path, is_prefixed)
        found = map(fits_of, filter(None, (name, *earlier)))
        fits[name] = next(filter(None, found), {})
    return fits


def _gives_full_paths(fits: _Fits) -> bool:
    """Return whether the file names subfolders itself, and counts all its paths from one place."""
    matched = [own for own in fits.values() if own]
    if not all(TOP_LEVEL in own for own in matched):
        return False
    leads = {own[TOP_LEVEL].lead for own in matched if len(own) == 1 and own[TOP_LEVEL].shared > 1}
    return bool(leads) and all(own[TOP_LEVEL].lead in leads for own in matched if len(own) > 1)


def _agrees(marked: MarkedImages, fits: _Fits, folder: str, facts_of: FactsOf) -> bool:
    """Return whether the folder's images have the sizes and the content that the file states."""
    for name, own in fits.items():
        stated = marked.images.get(name)
        # The size of a resized copy says nothing about its original.
        size = stated.size if stated and not marked.preprocessing else None
        sha256 = stated.sha256 if stated else None
        facts = facts_of(own[folder].image) if size or sha256 else None
        if facts is None:
            continue
        # Sorted, because a tool may have turned the image upright.
        if size and facts.size and sorted(size) != sorted(facts.size):
            return False
        if sha256 and facts.sha256 and sha256.lower() != facts.sha256:
            return False
    return True


def _question(fits: _Fits, folders: Collection[str]) -> Question:
    name, example = next((name, own) for name, own in fits.items() if len(own) > 1)
    first, second, *_ = sorted((fit.image for fit in example.values()), key=len)
    subfolders = sorted(set(folders) - {TOP_LEVEL}, key=natural_order)
    ordered = [TOP_LEVEL, *subfolders] if TOP_LEVEL in folders else subfolders
    return Question(
        name=FOLDER,
        text=f"Several folders have images of the same names, so {name} could mean {first} or "
        f"{second}. Which folder is this file about?",
        choices={folder: described(folder) for folder in ordered},
    )


def _at_top_level(names: Iterable[str], known: Collection[str]) -> list[str]:
    """Return the images of the dive that was stored without a folder.

    Such a dive may have videos, and folders of its own, which the file then names. A folder that
    repeats the names of other images is another dive's.
    """
    paths = {tuple(path_parts(image)): image for image in known}
    repeating = {parts[0] for parts in paths if any(end in paths for end in _endings(parts[1:]))}
    own = {folder for name in names for folder in path_parts(name)[:-1]} - repeating
    return [
        image
        for image in known
        if len(parts := path_parts(image)) == 1 or parts[0] in own or looks_like_video(parts[0])
    ]


def _without_other_folders(
    marked: MarkedImages, known: Collection[str], images: Collection[str], folder: str
) -> MarkedImages:
    """Return the file without the names that give the full path of an image in another folder."""
    # Two dives may both have a folder such as "port", which then tells nothing.
    own = {*images, *(image.removeprefix(f"{folder}/") for image in images)}
    is_own = {
        tuple(path_parts(spelling)): image in own
        for image in known
        if "/" in image
        for spelling in (image, without_suffix(image))
    }

    def may_be_here(name: str) -> bool:
        endings = _endings(tuple(path_parts(name)))
        return next((is_own[ending] for ending in endings if ending in is_own), True)

    return replace(marked, images={n: f for n, f in marked.images.items() if may_be_here(n)})


def _videos_of(names: Iterable[str]) -> list[str]:
    return list(filter(looks_like_video, dict.fromkeys(n.rpartition("/")[0] for n in names)))


def _endings(parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield a path, and then what is left of it without each further leading folder."""
    return (parts[start:] for start in range(len(parts)))

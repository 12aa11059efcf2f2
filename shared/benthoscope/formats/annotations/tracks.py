"""Tracks in a file: the marks that show one animal on several images."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from benthoscope.formats.marks import Mark, MarkedImages
from benthoscope.wording import counted


class TrackNumbers:
    """Numbers the animals in the order in which they come. A mark without a track is one too."""

    def __init__(self, start: int = 0) -> None:
        self._free = count(start)
        self._numbers: dict[str, int] = defaultdict(self._free.__next__)

    def of(self, mark: Mark) -> int:
        return self._numbers[mark.track] if mark.track else next(self._free)


def sightings_by_track(marked: MarkedImages) -> dict[str, list[str]]:
    """Return, for each track, the images that it is seen on, in the file's order."""
    images: dict[str, dict[str, None]] = defaultdict(dict)
    for mark in marked.marks:
        if mark.track:
            images[mark.track][mark.filename] = None
    return {track: list(names) for track, names in images.items()}


def track_notes(sightings: Iterable[int]) -> list[str]:
    """Say that there are more annotations than animals, given how many each track has."""
    lengths = [length for length in sightings if length > 1]
    if not lengths:
        return []
    return [
        f"{sum(lengths):,} annotations are sightings of only {counted(len(lengths), 'animal')}, "
        "followed through several images"
    ]


def _join_tracks_of_one_animal(marked: MarkedImages) -> None:
    """Make one track of those that our export counted as one animal, so that they stay one.

    We number a track by one of its regions. Any other id is somebody's edit, and stays.
    """
    ours = {mark.track for mark in marked.marks if mark.track.rpartition(" ")[2] == mark.group}
    first_of_animal: dict[str, str] = {}
    joined: dict[str, str] = {}
    for mark in marked.marks:
        marked.names_animals |= bool(mark.animal)
        if mark.animal and mark.track and mark.track in ours and mark.track not in joined:
            joined[mark.track] = first_of_animal.setdefault(mark.animal, mark.track)
    for index, mark in enumerate(marked.marks):
        if (track := joined.get(mark.track, mark.track)) != mark.track:
            marked.marks[index] = mark.but(track=track)


def drop_false_tracks(marked: MarkedImages, ids_are_animals: bool = False) -> None:
    """Clear the ids that two places on one image share, and those that only number the rows.

    An id of one sighting tells its animal from the others, if the file follows any animal or its
    format says that `ids_are_animals`.
    """
    _join_tracks_of_one_animal(marked)
    places: dict[tuple[str, str], tuple[float, float, float]] = {}
    false = set()
    for mark in marked.marks:
        place = mark.x, mark.y, mark.r
        if mark.track and places.setdefault((mark.track, mark.filename), place) != place:
            false.add(mark.track)
    if false:
        marked.notes.append(
            f"{counted(len(false), 'track id')} occurred twice on one image, such as "
            f"{min(false)[:40]}. Those rows were read as separate animals"
        )
    images = sightings_by_track(marked)
    if not ids_are_animals and all(len(images[track]) == 1 for track in images.keys() - false):
        false.update(images)
    for index, mark in enumerate(marked.marks):
        if mark.track in false:
            marked.marks[index] = replace(mark, track="")

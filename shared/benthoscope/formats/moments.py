"""Images that are frames of a video: their times, their numbers, and which are worth taking."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from benthoscope.api.fields import Question
from benthoscope.formats.marks import Context, ImageFacts, Mark, VideoTime
from benthoscope.images.file_kinds import looks_like_video
from benthoscope.video.frame_names import named_time

# Nobody draws more key frames than this on one animal, and more would teach a detector little.
MAX_FRAMES_OF_A_TRACK = 16
_RATES = {str(rate): float(rate) for rate in (24, 25, 30, 48, 50, 60)} | {
    f"{rate / 1.001:.2f}": rate / 1.001 for rate in (24, 30, 60)
}
_RATE = Question(
    name="fps",
    text="How many frames a second does the video have?",
    choices={rate: f"{rate} frames a second" for rate in sorted(_RATES)},
)


class NumberedFrame(NamedTuple):
    video: str
    seconds: float
    rate: float

    @property
    def number(self) -> int:
        """Its place among all frames of the video, from 0."""
        return round(self.seconds * self.rate)


def moments_of(images: Mapping[str, ImageFacts]) -> dict[str, VideoTime]:
    """Return the video and the time of each image that is a frame, as stated or as it is named."""
    moments = {}
    for name, facts in images.items():
        video, seconds = name.rpartition("/")[0], named_time(name)
        if facts.moment:
            moments[name] = facts.moment
        elif math.isfinite(seconds) and looks_like_video(video):
            moments[name] = VideoTime(video, seconds)
    return moments


def numbered_frames(context: Context) -> dict[str, NumberedFrame]:
    """Return the frames whose videos have a known rate, and tell the user of the others."""
    numbered, unknown = {}, 0
    for name, (video, seconds, rate) in moments_of(context.images).items():
        if rate := rate or _RATES.get(context.answers.given(_RATE) or ""):
            numbered[name] = NumberedFrame(video, seconds, rate)
        else:
            unknown += 1
    if unknown:
        context.notes.append(
            "A video's rate is not known, so its frames are numbered like still images. To "
            f"number them as in the video, convert with an answer such as --answer {_RATE.name}=25"
        )
    return numbered


def frames_worth_taking(marks: Iterable[Mark], moments: Mapping[str, VideoTime]) -> set[str]:
    """Choose among a file's frames, so that each animal is on at least one.

    Every key frame that a person has drawn is chosen. A machine's tracks are thinned out, and share
    their frames where they can. What a detector has seen only once is worth no frame of its own.
    The choice depends on the file alone, so a second import makes the same.
    """
    chosen: set[str] = set()
    tracks: dict[str, dict[str, Mark]] = defaultdict(dict)
    for mark in marks:
        if mark.filename in moments and mark.track:
            tracks[mark.track][mark.filename] = mark
        elif mark.filename in moments and not mark.is_a_prediction:
            chosen.add(mark.filename)
    dense = []
    for track in tracks.values():
        if not all(mark.is_a_prediction for mark in track.values()):
            if len(track) <= MAX_FRAMES_OF_A_TRACK:
                chosen.update(track)
                continue
        elif len(track) == 1:
            continue
        dense.append(list(track))
    animals_on = Counter(name for track in tracks.values() for name in track)
    for names in sorted(dense, key=len, reverse=True):
        for stretch in _stretches(names, moments):
            if chosen.isdisjoint(stretch):
                chosen.add(max(stretch, key=animals_on.__getitem__))
    return chosen


def _stretches(names: Sequence[str], moments: Mapping[str, VideoTime]) -> Iterable[list[str]]:
    """Group a track's frames by whole seconds, or by as many seconds as make few enough groups."""
    ordered, length_s = sorted(names, key=lambda name: moments[name].seconds), 1
    while True:
        stretches = defaultdict(list)
        for name in ordered:
            stretches[moments[name].seconds // length_s].append(name)
        if len(stretches) <= MAX_FRAMES_OF_A_TRACK:
            return stretches.values()
        length_s *= 2

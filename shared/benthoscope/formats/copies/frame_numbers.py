"""Finds the images that a file means by a frame's number, or by a time in a video."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import VideoTime
from benthoscope.formats.names import match_filenames
from benthoscope.formats.questions import Answers
from benthoscope.images.file_kinds import looks_like_image, looks_like_video
from benthoscope.ordering import natural_order
from benthoscope.video.frame_names import NEAR_ENOUGH_S, named_time

_ORDER = Question(
    name="frame-order",
    text="The file gives frames only by their number. If these images are exactly the frames that "
    "were annotated, in which order were they?",
    choices={
        "numbers": "by the numbers in their names, so 2.jpg comes before 10.jpg",
        "letters": "letter by letter, so 10.jpg comes before 2.jpg",
    },
)


class Moment(NamedTuple):
    """What a file says of a frame that it does not name."""

    number: int  # from 0
    seconds: float | None = None
    video: str = ""


@dataclass
class FrameFinder:
    """Gives such frames names for the time being, and finds them once the images are known."""

    answers: Answers
    rate: float | None = None  # annotated frames a second, which need not be the video's own rate
    moments: dict[str, Moment] = field(default_factory=dict)

    def add(self, moment: Moment) -> str:
        name = f"frame {moment.number}"
        if moment.video:
            name = f"{moment.video}/{name}"
        self.moments.setdefault(name, moment)
        return name

    def video_times(self) -> dict[str, VideoTime]:
        """Return where in their videos those frames are for which the file gives that away."""
        last = max(self.moments.values(), key=lambda moment: moment.number, default=Moment(0))
        rate = self.rate or (last.number / last.seconds if last.seconds else None)
        return {
            name: VideoTime(moment.video, self._seconds(moment), rate)
            for name, moment in self.moments.items()
            if self.rate or moment.seconds is not None
        }

    def find(self, known: Collection[str]) -> dict[str, str]:
        """Return the known image of each frame that has one."""
        frames: dict[str, list[str]] = defaultdict(list)
        for name in known:
            if looks_like_video(video := name.rpartition("/")[0]):
                frames[video].append(name)
        if frames:
            return self._in_videos(frames)
        if stills := [name for name in known if looks_like_image(name)]:
            return self._among_stills(stills)
        raise InvalidInputError(
            "it gives frames of a video. Add the video to a volume, and import the file there"
        )

    def _in_videos(self, frames: Mapping[str, list[str]]) -> dict[str, str]:
        times: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for name, moment in self.moments.items():
            times[moment.video].append((self._seconds(moment), name))
        videos = match_filenames(filter(None, times), frames)
        if "" in times:
            if len(frames) > 1:
                raise InvalidInputError(
                    "it does not name its video, and there are several. Give the video's name as "
                    f"the subfolder, as in --within {min(frames)}"
                )
            (videos[""],) = frames
        found: dict[str, str] = {}
        for stated, video in videos.items():
            found |= _nearest(sorted(times[stated]), frames[video])
        return found

    def _seconds(self, moment: Moment) -> float:
        if moment.seconds is not None:
            return moment.seconds
        if not self.rate:
            raise InvalidInputError(
                "it gives neither times nor the rate at which its video was annotated. "
                "For 5 frames a second, add this as its second line: # metadata,fps: 5"
            )
        return moment.number / self.rate

    def _among_stills(self, stills: Sequence[str]) -> dict[str, str]:
        last = max(moment.number for moment in self.moments.values())
        if last >= len(stills):
            raise InvalidInputError(
                f"it gives frames only by their number, from 0 to {last:,}, "
                f"but there are {len(stills):,} images"
            )
        if len({moment.video for moment in self.moments.values()}) > 1:
            raise InvalidInputError("it is about several videos, and the images are from none")
        orders = {"numbers": sorted(stills, key=natural_order), "letters": sorted(stills)}
        # Images that were cut from a video may have been cut at another rate.
        is_of_video = any(m.video or m.seconds is not None for m in self.moments.values())
        is_open = is_of_video or orders["numbers"] != orders["letters"]
        order = orders[(self.answers.to if is_open else self.answers.given)(_ORDER) or "numbers"]
        return {name: order[moment.number] for name, moment in self.moments.items()}


def _nearest(times: Sequence[tuple[float, str]], frames: Collection[str]) -> dict[str, str]:
    """Pair each stored frame with the annotated one that is nearest in time, if it is near enough.

    The camera moves, so a box from any other moment would lie beside its animal.
    """
    best: dict[str, tuple[float, str]] = {}
    for frame in frames:
        seconds = named_time(frame)
        after = bisect_left(times, (seconds, ""))
        gap, name = min((abs(t - seconds), n) for t, n in times[max(after - 1, 0) : after + 1])
        if gap <= NEAR_ENOUGH_S:
            best[name] = min(best.get(name, (gap, frame)), (gap, frame))
    return {name: frame for name, (_, frame) in best.items()}

"""Which of a video's annotations on another server is which of our tracks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benthoscope.formats.annotations.biigle_video import KeyFrame, VideoAnnotation
from benthoscope.formats.marks import Mark
from benthoscope.geometry.shapes import Shape
from benthoscope.video.frame_names import NEAR_ENOUGH_S
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.sync.key_frames import Course, in_shape


class Sighting(NamedTuple):
    region_id: int
    seconds: float  # as it is sent
    follows_gap: bool
    marks: Sequence[Mark]


@dataclass(eq=False)
class Track:
    """One animal in one video. It has no sightings if none of them is to be sent."""

    sightings: list[Sighting] = field(default_factory=list)
    links: list[t.RemoteLink] = field(default_factory=list)
    # The annotations over there that are this animal. It has several if they were joined here.
    annotations: list[str] = field(default_factory=list)

    def key_frames(self, shape: Shape) -> list[KeyFrame]:
        return [
            KeyFrame(s.seconds, in_shape(s.marks[0], shape), s.follows_gap) for s in self.sightings
        ]

    @cached_property
    def course(self) -> Course:
        return Course(
            [KeyFrame(s.seconds, s.marks[0].geometry, s.follows_gap) for s in self.sightings]
        )


def match_by_links(tracks: Sequence[Track], there: Mapping[str, object]) -> None:
    """Give each linked annotation to one track. After a split, that is the larger part.

    No track gets a second annotation that another could have as its first.
    """
    claims = Counter(
        (index, link.annotation)
        for index, track in enumerate(tracks)
        for link in track.links
        if link.annotation in there
    )
    given: set[str] = set()
    for is_second_turn in (False, True):
        for (index, annotation), _ in claims.most_common():
            if annotation not in given and (is_second_turn or not tracks[index].annotations):
                tracks[index].annotations.append(annotation)
                given.add(annotation)


def match_by_place(
    tracks: Sequence[Track],
    annotations: Sequence[VideoAnnotation],
    share_a_label: Callable[[Track, str], bool],
) -> None:
    """Give tracks the annotations that lie on them, as is needed after a lost answer.

    A point is the animal that it lies in only if it has that animal's label.
    """
    courses = [Course(annotation.key_frames) for annotation in annotations]
    starts = np.array([course.times[0] - NEAR_ENOUGH_S for course in courses])
    ends = np.array([course.times[-1] + NEAR_ENOUGH_S for course in courses])
    pairs = defaultdict(list)
    for track in tracks:
        own = track.course
        for index in np.flatnonzero((starts <= own.times[-1]) & (ends >= own.times[0])).tolist():
            key, distance = annotations[index].id, own.distance_to(courses[index])
            has_points = own.has_points or courses[index].has_points
            if distance is not None and (not has_points or share_a_label(track, key)):
                pairs[distance].append((track, key))
    given: set[str] = set()
    for distance in sorted(pairs):
        for track, key in pairs[distance]:
            if key not in given and not track.annotations:
                track.annotations.append(key)
                given.add(key)

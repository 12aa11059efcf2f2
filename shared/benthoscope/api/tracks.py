"""Tracks: the sightings of one animal in a video or in overlapping stills."""

from pydantic import Field

from benthoscope.api.fields import Id, Record, Request
from benthoscope.api.review import Status

# A camera that rests for an hour gives a track of this many sightings.
MAX_SIGHTINGS = 20_000


class Track(Record):
    """One animal. All but the counts and times are those of its best sighting."""

    track: str | None = Field(description="Its name, or null for a region that stands alone.")
    region_id: int = Field(description="The sighting that stands for it.")
    image_id: int
    sightings: int
    status: Status
    label_ids: list[int]
    score: float | None = Field(description="The latest detector's, if one has found it.")
    predicted_label_id: int | None
    first_s: float | None = Field(description="When it is first seen in its video.")
    last_s: float | None
    best_s: float | None


class TrackSplit(Request):
    region_ids: list[Id] = Field(
        min_length=1,
        max_length=MAX_SIGHTINGS,
        description="Sightings of one track, which become a track of their own.",
    )


class TrackJoin(Request):
    region_ids: list[Id] = Field(
        min_length=2, max_length=MAX_SIGHTINGS, description="Their whole tracks become one."
    )
    overrule: bool = Field(
        default=False,
        description="If the tracks have different answers, let that of the first region hold for "
        "all. Otherwise the join is refused.",
    )


class Rearranged(Record):
    """The tracks that a split or a join has touched, each as its regions' ids.

    To undo a join, split off each track of `before`. To undo a split, join those of `after`.
    """

    before: list[list[int]]
    after: list[list[int]] = Field(description="The first has the first region that was named.")
    changed_ids: list[int] = Field(description="The regions whose status or labels have changed.")

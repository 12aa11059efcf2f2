"""What the methods and the summary need of each survey, so that its frames need not be kept."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median
from typing import TypeVar

import numpy as np

from benthoscope.api.ecology import ReviewBasis, Summary
from benthoscope.api.frames import ScaleHold, ScaleSource
from benthoscope.api.review import OutlineSource
from benthoscope.arrays import Floats
from benthoscope.ecology.longitudes import unwrapped
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame
from benthoscope_gateway.frames.scale.camera_wording import describe_slight_tilts, describe_tilts
from benthoscope_gateway.reports.history import History
from benthoscope_gateway.reports.methods.cover import describe_cover
from benthoscope_gateway.reports.methods.navigation import describe_navigation
from benthoscope_gateway.reports.species import Species
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.wording import joined

_MOST_NAMED = 4

Key = TypeVar("Key")


@dataclass(frozen=True)
class Imagery:
    """Each list has the least and the greatest value, and is empty if no image has any."""

    sizes: Counter[tuple[int, int]]
    from_video: int
    days: list[date]
    depths_m: list[float]
    latitudes: list[float]
    longitudes: list[float]  # the western and the eastern end
    known: Counter[str]  # the images that have a "day", a "depth" and a "position"
    mm_per_px: float | None  # the median


@dataclass(frozen=True)
class Facts:
    name: str
    summary: Summary
    history: History
    imagery: Imagery
    has_counts: bool
    is_oblique: bool
    animals: int
    sightings: int
    overruled_pairs: int
    with_surround: int
    reviews: Counter[ReviewBasis]
    scales: Counter[ScaleSource]
    scale_holds: Counter[ScaleHold]
    lengths: Counter[t.Agent]
    outlines: Counter[OutlineSource]
    auditors: Counter[t.Agent]
    point_authors: Counter[t.Agent]
    species: Species
    # Sentences that hold for this survey alone.
    on_navigation: list[str]
    on_tilts: list[str]
    on_cover: list[str]


def facts_of(name: str, survey: Survey, history: History) -> Facts:
    frames, animals = survey.counts.frames, survey.counts.census.animals
    counted = [frame for frame in frames if frame.is_counted]
    view_deg = history.optics.field_of_view_deg
    tilted = [f.perspective for f in counted if f.scale_source and f.perspective]
    pairs = {frozenset((f.id, other)) for f in frames for other in f.distinct_from_ids}
    return Facts(
        name=name,
        summary=survey.summary,
        history=history,
        imagery=_imagery(frames),
        has_counts=survey.has_counts,
        is_oblique=any(f.perspective or f.to_metres for f in counted),
        animals=len(animals),
        sightings=sum(len(animal.sightings) for animal in animals),
        overruled_pairs=len(pairs),
        with_surround=sum(bool(f.area_m2 and (f.seabed_share or 1) < 1) for f in counted),
        reviews=Counter(f.reviewed_by for f in counted if f.reviewed_by),
        scales=Counter(f.scale_source for f in counted if f.scale_source),
        scale_holds=Counter(f.scale_hold for f in counted if f.scale_hold),
        lengths=Counter(length.author for length in survey.lengths),
        outlines=Counter(each.source for each in survey.outlined if each.whole_size),
        auditors=Counter(survey.auditors),
        point_authors=added(Counter(cover.authors) for cover in survey.covers),
        species=survey.species,
        on_navigation=[*describe_navigation(survey)],
        on_tilts=[
            *describe_tilts(tilted, view_deg),
            *(f"{sentence}." for sentence in describe_slight_tilts(frames, view_deg)),
        ],
        on_cover=[*describe_cover(survey)],
    )


def _imagery(frames: Sequence[CountedFrame]) -> Imagery:
    days = [f.taken_at.date() for f in frames if f.taken_at]
    depths = [f.depth_m for f in frames if f.depth_m is not None]
    placed = [(f.latitude, f.longitude) for f in frames if None not in (f.latitude, f.longitude)]
    latitudes, longitudes = np.array(placed, float).reshape(-1, 2).T
    scales = [f.metres_per_px for f in frames if f.is_counted and f.area_m2 and f.metres_per_px]
    return Imagery(
        sizes=Counter((f.width, f.height) for f in frames),
        from_video=sum(f.video_time_s is not None for f in frames),
        days=[min(days), max(days)] if days else [],
        depths_m=_ends(np.array(depths)),
        latitudes=_ends(latitudes),
        longitudes=_ends(unwrapped(longitudes)) if placed else [],
        known=Counter(day=len(days), depth=len(depths), position=len(placed)),
        mm_per_px=1000 * median(scales) if scales else None,
    )


def _ends(values: Floats) -> list[float]:
    return [float(values.min()), float(values.max())] if len(values) else []


def added(counters: Iterable[Counter[Key]]) -> Counter[Key]:
    return sum(counters, Counter())


class Study:
    """The surveys of a report. What was done in only some of them is said of those alone."""

    def __init__(self, surveys: Sequence[Facts]) -> None:
        self.surveys = surveys
        self.counted = [each for each in surveys if each.has_counts]

    def having(self, holds: Callable[[Facts], object]) -> list[Facts]:
        """Return those of the surveys with counts for which something holds."""
        return [each for each in self.counted if holds(each)]

    def where(self, some: Sequence[Facts], sentence: str) -> str:
        """Confine a sentence that begins with an ordinary word to some of the surveys."""
        if len(some) == len(self.surveys):
            return sentence
        names = joined([f"“{each.name}”" for each in some])
        which = names if len(some) <= _MOST_NAMED else f"{len(some):,} of the surveys"
        return f"In {which}, {sentence[0].lower()}{sentence[1:]}"

    def each(self, sentences_of: Callable[[Facts], Sequence[str]]) -> Iterator[str]:
        """Yield the surveys' own sentences. Those whose sentences are alike share them."""
        alike: dict[tuple[str, ...], list[Facts]] = {}
        for survey in self.surveys:
            if sentences := tuple(sentences_of(survey)):
                alike.setdefault(sentences, []).append(survey)
        for (first, *rest), some in alike.items():
            if len(self.surveys) == 1:
                yield from (first, *rest)
                continue
            # Their numbers are those of each survey, and no sums.
            names = joined([f"“{each.name}”" for each in some])
            which = "each survey" if len(some) == len(self.surveys) else names
            which = f"each of {which}" if 1 < len(some) < len(self.surveys) else which
            yield from (f"For {which}, {first[0].lower()}{first[1:]}", *rest)

"""The tables with a row for each image: a tidy one, and one with a column for each label."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from benthoscope.ecology.planes import image_area
from benthoscope.formats.tables import Cell, rounded
from benthoscope.metadata.attributes import cells_of, titles_for
from benthoscope_gateway.ecology.counts import CountedFrame
from benthoscope_gateway.ecology.label_rows import ALL, labelling
from benthoscope_gateway.ecology.reviews import SearchScope
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.tables.annotations import ANNOTATION_COLUMNS
from benthoscope_gateway.reports.tables.cells import Rows, joined, time_of

_COLUMNS = (
    *("volume", "filename", "image_id", "transect", "group", "taken_at", "video_time_s"),
    *("latitude", "longitude", "depth_m", "altitude_m", "width_px", "height_px"),
    *("metres_per_px", "scale_source", "scale_hold", "unusable", "is_counted", "owned_share"),
    *("review", "reviewed_by", "not_searched_for", "area_m2", "sampled_area_m2"),
    *("annotations", "animals", "animals_per_m2"),
)


def labels_of_tables(survey: Survey, elsewhere: Iterable[int]) -> list[int | None]:
    """Return the volume's labels at the report's level, and then those of the other volumes."""
    labels_of = labelling(survey.counts.taxonomy, survey.counts.level)
    own = (each.label_id for each in survey.summary.labels)
    return [*dict.fromkeys([*own, *(key for label in elsewhere for key in labels_of([label]))])]


def image_rows(
    survey: Survey,
    volume: str,
    labels: Sequence[int | None],
    attributes: Mapping[str, str],
    groups: Mapping[int, str],
) -> Rows:
    """Yield the tidy table. `attributes` is from `columns_of`, and `groups` by the images' ids."""
    counts = survey.counts

    @cache
    def not_searched_for(scope: SearchScope | None) -> str | None:
        names = [] if survey.can_count(scope, ALL) else [survey.summary.all.name]
        lacking = (key for key in labels if not survey.can_count(scope, key))
        return joined([*names, *map(counts.name, lacking)])

    # A join must not confuse an attribute with a column of the annotations.
    yield *_COLUMNS, *titles_for(attributes.values(), taken=(*_COLUMNS, *ANNOTATION_COLUMNS))
    for frame in counts.frames:
        sampled_m2, is_searched = survey.sampled_area_m2(frame), survey.was_searched(frame, ALL)
        animals = (frame.animals or (0 if is_searched else None)) if frame.is_counted else None
        yield (
            *(volume, frame.filename, frame.id, frame.transect, groups.get(frame.id)),
            *(time_of(frame), frame.video_time_s, frame.latitude, frame.longitude, frame.depth_m),
            *(frame.altitude_m, frame.width, frame.height, *rounded(frame.metres_per_px)),
            *(frame.scale_source, frame.scale_hold, int(frame.unusable), int(frame.is_counted)),
            *(*rounded(frame.owned_share), frame.review, frame.reviewed_by),
            not_searched_for(counts.reviews.scopes.get(frame.id)) if frame.is_reviewed else None,
            *rounded(None if frame.unusable else frame.area_m2, sampled_m2),
            *(frame.annotations, animals),
            *rounded(frame.animals / sampled_m2 if sampled_m2 and is_searched else None),
            *cells_of(frame.attributes, attributes),
        )


def count_rows(
    survey: Survey, volume: str, labels: Sequence[int | None], attributes: Mapping[str, str]
) -> Rows:
    """Yield the table with a column for each label. A prefix keeps titles apart."""
    frames = survey.counts.frames
    filenames: dict[int | None, str] = {frame.id: frame.filename for frame in frames}
    header = (
        *("filename", "transect", "taken_at", "latitude", "longitude", "depth_m", "review"),
        *("counted", "unusable", "overlap_checked", "overlaps", "area_m2", "scale_source", "found"),
        *(f"found: {survey.counts.name(key)}" for key in labels),
        *("reviewed_by", "scale_hold", "altitude_m", "metres_per_px", "image_area_m2"),
        *("found_in_bulk", "owned_share", "whole_area_m2", "annotations", "volume"),
    )
    in_bulk = Counter(animal.frame.id for animal in survey.in_bulk.values())

    @cache
    def zeros(scope: SearchScope | None, is_reviewed: bool) -> dict[int | None, Cell]:
        """A zero is written only where it is a count."""
        return {key: 0 if is_reviewed and survey.can_count(scope, key) else None for key in labels}

    yield *header, *titles_for(attributes.values(), taken=header)
    for frame in frames:
        own = {each.label_id: each.count for each in frame.labels}
        zero = zeros(survey.counts.reviews.scopes.get(frame.id), frame.is_reviewed)
        counts: list[Cell] = [
            frame.found or (0 if frame.is_reviewed else None),
            *(own.get(key, zero[key]) for key in labels),
        ]
        area_m2 = frame.area_m2
        # What an unusable frame shows is in other rows or in no total, and the columns must add up.
        if frame.unusable:
            counts, area_m2 = [None] * len(counts), None
        yield (
            *(frame.filename, frame.transect, time_of(frame)),
            *(frame.latitude, frame.longitude, frame.depth_m, frame.review),
            *map(int, (frame.is_counted, frame.unusable, frame.is_measured)),
            *(filenames.get(frame.overlaps_id), *rounded(area_m2), frame.scale_source),
            *counts,
            *(frame.reviewed_by, frame.scale_hold, frame.altitude_m),
            *rounded(frame.metres_per_px, _image_area_m2(frame)),
            in_bulk[frame.id],
            *(*rounded(frame.owned_share, frame.whole_area_m2), frame.annotations, volume),
            *cells_of(frame.attributes, attributes),
        )


def _image_area_m2(frame: CountedFrame) -> float | None:
    """Return the area of the whole image, with its zones and its surround."""
    if frame.metres_per_px is None or frame.perspective:
        return None
    if frame.to_metres:
        return image_area(np.array(frame.to_metres), (frame.width, frame.height))
    return frame.width * frame.height * frame.metres_per_px**2

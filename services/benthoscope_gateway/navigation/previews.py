"""What a log would give a volume's images, which is shown before it is applied."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sqlalchemy import select

from benthoscope.api import navigation as api
from benthoscope.arrays import Floats, Ints
from benthoscope.errors import InvalidInputError
from benthoscope.navigation import advice
from benthoscope.navigation.columns import LogColumns, table_of
from benthoscope.navigation.fixes import wrapped
from benthoscope.navigation.joining import Joined, Joiner, Outcome, is_within
from benthoscope.navigation.smoothing import points_of
from benthoscope.ordering import natural_order
from benthoscope.wording import counted
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.volumes.metadata.navigation_logs import joiner_of, source_key
from benthoscope_gateway.volumes.metadata.positions import (
    ImageRow,
    images_to_place,
    own_position,
    shot_of,
)

_MOST_FOLDERS = 200


def preview_of(
    backends: Backends,
    volume: t.Volume,
    log: t.NavigationLog,
    options: api.LogOptions,
    report: Callable[[int, int], None],
) -> api.LogPreview:
    """If the log cannot be read like this, the preview has only its columns and the reason."""
    preview = api.LogPreview(log=api.NavigationLog.model_validate(log), options=options, columns=[])
    preview.volume_time_zone = volume.time_zone
    if not log.is_applied and options == preview.log.options != api.LogOptions():
        preview.notes.append(
            "Some settings are filled in from the volume or from an earlier log. Check that they "
            "hold for this one"
        )
    data = backends.store.get(source_key(volume, log))
    table, lines = table_of(data), data.count(b"\n") + 1
    try:
        preview.columns = LogColumns(table, api.LogReading()).shown()
        preview.columns = LogColumns(table, options.reading).shown()
        joiner = joiner_of(
            backends.store, volume, log, options, lambda line: report(min(line, lines), lines)
        )
        with backends.db.reading() as session:
            every = session.execute(images_to_place(volume.id)).all()
            videos = select(t.Video.filename, t.Video.id).filter_by(volume_id=volume.id)
            video_ids = dict(session.execute(videos).all())
        images = [image for image in every if is_within(image.filename, options.within)]
        _describe_log(preview, joiner)
        _describe_images(preview, joiner, images, video_ids)
        if every and not images:
            preview.notes.insert(0, f"The volume has no image in {options.within}")
    except InvalidInputError as error:
        preview.problem = f"{log.name}: {error}"
    return preview


def _describe_log(preview: api.LogPreview, joiner: Joiner) -> None:
    fixes, log = joiner.fixes, joiner.fixes.log
    preview.rows, preview.has_time_zone = len(log.seconds), fixes.is_utc
    preview.positions = int(np.isfinite(log.values[:, 0]).sum())
    preview.notes += log.notes
    if not preview.positions:
        preview.notes.append("The log has no positions, so it gives only depths or heights")
    if log.names:
        return
    preview.first_time, preview.last_time = advice.span_of(fixes.leading.seconds, fixes.is_utc)
    preview.length_m = fixes.length_m
    preview.path = _thinned(fixes.positions.values, fixes.runs)
    if fixes.wild:
        preview.notes.append(f"Left out {counted(fixes.wild, 'position')} far off the path")
    if fixes.unclear_times:
        preview.notes.append(
            f"Left out {counted(fixes.unclear_times, 'row')} of the hour in which summer time "
            "began or ended. To keep them, state the zone as an offset, such as +01:00"
        )
    if log.video_start_s is not None:
        preview.video_start = advice.time_text(log.video_start_s, bool(log.has_zone.any()))


def _describe_images(
    preview: api.LogPreview, joiner: Joiner, images: Sequence[ImageRow], video_ids: dict[str, int]
) -> None:
    shots = [*map(shot_of, images)]
    joined = joiner.join(shots)
    if joiner.fixes.log.names:
        _require_one_image_a_row(joiner, images)
    placed = joined.values[joined.is_placed]
    preview.images, preview.placed = len(images), len(placed)
    preview.covered = int((joined.outcomes == Outcome.COVERED).sum())
    preview.image_places = _thinned(placed, np.arange(len(placed)))
    coverage = _coverage(images, joined, video_ids, joiner.fixes.is_utc)
    preview.coverage = sorted(coverage, key=lambda own: own.covered == own.images)[:_MOST_FOLDERS]
    preview.suggestion = advice.suggestion_for(joiner, shots, joined)
    preview.notes[:0] = [
        *advice.notes_on(joiner, joined),
        *_on_own_positions(joiner, images, joined),
    ]


def _require_one_image_a_row(joiner: Joiner, images: Sequence[ImageRow]) -> None:
    named: dict[int, str] = {}
    for image in images:
        row = joiner.row_named(image.filename)
        if row is not None and named.setdefault(row, image.filename) != image.filename:
            raise InvalidInputError(
                f"one row could be about {named[row]} or {image.filename}. Say which subfolder the "
                "log is about"
            )


def _thinned(degrees: Floats, runs: Ints) -> list[api.PreviewPoint]:
    if not len(runs):
        return []
    count = min(len(runs), api.MAX_PREVIEW_POINTS)
    shown = np.linspace(0, len(runs) - 1, count).round().astype(int)
    starts = np.diff(runs[shown], prepend=-math.inf) > 0
    rows = zip(degrees[shown, 0], wrapped(degrees[shown, 1]), starts, strict=True)
    return [
        api.PreviewPoint(latitude=latitude, longitude=longitude, starts_line=bool(start))
        for latitude, longitude, start in rows
    ]


def _coverage(
    images: Sequence[ImageRow], joined: Joined, video_ids: dict[str, int], is_utc: bool
) -> Iterator[api.Coverage]:
    folders = defaultdict(list)
    for index, image in enumerate(images):
        folders[image.filename.rpartition("/")[0]].append(index)
    for name in sorted(folders, key=natural_order):
        own = folders[name]
        counts = np.bincount(joined.outcomes[own], minlength=len(Outcome)).tolist()
        first_time, last_time = advice.span_of(joined.seconds[own], is_utc)
        yield api.Coverage(
            name=name,
            video_id=video_ids.get(name),
            images=len(own),
            covered=counts[Outcome.COVERED],
            in_gaps=counts[Outcome.IN_A_GAP],
            outside=counts[Outcome.OUTSIDE],
            without_time=counts[Outcome.NO_TIME],
            without_zone=counts[Outcome.NO_ZONE],
            first_time=first_time,
            last_time=last_time,
        )


def _on_own_positions(joiner: Joiner, images: Sequence[ImageRow], joined: Joined) -> Iterator[str]:
    """Compare the log with the positions that images have already, which shows a wrong clock."""
    pairs = [
        (*own, *joined.values[index, :2])
        for index in np.flatnonzero(joined.is_placed).tolist()
        if (own := own_position(images[index]))
    ]
    if pairs:
        degrees = np.array(pairs).T
        apart_m = np.linalg.norm(points_of(*degrees[:2]) - points_of(*degrees[2:]), axis=1)
        fate = "They come back if the log is removed" if joiner.options.replaces else "They stay"
        yield (
            f"There are positions from elsewhere for {counted(len(pairs), 'image')}, typically "
            f"{np.median(apart_m):,.0f} m from the log's. {fate}"
        )

"""The report's tables, as a zip of CSV files."""

import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.ecology import Abundance, FrameCounts, Interval
from benthoscope.ecology.planes import image_area
from benthoscope.formats.tables import Cell, table_lines
from benthoscope.metadata.attributes import cells_of, columns_of, titles_for
from benthoscope_gateway.cover.results import table as cover_table
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.animals import match_marks
from benthoscope_gateway.ecology.audits import counted_units
from benthoscope_gateway.navigation.path_counts import PathCounter
from benthoscope_gateway.navigation.tables import segment_rows
from benthoscope_gateway.reports.credits import name_of
from benthoscope_gateway.reports.history import history_of
from benthoscope_gateway.reports.settings import every_setting
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.substrate import table as substrate_table

Rows = Iterator[Sequence[Cell]]


def write_tables(session: Session, survey: Survey, file: IO[bytes]) -> None:
    tables: dict[str, Rows] = {
        "counts": _counts(survey),
        "abundance": _abundance(survey),
        "transects": _transects(survey),
        "segments": segment_rows(PathCounter(session, survey.volume, survey.counts)),
        "lengths": _lengths(survey),
        "sizes": _sizes(survey),
        "tags": iter([("label", "tag", "found"), *survey.tag_counts()]),
        "accumulation": _accumulation(survey),
        "audit": _audit(session, survey),
        "notes": iter([("note",), *((note,) for note in survey.notes)]),
        "settings": _settings(session, survey),
    }
    if survey.covers:
        tables["cover"] = _cover(survey)
    if survey.substrates:
        tables["substrates"] = _substrates(survey)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, rows in tables.items():
            with archive.open(f"{name}.csv", "w", force_zip64=True) as member:
                member.writelines(line.encode() for line in table_lines(rows))


def _rounded(*numbers: float | None) -> list[Cell]:
    return [None if number is None else float(f"{number:.8g}") for number in numbers]


def _ends(interval: Interval | None) -> list[Cell]:
    return _rounded(interval.value, interval.low, interval.high) if interval else [None] * 3


def _time(frame: FrameCounts) -> str | None:
    """Return the frame's time, with an offset only if its zone is known."""
    if frame.taken_at is None:
        return None
    return (frame.utc_time or frame.taken_at.replace(tzinfo=None)).isoformat()


def _image_area_m2(frame: FrameCounts) -> float | None:
    """Return the area of the whole image, with its zones and its surround."""
    if frame.metres_per_px is None or frame.perspective:
        return None
    if frame.to_metres:
        return image_area(np.array(frame.to_metres), (frame.width, frame.height))
    return frame.width * frame.height * frame.metres_per_px**2


def _counts(survey: Survey) -> Rows:
    """Yield a row for each image, with a column for each label. A prefix keeps titles apart."""
    labels, frames = survey.summary.labels, survey.counts.frames
    filenames: dict[int | None, str] = {frame.id: frame.filename for frame in frames}
    label_ids = [label.label_id for label in labels]
    header = (
        *("filename", "transect", "taken_at", "latitude", "longitude", "depth_m", "review"),
        *("counted", "unusable", "overlap_checked", "overlaps", "area_m2", "scale_source", "found"),
        *(f"found: {label.name}" for label in labels),
        *("reviewed_by", "scale_hold", "altitude_m", "metres_per_px", "image_area_m2"),
        *("found_in_bulk", "owned_share", "whole_area_m2", "annotations"),
    )
    in_bulk = Counter(animal.frame.id for animal in survey.in_bulk.values())
    columns = columns_of(frame.attributes for frame in frames)
    yield *header, *titles_for(columns.values(), taken=header)
    for frame in frames:
        own = {each.label_id: each.count for each in frame.labels}
        # A zero is written only where it is a count.
        counts = [
            frame.found or (0 if frame.is_reviewed else None),
            *(own.get(key, 0 if frame.has_count_of(key) else None) for key in label_ids),
        ]
        area_m2 = frame.area_m2
        # What an unusable frame shows is in other rows or in no total, and the columns must add up.
        if frame.unusable:
            counts, area_m2 = [None] * len(counts), None
        yield (
            *(frame.filename, frame.transect, _time(frame)),
            *(frame.latitude, frame.longitude, frame.depth_m, frame.review),
            *map(int, (frame.is_counted, frame.unusable, frame.is_measured)),
            *(filenames.get(frame.overlaps_id), *_rounded(area_m2), frame.scale_source),
            *counts,
            *(frame.reviewed_by, frame.scale_hold, frame.altitude_m),
            *_rounded(frame.metres_per_px, _image_area_m2(frame)),
            in_bulk[frame.id],
            *(*_rounded(frame.owned_share, frame.whole_area_m2), frame.annotations),
            *cells_of(frame.attributes, columns),
        )


def _bulk_by_transect(survey: Survey, of: Abundance) -> Counter[str | None]:
    """Count the row's annotations that a detector has accepted in bulk."""
    return Counter(
        animal.frame.transect
        for animal in survey.in_bulk.values()
        if of is survey.summary.all or of.label_id in animal.labels
    )


def _abundance(survey: Survey) -> Rows:
    estimates = "total", "per_m2", "recall"
    yield (
        *("label", "found", "found_per_m2"),
        *(f"{name}{end}" for name in estimates for end in ("", "_low", "_high")),
        *("no_estimate_because", "transects", "transect_mean_found_per_m2", "transect_sd"),
        *("kind", "density_frames", "density_found", "density_area_m2", "no_density_because"),
        "found_in_bulk",
    )
    for each in (survey.summary.all, *survey.summary.labels):
        spread = each.between_transects
        yield (
            *(each.name, each.found, *_rounded(each.found_density)),
            *(*_ends(each.total), *_ends(each.density), *_ends(each.recall), each.no_total),
            *((spread.transects, *_rounded(spread.mean, spread.sd)) if spread else [None] * 3),
            *(each.kind, each.density_frames, each.density_found),
            *(*_rounded(each.density_area_m2), each.no_density),
            _bulk_by_transect(survey, each).total(),
        )


def _transects(survey: Survey) -> Rows:
    summary = survey.summary
    yield "transect", "reviewed_frames", "area_m2", "label", "found", "found_per_m2", "has_bulk"
    rows = [(each, _bulk_by_transect(survey, each)) for each in (summary.all, *summary.labels)]
    for transect in summary.transects:
        for each, in_bulk in rows:
            found, area_m2, density = survey.on_transect(transect, each)
            area, per_m2 = _rounded(area_m2, density)
            has_bulk = int(transect.name in in_bulk)
            yield transect.name, transect.frames, area, each.name, found, per_m2, has_bulk


def _cover(survey: Survey) -> Rows:
    yield "cover_survey", *cover_table.HEADER
    for cover in survey.covers:
        for row in cover_table.cover_rows(cover.result, cover.figures.images()):
            yield cover.survey.name, *row


def _substrates(survey: Survey) -> Rows:
    yield "cover_survey", *substrate_table.HEADER
    for name, densities in survey.substrates:
        yield from ((name, *row) for row in substrate_table.substrate_rows(densities))


def _lengths(survey: Survey) -> Rows:
    yield (
        *("filename", "transect", "region_id", "label", "length_px", "length_mm"),
        *("scale_source", "author", "author_kind", "in_bulk", "counted_in"),
    )
    for length in survey.lengths:
        for name in sorted(map(survey.counts.name, length.labels)):
            yield (
                *(length.drawn_on.filename, length.frame.transect, length.region_id, name),
                *_rounded(length.pixels, length.millimetres),
                *(length.drawn_on.scale_source, name_of(length.author), length.author.kind),
                *(int(length.animal_id in survey.in_bulk), length.frame.filename),
            )


def _sizes(survey: Survey) -> Rows:
    yield (
        *("filename", "transect", "region_id", "label", "outline_source"),
        *(
            "length_cm",
            "width_cm",
            "area_cm2",
            "is_cut_off",
            "scale_source",
            "in_bulk",
            "counted_in",
        ),
    )
    for region_id, frame, drawn_on, labels, _, animal_id, source, size in survey.outlined:
        for name in sorted(map(survey.counts.name, labels)):
            if size:
                yield (
                    *(drawn_on.filename, frame.transect, region_id, name, source),
                    *(size.length_cm, size.width_cm, size.area_cm2, int(size.is_cut_off)),
                    *(drawn_on.scale_source, int(animal_id in survey.in_bulk), frame.filename),
                )


def _settings(session: Session, survey: Survey) -> Rows:
    yield "of", "setting", "value"
    yield from every_setting(survey, history_of(session, survey.volume))


def _accumulation(survey: Survey) -> Rows:
    yield "frames", "labels"
    for size, labels in zip(*survey.species.accumulation(), strict=True):
        yield int(size), *_rounded(labels)


def _audit(session: Session, survey: Survey) -> Rows:
    """Yield every unit that the sample is drawn from, so that the estimate can be checked."""
    yield (
        *("order", "filename", "left", "top", "right", "bottom", "frozen_found", "frozen_likely"),
        *("in_estimate", "marked", "missed", "author", "author_kind", "owned_share", "weight"),
    )
    if not (audit := survey.summary.audit):
        return
    authors: dict[int | None, t.Agent] = {agent.id: agent for agent in survey.auditors}
    units = counted_units(session, session.get_one(t.Audit, audit.id), survey.counts.frames)
    for order, unit in enumerate(units, start=1):
        marking: Sequence[Cell] = [None] * 4
        if author := authors.get(unit.done_by_id):
            missed = int((match_marks(unit.marked, unit.found) < 0).sum())
            marking = len(unit.marked), missed, name_of(author), author.kind
        frozen = len(unit.found), len(unit.likely)
        yield (
            *(order, unit.frame.filename, *unit.tile, *frozen, int(unit.is_in_estimate), *marking),
            *_rounded(unit.frame.owned_share, unit.weight),
        )

"""The tables of one volume's figures."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy.orm import Session

from benthoscope.api.ecology import Abundance, Interval
from benthoscope.formats.tables import Cell, rounded
from benthoscope_gateway.cover.results import table as cover_table
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.audits import counted_units
from benthoscope_gateway.ecology.groups import NO_TRANSECT, FrameGroup, is_seen
from benthoscope_gateway.reports.credits import name_of
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.tables.cells import Rows
from benthoscope_gateway.substrate import table as substrate_table


def _ends(interval: Interval | None) -> list[Cell]:
    return rounded(interval.value, interval.low, interval.high) if interval else [None] * 3


def _bulk_by_transect(survey: Survey, of: Abundance) -> Counter[str | None]:
    """Count the row's annotations that a detector has accepted in bulk."""
    return Counter(
        animal.frame.transect
        for animal in survey.in_bulk.values()
        if of is survey.summary.all or of.label_id in animal.labels
    )


def abundance_rows(survey: Survey) -> Rows:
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
            *(each.name, each.found, *rounded(each.found_density)),
            *(*_ends(each.total), *_ends(each.density), *_ends(each.recall), each.no_total),
            *((spread.transects, *rounded(spread.mean, spread.sd)) if spread else [None] * 3),
            *(each.kind, each.density_frames, each.density_found),
            *(*rounded(each.density_area_m2), each.no_density),
            _bulk_by_transect(survey, each).total(),
        )


def transect_rows(survey: Survey, labels: Sequence[int | None]) -> Rows:
    """A label that only other volumes have is a zero where it was searched for."""
    summary, counts = survey.summary, survey.counts
    own = {each.label_id for each in summary.labels}
    absent = [key for key in labels if key not in own]
    frames = defaultdict(list)
    for frame in filter(is_seen, counts.frames if absent else ()):
        frames[frame.transect or NO_TRANSECT].append(frame)
    yield "transect", "reviewed_frames", "area_m2", "label", "found", "found_per_m2", "has_bulk"
    rows = [(each, _bulk_by_transect(survey, each)) for each in (summary.all, *summary.labels)]
    for transect in summary.transects:
        for each, in_bulk in rows:
            found, area_m2, density = survey.on_transect(transect, each)
            area, per_m2 = rounded(area_m2, density)
            has_bulk = int(transect.name in in_bulk)
            yield transect.name, transect.frames, area, each.name, found, per_m2, has_bulk
        seen = frames[transect.name]
        group = FrameGroup(seen, counts, is_held=bool(summary.no_density))
        for key in absent:
            sampled = None if survey.naming.doubt_about(key) else group.density(key)
            area, per_m2 = rounded(sampled.extent, sampled.value) if sampled else (None, None)
            zero = 0 if any(survey.was_searched(frame, key) for frame in seen) else None
            yield transect.name, transect.frames, area, counts.name(key), zero, per_m2, 0


def cover_rows(survey: Survey) -> Rows:
    yield "cover_survey", *cover_table.HEADER
    for cover in survey.covers:
        for row in cover_table.cover_rows(cover.result, cover.figures.images()):
            yield cover.survey.name, *row


def substrate_rows(survey: Survey) -> Rows:
    yield "cover_survey", *substrate_table.HEADER
    for name, densities in survey.substrates:
        yield from ((name, *row) for row in substrate_table.substrate_rows(densities))


def length_rows(survey: Survey) -> Rows:
    yield (
        *("filename", "transect", "region_id", "label", "length_px", "length_mm"),
        *("scale_source", "author", "author_kind", "in_bulk", "counted_in"),
    )
    for length in survey.lengths:
        for name in sorted(map(survey.counts.name, length.labels)):
            yield (
                *(length.drawn_on.filename, length.frame.transect, length.region_id, name),
                *rounded(length.pixels, length.millimetres),
                *(length.drawn_on.scale_source, name_of(length.author), length.author.kind),
                *(int(length.animal_id in survey.in_bulk), length.frame.filename),
            )


def size_rows(survey: Survey) -> Rows:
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


def accumulation_rows(survey: Survey) -> Rows:
    yield "frames", "labels"
    for size, labels in zip(*survey.species.accumulation(), strict=True):
        yield int(size), *rounded(labels)


def audit_rows(session: Session, survey: Survey) -> Rows:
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
            missed = sum(found is None for _, found in unit.marked)
            marking = len(unit.marked), missed, name_of(author), author.kind
        frozen = len(unit.found), len(unit.likely)
        yield (
            *(order, unit.frame.filename, *unit.tile, *frozen, int(unit.is_in_estimate), *marking),
            *rounded(unit.frame.owned_share, unit.weight),
        )

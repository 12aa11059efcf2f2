"""Writing the tables of all chosen volumes into one zip."""

import tempfile
import zipfile
from contextlib import ExitStack
from typing import IO

from sqlalchemy.orm import Session

from benthoscope.formats.tables import table_lines
from benthoscope.metadata.attributes import columns_of
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.comparison.comparing import Compared
from benthoscope_gateway.frames.datums import notes_on_datum
from benthoscope_gateway.navigation.path_counts import PathCounter
from benthoscope_gateway.navigation.tables import segment_rows
from benthoscope_gateway.reports.history import history_of
from benthoscope_gateway.reports.settings import every_setting
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.surveys import Surveys
from benthoscope_gateway.reports.tables import figures
from benthoscope_gateway.reports.tables.annotations import annotation_rows
from benthoscope_gateway.reports.tables.cells import Rows
from benthoscope_gateway.reports.tables.groups import group_tables
from benthoscope_gateway.reports.tables.images import count_rows, image_rows, labels_of_tables
from benthoscope_gateway.reports.tables.stacking import Stack


def write_tables(
    backends: Backends,
    session: Session,
    surveys: Surveys,
    compared: Compared | None,
    file: IO[bytes],
) -> list[str]:
    """Write the zip, and return the notes on it."""
    groups = compared.groups if compared else {}
    stacks: dict[str, Stack] = {}
    attributes: dict[str, str] = {}
    notes: list[tuple[str, str]] = []
    warnings = [each.text for each in compared.comparison.warnings] if compared else []
    with ExitStack() as spools:
        for survey in surveys:
            volume = surveys.name(survey)
            # An attribute keeps the spelling of the first volume that has it.
            own = columns_of(frame.attributes for frame in survey.counts.frames)
            attributes |= {key: name for key, name in own.items() if key not in attributes}
            own_notes = [*survey.notes, *notes_on_datum(survey.volume)]
            notes += ((volume, note) for note in own_notes)
            tables = _tables_of(session, surveys, survey, attributes, groups)
            tables["notes"] = iter([("note",), *((note,) for note in own_notes)])
            for name, rows in tables.items():
                if name not in stacks:
                    spool = spools.enter_context(tempfile.TemporaryFile(dir=backends.scratch))
                    stacks[name] = Stack(spool)
                stacks[name].add(volume, rows)
        stacks["notes"].add(None, iter([("note",), *((text,) for text in warnings)]))
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, stack in stacks.items():
                stack.write_to(archive.open(f"{name}.csv", "w", force_zip64=True))
            for name, rows in group_tables(compared).items() if compared else ():
                with archive.open(f"{name}.csv", "w", force_zip64=True) as member:
                    member.writelines(line.encode() for line in table_lines(rows))
    return [*surveys.attributed(notes), *warnings]


def _tables_of(
    session: Session,
    surveys: Surveys,
    survey: Survey,
    attributes: dict[str, str],
    groups: dict[int, str],
) -> dict[str, Rows]:
    volume = surveys.name(survey)
    labels = labels_of_tables(survey, surveys.labels_elsewhere(survey))
    settings = every_setting(survey, history_of(session, survey.volume))
    tables: dict[str, Rows] = {
        "images": image_rows(survey, volume, labels, attributes, groups),
        "annotations": annotation_rows(session, survey, volume),
        "counts": count_rows(survey, volume, labels, attributes),
        "abundance": figures.abundance_rows(survey),
        "transects": figures.transect_rows(survey, labels),
        "segments": segment_rows(PathCounter(session, survey.volume, survey.counts)),
        "lengths": figures.length_rows(survey),
        "sizes": figures.size_rows(survey),
        "tags": iter([("label", "tag", "found"), *survey.tag_counts()]),
        "accumulation": figures.accumulation_rows(survey),
        "audit": figures.audit_rows(session, survey),
        "settings": iter([("of", "setting", "value"), *settings]),
    }
    if survey.covers:
        tables["cover"] = figures.cover_rows(survey)
    if survey.substrates:
        tables["substrates"] = figures.substrate_rows(survey)
    return tables

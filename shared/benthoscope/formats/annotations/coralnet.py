"""CoralNet's table of annotations, which has a row for each sample point."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

from benthoscope.api.catalogue import AgentKind
from benthoscope.formats.declaration import TableReader
from benthoscope.formats.marks import Mark, MarkedImages
from benthoscope.formats.questions import Answers
from benthoscope.formats.tables import Columns, Table
from benthoscope.geometry.shapes import Shape

_OWN_COLUMNS = {"name", "labelcode", "labelid", "machinesuggestion1", "dateannotated"}


@dataclass(frozen=True)
class _CoralNetColumns(Columns):
    """Other tables have rows and columns too, so one of CoralNet's own titles is needed."""

    def lacking(self, header: Sequence[str]) -> list[str]:
        return super().lacking(header) or (["name"] if _OWN_COLUMNS.isdisjoint(header) else [])


COLUMNS = _CoralNetColumns(
    ("name|filename|image name|image|file", "row", "column|col"), ("label code|label", "annotator")
)


def parse(table: Table, answers: Answers) -> MarkedImages:
    marked = MarkedImages(sampled_in="CoralNet")
    for row in table:
        with row.reading():
            author = row.words("annotator")
            mark = Mark.drawn(
                sys.intern(row.required("name")),
                Shape.POINT,
                (row.number("column"), row.number("row")),
                label=sys.intern(row.words("label code")),
                author=author,
                author_kind=AgentKind.MODEL if author == "robot" else AgentKind.IMPORTED,
            )
            marked.add_sample_point(mark)
    return marked


READERS = [TableReader("coralnet", "CoralNet table of points", COLUMNS, parse)]

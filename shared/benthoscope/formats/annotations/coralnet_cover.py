"""CoralNet's table of percent cover, which has a row for each image and a column for each label."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from benthoscope.api.exchange import Content, Format
from benthoscope.errors import InvalidInputError
from benthoscope.formats import numbers
from benthoscope.formats.declaration import Annotations, TableReader, Writer
from benthoscope.formats.marks import Context, MarkedImages
from benthoscope.formats.numbers import Notation
from benthoscope.formats.questions import Answers
from benthoscope.formats.tables import Cell, Columns, Row, Table, table_lines
from benthoscope.metadata import attributes
from benthoscope.wording import counted

COLUMNS = Columns(("image name", "annotation status", "points"), ("image id",))
_OF_AN_IMAGE = ("Image ID", "Image name", "Annotation status", "Points")
_FIGURE = re.compile(r"[\d.,]+ ?%?")
_ALL = "ALL IMAGES"


def parse(table: Table, answers: Answers) -> MarkedImages:
    """Keep the figures as attributes of the images. Without points they cannot be a survey."""
    marked, used = MarkedImages(), table.positions.values()
    others = {at: title for at, title in enumerate(table.titles) if title and at not in used}
    with_figures = {at for row in table for at in others if _FIGURE.fullmatch(row.text_at(at))}
    labels = attributes.distinct_names({at: others[at] for at in sorted(with_figures)})
    if unread := [title for at, title in others.items() if at not in labels]:
        marked.notes.append(f"These columns were not read: {', '.join(unread)}")
    for row in table:
        if _ALL in (row.text("image id").upper(), row.text("image name").upper()):
            continue
        with row.reading():
            name, own = row.required("image name"), _attributes(row, labels)
            if marked.image(name).attributes not in (None, own):
                raise InvalidInputError(f"{name} has had other values on an earlier line")
            marked.image(name).attributes = own
    if not marked.images:
        raise InvalidInputError("it has the columns of CoralNet's cover, but no images")
    marked.notes.append(
        "CoralNet's figures were kept as attributes of the images, as they stand. The table has "
        "no points, so it makes no cover survey. For that, import CoralNet's annotations"
    )
    return marked


def _attributes(row: Row, labels: dict[int, str]) -> dict[str, str]:
    own = {
        "CoralNet status": row.text("annotation status"),
        "CoralNet points": f"{row.number('points'):.0f}",
    }
    for at, label in labels.items():
        if text := row.text_at(at):
            # No percentage is in the thousands, so in 12,500 and 12.500 the mark is a decimal one.
            figure = text.removesuffix("%").replace(",", ".")
            percent = numbers.parse(figure, label, lambda: (Notation.DECIMAL_POINT,) * 2)
            if not 0 <= percent <= 100:
                raise InvalidInputError(f"{label} is {text[:40]}, which is no percentage")
            own[f"CoralNet {label} (%)"] = f"{percent:.3f}"
    return attributes.within_limits(own)


def write(_: Annotations, context: Context) -> Iterator[str]:
    return table_lines(_rows(context))


def _rows(context: Context) -> Iterator[Sequence[Cell]]:
    if context.cover is None:
        raise TypeError("A table of cover is written from `context.cover`")
    labels, lines = context.cover
    yield *_OF_AN_IMAGE, *labels
    for number, line in enumerate(lines, start=1):
        status = "Confirmed" if line.is_counted else "Unconfirmed"
        yield number, line.image, status, line.points, *_percent(line.shares)
    if estimated := sum(not line.is_counted for line in lines):
        context.notes.append(
            f"The cover of {counted(estimated, 'image')} is estimated from a sample, and is marked "
            "Unconfirmed. For the intervals and the cover of all images, see the survey's own table"
        )
    elif len(lines) > 1:
        by_label = zip(*(line.shares for line in lines), strict=True)
        yield _ALL, None, None, None, *_percent(map(fmean, by_label))


def _percent(shares: Iterable[float]) -> Iterator[str]:
    return (f"{100 * share:.3f}" for share in shares)


READERS = [TableReader("coralnet-cover", "CoralNet table of cover", COLUMNS, parse)]
WRITER = Writer(
    format=Format.CORALNET_COVER,
    title="CoralNet cover",
    description="Percent cover of each image, in CoralNet's layout",
    ending="coralnet-cover.csv",
    write_text=write,
    content=Content.COVER,
)

"""A survey's cover as one tidy table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from benthoscope.api.cover_results import Bounds, CoverResult, CoverRow, ImageCover
from benthoscope.formats.tables import Cell

HEADER = (
    *("unit", "name", "transect", "images", "points", "labelled_points", "sampled_points"),
    *("artefact_points", "basis", "label", "points_with_label", "cover_percent"),
    *("labelling_low", "labelling_high", "total_low", "total_high", "total_between"),
    *("label_note", "no_cover_because"),
)


def cover_rows(result: CoverResult, images: Iterable[ImageCover]) -> Iterator[Sequence[Cell]]:
    """Yield the rows under `HEADER`: one for each unit and label, or one if a unit is held back."""
    units: Iterable[tuple[str, CoverRow, str | None]] = chain(
        [("survey", result.all, None)],
        (("transect", row, row.name) for row in result.transects),
        (("image", row, row.transect) for row in images),
    )
    for unit, row, transect in units:
        about = (
            *(unit, row.name, transect, row.images, row.points),
            *(row.labelled, row.sampled, row.left_out, row.basis),
        )
        if row.shares is None:
            yield (*about, *[None] * (len(HEADER) - len(about) - 1), row.no_cover)
            continue
        for label, share in zip(result.labels, row.shares, strict=True):
            yield (
                *(*about, label.name, share.labelled, _percent(share.value)),
                *(*_ends(share.labelling), *_ends(share.total), row.total_between),
                *(label.note, None),
            )


def table_notes(result: CoverResult) -> list[str]:
    """Return what a reader of the table must know."""
    held = [result.all.no_cover] if result.all.no_cover else []
    advice = result.needs.advice if result.needs else result.next_step
    return [*held, *result.notes, *([advice] if advice else [])]


def _ends(bounds: Bounds | None) -> tuple[Cell, Cell]:
    return (_percent(bounds.low), _percent(bounds.high)) if bounds else (None, None)


def _percent(share: float) -> float:
    return round(100 * share, 6)

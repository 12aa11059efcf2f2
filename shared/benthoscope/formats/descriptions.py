"""Tags, notes and the sources of outlines, as our own files hold them and as others lose them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from benthoscope.api.fields import MAX_NAME
from benthoscope.api.review import MAX_NOTE, OutlineSource
from benthoscope.errors import InvalidInputError
from benthoscope.formats.annotations.tracks import track_notes
from benthoscope.formats.declaration import Annotations, Writer
from benthoscope.formats.marks import AnnotationTag, Mark
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.lineages import plain
from benthoscope.wording import counted

_SOURCES = {str(source): source for source in OutlineSource}
_LINE_BREAK = re.compile(r"\r\n?")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def tags_cell(mark: Mark) -> str:
    """Return the tags with semicolons between them, or as JSON if that would be ambiguous."""
    names = [tag.name for tag in mark.tags]
    if any(";" in name or name.startswith("[") for name in names):
        return json.dumps(names, ensure_ascii=False)
    return "; ".join(names)


def names_in(cell: str) -> list[str]:
    """Read what `tags_cell` has written."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return [str(name) for name in json.loads(cell)]
    return cell.split(";")


def described(tag_names: Iterable[str], note: str, outline_source: str) -> dict[str, Any]:
    """Return a mark's fields from what a file says, which is checked."""
    names = list(dict.fromkeys(filter(None, map(plain, tag_names))))
    if long := [name for name in names if len(name) > MAX_NAME]:
        raise InvalidInputError(f"the tag {long[0][:40]}… is over {MAX_NAME} characters long")
    note = _CONTROL.sub(" ", _LINE_BREAK.sub("\n", note)).strip()
    if len(note) > MAX_NOTE:
        raise InvalidInputError(f"the note is over {MAX_NOTE:,} characters long")
    source = _SOURCES.get(outline_source.casefold())
    return {"tags": tuple(map(AnnotationTag, names)), "note": note, "outline_source": source}


class Losses:
    """Counts what a format cannot say of the annotations that pass through it."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._counts = writer, Counter[str]()
        self._sightings = Counter[str]()

    def watch(self, annotations: Annotations) -> Iterator[list[Mark]]:
        counts = self._counts
        for marks in annotations:
            mark = marks[0]
            if animal := mark.animal or mark.track:
                self._sightings[animal] += 1
            if all(each.via_track for each in marks):
                counts["unseen"] += 1
            if mark.tags:
                counts["tagged"] += 1
            if mark.note:
                counts["notes"] += 1
            if mark.outline_source == OutlineSource.AUTOMATIC:
                counts["automatic"] += 1
            elif mark.shape == Shape.POINT:
                counts["points"] += 1
            yield marks

    def notes(self) -> Iterator[str]:
        writer, counts = self._writer, self._counts
        if not writer.holds_tracks:
            yield from track_notes(self._sightings.values())
        if counts["unseen"] and not writer.holds_details:
            yield (
                f"The file cannot say that {counted(counts['unseen'], 'sighting')} got the answer "
                "of a track without being looked at. CSV and COCO say so"
            )
        if counts["tagged"] and not writer.holds_tags:
            tagged = counted(counts["tagged"], "annotation")
            yield f"Left out the tags of {tagged}. CSV and COCO hold tags"
        if counts["notes"] and not writer.holds_details:
            yield f"Left out {counted(counts['notes'], 'note')}. CSV and COCO hold notes"
        if counts["automatic"] and not writer.holds_details:
            yield (
                "The file cannot say that nobody has checked "
                f"{counted(counts['automatic'], 'automatic outline')}. CSV and COCO say so"
            )
        if counts["points"] and not writer.holds_points:
            yield (
                f"A small box stands in for {counted(counts['points'], 'point')}, and says nothing "
                "about an animal's size"
            )

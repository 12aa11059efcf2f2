"""VIAME's CSV, which DIVE writes too: a row for each detection, and an id for each track."""

import csv
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Format
from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats.annotations import tracks
from benthoscope.formats.copies.frame_numbers import FrameFinder, Moment
from benthoscope.formats.declaration import Annotations, TextReader, Writer
from benthoscope.formats.documents import head_of, text_of
from benthoscope.formats.marks import Context, Mark, MarkedImages, View, author_in
from benthoscope.formats.moments import numbered_frames
from benthoscope.formats.questions import Answers
from benthoscope.formats.tables import DELIMITERS, Cell, Row, Table, table_lines
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.images.file_kinds import looks_like_image, looks_like_video
from benthoscope.labels.lineages import plain
from benthoscope.ordering import natural_order
from benthoscope.wording import counted

_HEADER = (
    *("# 1: Detection or Track-id", "2: Video or Image Identifier", "3: Unique Frame Identifier"),
    *("4-7: Img-bbox(TL_x", "TL_y", "BR_x", "BR_y)", "8: Detection or Length Confidence"),
    *("9: Target Length (0 or -1 if invalid)", "10-11+: Repeated Species"),
    "Confidence Pairs or Attributes",
)
_EDGES = ("left", "top", "right", "bottom")
_COLUMNS = ("id", "image", "frame", *_EDGES, "confidence", "length")
_FIRST_TITLE = re.compile(r"#\s*1:\s*Detection or Track.id", re.IGNORECASE)
_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
_TIME = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d*)?)")
_RATE = re.compile(r"\bfps\W{1,4}(\d+(?:[.,]\d+)?)", re.IGNORECASE)
_VIEW = re.compile(r"by Benthoscope orientation: (stored|upright)")
_TAG = re.compile(r"\((kp|atr|trk-atr|[+-]?poly|hole|note|mask)\)(.*)", re.DOTALL)
_DETECTOR = "VIAME detector"
_MACHINE = "machine"  # our own attribute, which names the model or program that made a row
_NO_LENGTH = -1
_ROUNDING_PX = 1
_HEAD_AND_TAIL = Question(
    name="head-tail",
    text="Some animals have both a box and a head and tail. An annotation has one shape. "
    "Which is to be kept?",
    choices={"box": "the box, to train on", "line": "the line from head to tail, for lengths"},
)
_MIN_SCORE = Question(
    name="min-score",
    text="Which of a detector's rows are to be read?",
    choices={f"0.{tenths}": f"those that score 0.{tenths} or more" for tenths in range(1, 10)},
)


@dataclass
class _Extras:
    """The cells after a row's ninth."""

    classes: list[tuple[str, float]] = field(default_factory=list)  # each with its score
    polygons: list[list[float]] = field(default_factory=list)
    keypoints: dict[str, list[float]] = field(default_factory=dict)
    machine: str = ""
    has_others: bool = False


@dataclass(frozen=True, slots=True)
class _Naming:
    """What a row says that its animal is, and who says so."""

    labels: tuple[str, ...]
    score: float | None
    credit: str


def _delimiter_of(head: str) -> str | None:
    """Return the separator of a text that starts like a VIAME file."""
    lines = [line for line in islice(head.splitlines(), 100) if line.strip(' ,;\t"')]
    rows = [line for line in lines if not line.lstrip(' "').startswith("#")]
    for delimiter in DELIMITERS:
        cells = next(csv.reader(rows[:1], delimiter=delimiter, skipinitialspace=True), [])
        if _is_detection(cells):
            return delimiter
    if title := next((line for line in lines if _FIRST_TITLE.search(line)), None):
        return max(DELIMITERS, key=title[:40].count)
    return None


def _is_detection(cells: Sequence[str]) -> bool:
    # A row that has only numbers may be MOT's.
    return (
        len(cells) >= len(_COLUMNS)
        and all(_NUMBER.fullmatch(cells[index]) for index in (0, 2, 3, 4, 5, 6))
        and not all(map(_NUMBER.fullmatch, [cells[1], *filter(None, cells[9:10])]))
    )


def parse(data: bytes, answers: Answers) -> MarkedImages:
    head = head_of(data)
    table = Table.without_header(text_of(data), _delimiter_of(head) or ",", _COLUMNS)
    reader = _Reader(answers)
    for row in table:
        with naming(f"line {row.line}"):
            reader.read(row)
    marked = reader.finish()
    if not marked.images and not _FIRST_TITLE.search(head):
        raise InvalidInputError("it is not a VIAME CSV: no row has an id, a frame and a box")
    _drop_low_scores(marked, answers)
    return marked


def _drop_low_scores(marked: MarkedImages, answers: Answers) -> None:
    """Leave out what is below the user's threshold, and tell her of a detector's remaining rows."""
    threshold, before = float(answers.given(_MIN_SCORE) or 0), len(marked.marks)
    marked.marks = [m for m in marked.marks if m.score is None or m.score >= threshold]
    marked.left_out(before - len(marked.marks), f"rows with a score below {threshold}")
    if scores := [mark.score for mark in marked.marks if mark.score is not None]:
        marked.notes.append(
            f"{counted(len(scores), 'row')} with scores from {min(scores):.3g} to "
            f"{max(scores):.3g} came from a detector. To leave out the low scores, delete their "
            "rows before you import the file, or give the command line a threshold such as "
            f"--answer {_MIN_SCORE.name}=0.5"
        )


class _Reader:
    """Collects the rows, which get their labels only when each track's last row is known."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._marked = MarkedImages(view=None)
        self._finder = FrameFinder(answers)
        self._frames: list[int] = []
        self._namings: list[_Naming] = []
        self._simplified = self._with_others = 0

    def read(self, row: Row) -> None:
        if row.text("id").startswith("#"):
            comment = " ".join(row.cells)
            if view := _VIEW.search(comment):
                self._marked.view = View(view[1])
            if rate := _RATE.search(comment):
                self._finder.rate = float(rate[1].replace(",", "."))
            return
        if not self._frames and not any(map(_NUMBER.fullmatch, row.cells[2:7])):
            return  # a title above the rows
        track, frame = row.number("id"), row.number("frame")
        if not (track.is_integer() and frame.is_integer() and frame >= 0):
            raise InvalidInputError("its id and its frame must be whole numbers")
        extras = _extras(row)
        box = _box(row)
        self._marked.add(
            Mark.at(
                sys.intern(self._image(row.text("image"), int(frame))),
                self._geometry(box, extras),
                circle=box.circle,
                track=f"{track:.0f}" if track >= 0 else "",
            )
        )
        self._frames.append(int(frame))
        self._namings.append(_naming_of(row, extras))
        self._with_others += extras.has_others

    def _image(self, identifier: str, frame: int) -> str:
        """Return the image's name, or a name that stands in for it until the images are known."""
        if time := _TIME.fullmatch(identifier):
            hours, minutes, seconds = (float(n.replace(",", ".")) for n in time.groups("0"))
            return self._finder.add(Moment(frame, 3600 * hours + 60 * minutes + seconds))
        if looks_like_video(identifier):
            return self._finder.add(Moment(frame, video=identifier))
        if looks_like_image(identifier) or (identifier.isdecimal() and int(identifier) != frame):
            return identifier
        if not identifier or _NUMBER.fullmatch(identifier):
            return self._finder.add(Moment(frame))
        return identifier

    def _geometry(self, box: Geometry, extras: _Extras) -> Geometry:
        """Return the row's polygon, or else its box or the line from its head to its tail."""
        if len(extras.polygons) == 1:
            polygon = Geometry.checked(Shape.POLYGON, extras.polygons[0])
            if polygon.shape == Shape.POLYGON:
                return polygon
        self._simplified += bool(extras.polygons)
        if not {"head", "tail"} <= extras.keypoints.keys():
            return box
        line = Geometry.checked(Shape.LINE, [*extras.keypoints["head"], *extras.keypoints["tail"]])
        says_no_more = np.allclose(Mark.at("", line).box, box.box, 0, _ROUNDING_PX)
        return line if says_no_more or self._answers.to(_HEAD_AND_TAIL) == "line" else box

    def finish(self) -> MarkedImages:
        marked = self._marked
        if self._finder.moments:
            marked.find_images = self._finder.find
        for name, moment in self._finder.video_times().items():
            marked.images[name].moment = moment
        tracks.drop_false_tracks(marked)
        order = sorted(range(len(marked.marks)), key=self._frames.__getitem__)
        # A track's class is that of its last row that has one.
        of_track = {
            marked.marks[i].track: self._namings[i] for i in order if self._namings[i].labels
        }
        of_track.pop("", None)
        rows, marked.marks = marked.marks, []
        for index in order:
            named = of_track.get(rows[index].track, self._namings[index])
            author, kind = author_in(named.credit)
            group = f"row {index + 1}" if len(named.labels) > 1 else ""
            mark = replace(
                rows[index], score=named.score, author=author, author_kind=kind, group=group
            )
            marked.marks += [replace(mark, label=label) for label in named.labels or [""]]
        marked.left_out(self._simplified, "outlines of several parts. Their boxes were kept")
        marked.left_out(self._with_others, "rows' lengths, attributes, notes, holes or masks")
        return marked


def _box(row: Row) -> Geometry:
    left, top, right, bottom = map(row.number, _EDGES)
    if right < left or bottom < top:
        raise InvalidInputError("the box has a negative size")
    return Geometry.checked(Shape.RECTANGLE, Geometry.of_box(left, top, right, bottom).points)


def _extras(row: Row) -> _Extras:
    extras = _Extras(has_others=(row.optional_number("length") or 0) > 0)
    cells = ((index, row.text_at(index)) for index in range(len(_COLUMNS), len(row.cells)))
    has_tags = False
    for index, cell in cells:
        if tag := _TAG.match(cell):
            has_tags = True
            _read_tag(tag[1], tag[2].split(), extras)
        elif cell and not has_tags:  # after a tag, it is the rest of a note with a comma
            _, score = next(cells, (0, ""))
            value = row.number_in(score, index + 1, f"the score of {cell[:40]}")
            extras.classes.append((sys.intern(plain(cell)), value))
        elif not has_tags and _NUMBER.fullmatch(row.text_at(index + 1)):
            next(cells)  # the score of a class without a name
    return extras


def _read_tag(tag: str, words: Sequence[str], extras: _Extras) -> None:
    def numbers(words: Sequence[str]) -> list[float]:
        if not all(map(_NUMBER.fullmatch, words)):
            raise InvalidInputError(f"its ({tag}) has something other than numbers")
        return [float(word.replace(",", ".")) for word in words]

    if tag in ("poly", "+poly"):
        extras.polygons.append(numbers(words))
    elif tag == "kp" and len(words) == 3 and words[0] in ("head", "tail"):
        extras.keypoints[words[0]] = numbers(words[1:])
    elif (
        tag == "atr"
        and words[:1] == [_MACHINE]
        and author_in(" ".join(words))[1] != AgentKind.IMPORTED
    ):
        extras.machine = " ".join(words[1:])
    else:
        extras.has_others = True


def _naming_of(row: Row, extras: _Extras) -> _Naming:
    """Return the best class. What a person draws has the score 1, and any other is a detector's."""
    best = max((score for _, score in extras.classes), default=1)
    labels = [name for name, score in extras.classes if score == best]
    scores = [best]
    # In a row with a length, the eighth column is the confidence of that length.
    if (row.optional_number("length") or 0) <= 0:
        scores.append(row.optional_number("confidence") or 1)
    score = next((score for score in scores if score > 0 and score != 1), None)
    credit = extras.machine or ("" if score is None else f"{_DETECTOR} ({AgentKind.MODEL})")
    return _Naming(tuple(dict.fromkeys(labels if best == 1 else labels[:1])), score, credit)


def write(annotations: Annotations, context: Context) -> Iterator[str]:
    """Write a row for each annotation, with a frame's time and number, or an image's name."""
    return table_lines(_rows(annotations, context))


def _rows(annotations: Annotations, context: Context) -> Iterator[Sequence[Cell]]:
    yield _HEADER
    frames, rate = _frame_cells(context)
    if rate:
        yield "# metadata", f"fps: {rate:.12g}"
    # DIVE shows images in a browser, which turns them. We can only if their orientation is known.
    is_known = any(facts.orientation is not None for facts in context.images.values())
    view = View.UPRIGHT if is_known else context.view
    yield "# Written by Benthoscope", f"orientation: {view or 'unknown'}"
    track_ids = tracks.TrackNumbers()
    for image in context.each_upright_image(annotations):
        for marks in image.annotations:
            mark = marks[0]
            is_predicted = all(each.is_a_prediction for each in marks)
            score = round(mark.score, 6) if is_predicted and mark.score else 1.0
            labels = dict.fromkeys(each.label for each in marks if each.label)
            row: list[Cell] = [track_ids.of(mark)]
            row += [*frames[image.name], *(round(edge, 2) for edge in mark.box)]
            row += [score, mark.drawn_length_mm or _NO_LENGTH]
            for label in labels:
                row += [label, score]
            row += _shape_cells(mark)
            if is_predicted and mark.author:
                row.append(f"(atr) {_MACHINE} {mark.credit}")
            yield row


def _frame_cells(context: Context) -> tuple[dict[str, tuple[str, int]], float | None]:
    """Return each image's identifier and frame number, and the rate if they are of a video.

    A file has one rate. Where none fits all images, they are numbered in the order of their names.
    """
    frames = numbered_frames(context)
    rates = {frame.rate for frame in frames.values()}
    if len(rates) != 1 or len(frames) < len(context.images):
        if frames:
            context.notes.append(
                "The images are not all from videos of one rate, so frames are named and numbered "
                "like still images"
            )
        names = sorted(context.images, key=natural_order)
        return {name: (name, index) for index, name in enumerate(names)}, None
    are_several = len({frame.video for frame in frames.values()}) > 1
    if are_several:
        context.notes.append(
            "The second column names each row's video. DIVE takes the rows of one video at a time"
        )
    cells = {
        name: (frame.video if are_several else _time_cell(frame.seconds), frame.number)
        for name, frame in frames.items()
    }
    return cells, rates.pop()


def _time_cell(seconds: float) -> str:
    whole, microseconds = divmod(round(seconds * 1e6), 1_000_000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{microseconds:06}"


def _shape_cells(mark: Mark) -> list[str]:
    def spaced(numbers: Sequence[float]) -> str:
        return " ".join(f"{number:.2f}".removesuffix(".00") for number in numbers)

    geometry = mark.geometry
    if geometry.shape == Shape.LINE:
        return [
            f"(kp) head {spaced(geometry.points[:2])}",
            f"(kp) tail {spaced(geometry.points[-2:])}",
        ]
    if mark.detected_outline:
        return [f"(poly) {spaced(mark.detected_outline)}"]
    if (
        not geometry.has_outline
        or Geometry.of_outline(geometry.points).shape == geometry.shape == Shape.RECTANGLE
    ):
        return []
    return [f"(poly) {spaced(geometry.vertices.ravel().tolist())}"]


READERS = [TextReader("viame", "VIAME CSV", lambda head: bool(_delimiter_of(head)), parse)]
WRITER = Writer(
    format=Format.VIAME,
    title="VIAME CSV",
    description="Tracks of boxes and outlines, for VIAME and DIVE",
    ending="viame.csv",
    write_text=write,
    holds_tracks=True,
    numbers_frames=True,
)

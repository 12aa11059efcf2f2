"""The MOT challenge's ground truth, as TrackEval and CVAT read it. It is only written."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from benthoscope.api.exchange import Format
from benthoscope.formats.annotations.tracks import TrackNumbers
from benthoscope.formats.declaration import Annotations, Writer
from benthoscope.formats.marks import AnnotatedImage, Context
from benthoscope.formats.moments import NumberedFrame, numbered_frames
from benthoscope.formats.tables import table_lines
from benthoscope.geometry.shapes import Box
from benthoscope.ordering import natural_order

_SEQUENCES = "seqmap.txt"
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]+")
_MAX_NAME = 100


class _Sighting(NamedTuple):
    box: Box
    class_number: int
    score: float | None  # of a model's own finding


@dataclass
class _Sequence:
    """The frames of one video, or the still images of one folder."""

    rate: float = 1
    size: tuple[int, int] | None = None
    images: dict[int, str] = field(default_factory=dict)  # by frame number, from 1
    # By frame and track, since MOT allows a track only once on a frame.
    sightings: dict[tuple[int, int], _Sighting] = field(default_factory=dict)
    tracks: TrackNumbers = field(default_factory=lambda: TrackNumbers(start=1))


def write(annotations: Annotations, context: Context) -> Iterator[tuple[str, str]]:
    """Yield each file's name and text. Several sequences get a folder each."""
    frames = numbered_frames(context)
    places = _places(context, frames)
    sequences: dict[str, _Sequence] = defaultdict(_Sequence)
    further_labels = 0
    for image in context.each_upright_image(annotations):
        source, number = places[image.name]
        sequence = sequences[source]
        sequence.rate = frames[image.name].rate if image.name in frames else 1
        _add(sequence, number, image, context)
        further_labels += sum(len({m.label for m in marks}) - 1 for marks in image.annotations)
    names = _sequence_names(sequences, context.name)
    for source, sequence in sequences.items():
        folder = f"{names[source]}/" if len(sequences) > 1 else ""
        for name, text in _files(names[source], sequence, context):
            yield folder + name, text
    yield _SEQUENCES, "".join(f"{name}\n" for name in ("name", *names.values()))
    context.left_out(further_labels, "further labels, since MOT gives each box one class")
    if any(sequence.size is None for sequence in sequences.values()):
        context.notes.append("seqinfo.ini lacks the size of the images. Delete that file for CVAT")


def _places(context: Context, frames: Mapping[str, NumberedFrame]) -> dict[str, tuple[str, int]]:
    """Return each image's video or folder, and its frame number there."""
    places = {name: (frame.video, frame.number + 1) for name, frame in frames.items()}
    counts: Counter[str] = Counter()
    for name in sorted((name for name in context.images if name not in frames), key=natural_order):
        folder = f"{name.rpartition('/')[0]}/"
        counts[folder] += 1
        places[name] = folder, counts[folder]
    return places


def _add(sequence: _Sequence, number: int, image: AnnotatedImage, context: Context) -> None:
    sequence.size = sequence.size or image.facts.size
    sequence.images.setdefault(number, image.name)
    for marks in image.annotations:
        mark = marks[0]
        is_predicted = all(each.is_a_prediction for each in marks)
        score = (mark.score or 1) if is_predicted else None
        sighting = _Sighting(mark.box, context.class_number(mark.label) + 1, score)
        sequence.sightings.setdefault((number, sequence.tracks.of(mark)), sighting)


def _sequence_names(sources: Mapping[str, object], default: str) -> dict[str, str]:
    """Return names that differ, and that any file system and any list of sequences can hold."""
    names, taken = {}, set[str]()
    for number, source in enumerate(sources, start=1):
        text = source if source.endswith("/") else source.removesuffix(PurePosixPath(source).suffix)
        name = _NOT_IN_A_NAME.sub("-", text.strip("/") or default)[-_MAX_NAME:].strip("-")
        name = name or "sequence"
        while name.casefold() in taken:
            name = f"{name}-{number}"
        taken.add(name.casefold())
        names[source] = name
    return names


def _files(name: str, sequence: _Sequence, context: Context) -> Iterator[tuple[str, str]]:
    rows = [
        (_start_of_row(*key, each.box), each) for key, each in sorted(sequence.sightings.items())
    ]
    yield "gt/gt.txt", "".join(f"{start},1,{each.class_number},1\n" for start, each in rows)
    yield "gt/labels.txt", "".join(f"{label}\n" for label in context.classes)
    if rows and all(each.score for _, each in rows):
        yield f"{name}.txt", "".join(f"{start},{each.score:.6g},-1,-1,-1\n" for start, each in rows)
    # CVAT wants exactly these keys, and a whole number for the rate.
    facts = {"name": name, "imDir": "img1", "frameRate": max(round(sequence.rate), 1)}
    facts["seqLength"] = max(sequence.images)
    if sequence.size:
        facts["imWidth"], facts["imHeight"] = sequence.size
    facts["imExt"] = ".jpg"
    yield "seqinfo.ini", "[Sequence]\n" + "".join(f"{k}={value}\n" for k, value in facts.items())
    yield "frames.csv", "".join(table_lines([("frame", "image"), *sorted(sequence.images.items())]))


def _start_of_row(frame: int, track: int, box: Box) -> str:
    return f"{frame},{track},{box.left:.2f},{box.top:.2f},{box.width:.2f},{box.height:.2f}"


WRITER = Writer(
    format=Format.MOT,
    title="MOT",
    description="Tracks of boxes, for TrackEval and CVAT",
    ending="mot.zip",
    folder_entries=("gt", _SEQUENCES),
    write_files=write,
    holds_tracks=True,
    numbers_frames=True,
    holds_authors=False,
    numbers_classes=True,
)

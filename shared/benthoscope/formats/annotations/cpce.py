"""CPCe's point counts. What a file has beside its points is kept, and written back."""

import sys
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import PureWindowsPath

from benthoscope.api.exchange import Content, Format
from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats import cpce_files
from benthoscope.formats.cpce_files import CpceFile, CpcePoint
from benthoscope.formats.declaration import Annotations, FolderReader, TextReader, Writer
from benthoscope.formats.marks import AnnotatedImage, Context, Mark, MarkedImages
from benthoscope.formats.names import relative_name, without_suffix
from benthoscope.formats.questions import Answers
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.lineages import folded, plain
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted

_TITLE, _FOLDER = "CPCe files", "cpc"
# How many of a file's units make a pixel depends on the screen: 15 at 96 dpi, and 12 at 120.
_UNITS = 15, 12
# What CoralNet writes where CPCe keeps the size of its window, and its empty header.
_SHOWN_SIZE, _FIELDS = (14400, 10800), ('""',) * 28


def parse(data: bytes, answers: Answers) -> MarkedImages:
    return parse_folder({"": data}, answers)


def parse_folder(files: Mapping[str, bytes], answers: Answers) -> MarkedImages:
    marked = MarkedImages(sampled_in="CPCe", states_proportions=True)
    for name, data in files.items():
        with naming(name) if name else nullcontext():
            for file in cpce_files.files_in(cpce_files.text_of(data)):
                _add(marked, file)
    if not marked.sample_points:
        raise InvalidInputError("it holds no .cpc file with points")
    return marked


def _add(marked: MarkedImages, file: CpceFile) -> None:
    name, text = sys.intern(file.image_path.replace("\\", "/")), file.text()
    facts = marked.image(name)
    if facts.cpce_text:
        (earlier,) = cpce_files.files_in(facts.cpce_text)
        if earlier.points != file.points:
            raise InvalidInputError(
                f"another file has other points or codes for {file.image_path}. Import them apart"
            )
        return
    width, height = file.size
    units = next((each for each in _UNITS if not width % each and not height % each), _UNITS[0])
    facts.size = max(round(width / units), 1), max(round(height / units), 1)
    facts.cpce_text = text
    for point in file.points:
        place = round(point.x / units, 2), round(point.y / units, 2)
        label = sys.intern(plain(point.code))
        marked.add_sample_point(Mark.drawn(name, Shape.POINT, place, label=label))


def write(points: Annotations, context: Context) -> Iterator[tuple[str, bytes]]:
    taken: set[str] = set()
    by_machines, without_paths, misspelt = 0, 0, []
    for image in context.each_image(points):
        if not image.annotations:
            continue
        file = _file_of(image, context)
        stem = relative_name(image.name)
        if folded(without_suffix(stem)) not in taken:
            stem = without_suffix(stem)
        taken.add(folded(stem))
        data = file.text().encode(cpce_files.ENCODING, errors="replace")
        yield f"{_FOLDER}/{stem}.cpc", data
        by_machines += sum(bool(m.label) and m.is_a_prediction for m, *_ in image.annotations)
        without_paths += not (file.code_file and PureWindowsPath(file.image_path).drive)
        if data.decode(cpce_files.ENCODING) != file.text():
            misspelt.append(image.name)
    if by_machines:
        context.notes.append(
            f"Left the code empty for {counted(by_machines, 'point')} that only a machine has "
            "labelled, since CPCe cannot say so"
        )
    if without_paths:
        context.notes.append(
            "CPCe needs the full paths of the code file and the image, which are missing in "
            f"{counted(without_paths, 'file')}. Give both as they are on the computer that runs it"
        )
    if misspelt:
        context.notes.append(
            "Letters that CPCe cannot hold became question marks in the files for "
            f"{listed(misspelt)}"
        )


def _file_of(image: AnnotatedImage, context: Context) -> CpceFile:
    """Return the file that the image's points came from, or a new one, with today's labels."""
    if image.facts.size is None:
        raise InvalidInputError(f"CPCe needs the size of {image.name}. Give --images")
    width, height = image.facts.size
    text = image.facts.cpce_text
    file = next(cpce_files.files_in(text)) if text else _empty_file(image.name, width, height)
    earlier: dict[tuple[int, int], deque[CpcePoint]] = defaultdict(deque)
    for point in file.points:
        earlier[round(point.x), round(point.y)].append(point)
    points = []
    for number, (mark, *_) in enumerate(image.annotations, start=1):
        x, y = round(mark.x * file.size[0] / width), round(mark.y * file.size[1] / height)
        point = earlier[x, y].popleft() if earlier[x, y] else CpcePoint(x, y, str(number), "", "")
        points.append(point._replace(code=_code(mark, point.code, context)))
    folder, code_file = context.cpce_paths
    path = str(PureWindowsPath(folder, relative_name(image.name))) if folder else file.image_path
    return replace(file, code_file=code_file or file.code_file, image_path=path, points=points)


def _empty_file(name: str, width: int, height: int) -> CpceFile:
    units = _UNITS[0]
    right, bottom = (width - 1) * units, (height - 1) * units
    corners = [(0, bottom), (right, bottom), (right, 0), (0, 0)]
    size = width * units, height * units
    return CpceFile("", name.replace("/", "\\"), size, _SHOWN_SIZE, corners, [], _FIELDS)


def _code(mark: Mark, earlier: str, context: Context) -> str:
    """Return the label's name, or the point's earlier code if that still means this label."""
    if mark.is_a_prediction:
        return ""
    synonyms = context.labels[mark.label].synonyms if mark.label in context.labels else ()
    return earlier if folded(earlier) in map(folded, (mark.label, *synonyms)) else mark.label


def _starts_a_file(head: str) -> bool:
    first, second, *_ = [*filter(str.strip, head[:20_000].splitlines()), "", ""]
    # A table may have two texts and four numbers in a row, but then its next row has too.
    return bool(cpce_files.FIRST_LINE.fullmatch(first)) and second.count(",") <= 1


READERS = [
    TextReader("cpce", _TITLE, _starts_a_file, parse),
    FolderReader("cpce", _TITLE, {".cpc"}, bool, parse_folder),
]
WRITER = Writer(
    format=Format.CPCE,
    title="CPCe",
    description="A .cpc file for each image, with people's labels only",
    ending="cpce.zip",
    write_files=write,
    folder_entries=(_FOLDER,),
    content=Content.SAMPLE_POINTS,
    needs_cpce_paths=True,
)

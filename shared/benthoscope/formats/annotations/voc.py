"""Pascal VOC: an XML file for each image, with a box for each object."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from benthoscope.api.exchange import Format
from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats.declaration import Annotations, FolderReader, TextReader, Writer
from benthoscope.formats.documents import check_count, head_of, load_xml
from benthoscope.formats.marks import (
    UNLABELLED,
    AnnotatedImage,
    Context,
    ImageFacts,
    Mark,
    MarkedImages,
    View,
    by_label,
)
from benthoscope.formats.names import relative_name, without_suffix
from benthoscope.formats.questions import Answers
from benthoscope.geometry.shapes import Box, Geometry, Shape
from benthoscope.labels.lineages import plain

_FOLDER, _OUR_DATABASE = "Annotations", "Benthoscope"
_EDGES = ("xmin", "ymin", "xmax", "ymax")
_START = re.compile(r"(\s|<\?[^>]*>|<!--[^>]*>)*+<(!DOCTYPE\s+)?annotation[\s>/\[]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_IMAGE_NAMES = Question(
    name="image-names",
    text="Some XML files are named after one image and name another inside, as happens when files "
    "are renumbered. Which name is right?",
    choices={"files": "the name of each XML file", "contents": "the filename that is inside it"},
)


@dataclass
class _Page:
    """What one XML file holds. Its marks do not have their image's name yet."""

    filename: str
    facts: ImageFacts
    marks: list[Mark]
    placeless: int  # objects without a box
    is_ours: bool
    view: View | None  # which only our own files state


def _is_voc(head: str) -> bool:
    return bool(_START.match(head))


def parse_file(data: bytes, _: Answers) -> MarkedImages:
    page = _page(data)
    if not page.filename:
        raise InvalidInputError("it does not name its image. Give its folder, or a zip of that")
    return _joined({page.filename: page})


def parse_folder(files: Mapping[str, bytes], answers: Answers) -> MarkedImages:
    pages, others = {}, []
    check_count(sum(data.count(b"<object") for data in files.values()))
    for name, data in files.items():
        with naming(name):
            if _is_voc(head_of(data)):
                pages[PurePosixPath(name)] = _page(data)
            else:
                others.append(name)
    if not pages:
        raise InvalidInputError("it holds no Pascal VOC file")
    own_names = _own_names(pages)
    names = _image_names(pages, own_names, answers)
    marked = _joined({names[path]: page for path, page in pages.items()})
    # Images are often renamed together with their XML files, whose contents then are out of date.
    marked.original_names = {names[p]: own_names[p] for p in pages if _is_renamed(p, pages[p])}
    if others:
        marked.left_out(len(others), f"XML files that are not Pascal VOC, such as {others[0]}")
    return marked


def _own_names(paths: Iterable[PurePosixPath]) -> dict[PurePosixPath, str]:
    """Return each file's name as that of an image, without the folders that all of them share."""
    folders = {p: [f for f in p.parts[:-1] if f.casefold() != _FOLDER.casefold()] for p in paths}
    levels = zip(*folders.values(), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return {path: "/".join([*own[shared:], path.stem]) for path, own in folders.items()}


def _stem(name: str) -> str:
    return without_suffix(PurePosixPath(name).name).casefold()


def _is_renamed(path: PurePosixPath, page: _Page) -> bool:
    return _stem(page.filename) != _stem(path.stem)


def _image_names(
    pages: Mapping[PurePosixPath, _Page], own_names: Mapping[PurePosixPath, str], answers: Answers
) -> dict[PurePosixPath, str]:
    """Return the name of each file's image. Namesakes are told apart by where their files lie."""
    stems = {_stem(path.stem) for path in pages}
    uses = Counter(page.filename for page in pages.values())
    is_open = any(
        _is_renamed(path, page) and _stem(page.filename) in stems and uses[page.filename] == 1
        for path, page in pages.items()
    )
    by_files = (answers.to if is_open else answers.given)(_IMAGE_NAMES) == "files"
    names = {}
    for path, page in pages.items():
        is_usable = page.filename and uses[page.filename] == 1 and not by_files
        suffix = page.filename.removeprefix(without_suffix(page.filename))
        own = (
            own_names[path] if _is_renamed(path, page) else without_suffix(own_names[path]) + suffix
        )
        names[path] = page.filename if is_usable else own
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise InvalidInputError(f"two XML files are about the image {twice[0]}")
    return names


def _joined(pages: Mapping[str, _Page]) -> MarkedImages:
    # labelImg writes no file for an image in which nothing was drawn.
    marked = MarkedImages(may_omit_empty=not all(page.is_ours for page in pages.values()))
    views = {page.view for page in pages.values()}
    marked.view = views.pop() if len(views) == 1 else None
    for name, page in pages.items():
        marked.image(name).take_over(page.facts)
        # An object has one name, so an animal with two labels is there twice.
        uses = Counter(mark.geometry for mark in page.marks)
        groups: dict[Geometry, str] = {}
        for mark in page.marks:
            if uses[mark.geometry] > 1:
                groups.setdefault(mark.geometry, f"object {len(marked.marks) + 1}")
            marked.marks.append(replace(mark, filename=name, group=groups.get(mark.geometry, "")))
        page.marks.clear()
    marked.left_out(sum(page.placeless for page in pages.values()), "objects that have no box")
    return marked


def _page(data: bytes) -> _Page:
    root = load_xml(data)
    if root.tag != "annotation":
        raise InvalidInputError("it is not Pascal VOC, whose outermost element is annotation")
    filename = _text(root, "filename") or _text(root, "path")
    is_ours = _text(root, "source/database") == _OUR_DATABASE
    # Our own files are there for every image of a volume, whether anybody has looked at it or not.
    is_reviewed = {"1": True, "0": False}.get(_text(root, "reviewed")) if is_ours else True
    facts = ImageFacts(_size(root), is_reviewed=is_reviewed)
    objects = [each for each in root.iterfind("object") if _text(each, "deleted") != "1"]
    marks = []
    for number, element in enumerate(objects, start=1):
        with naming(f"object {number}"):
            if mark := _mark(element):
                marks.append(mark)
    view = {str(view): view for view in View}.get(_text(root, "source/orientation"))
    placeless = len(objects) - len(marks)
    return _Page(filename.replace("\\", "/"), facts, marks, placeless, is_ours, view)


def _text(parent: Element, path: str) -> str:
    return parent.findtext(path, "").strip()


def _number(parent: Element, path: str) -> float:
    text = _text(parent, path)
    try:
        # Tools that follow the computer's language write decimal commas.
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InvalidInputError(
            f"{parent.tag if path == '.' else path} is {text[:40]!r}, which is not a number"
        )
    return value


def _size(root: Element) -> tuple[int, int] | None:
    """Return the stated size. Tools that have not opened the image write 0, or nothing."""
    if not (_text(root, "size/width") and _text(root, "size/height")):
        return None
    width, height = round(_number(root, "size/width")), round(_number(root, "size/height"))
    return (width, height) if min(width, height) > 0 else None


def _mark(element: Element) -> Mark | None:
    """Return an object's mark. The boxes of its parts, such as a head, are not its own."""
    box, outline = _box(element), _outline(element)
    geometry = outline or box
    if geometry is None:
        return None
    label = plain(_text(element, "name"))
    scores = (_number(element, tag) for tag in ("score", "confidence") if _text(element, tag))
    return Mark.at(
        "",
        geometry,
        circle=(box or geometry).circle,
        label="" if label == UNLABELLED else label,
        score=next(scores, None),
    )


def _box(element: Element) -> Geometry | None:
    if (turned := element.find("robndbox")) is not None:  # from roLabelImg
        x, y, width, height, angle = (_number(turned, t) for t in ("cx", "cy", "w", "h", "angle"))
        box = Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        return Geometry.of_turned_box(box, math.degrees(angle))
    if (edges := element.find("bndbox")) is None:
        return None
    numbers = [_number(edges, tag) for tag in _EDGES]
    (left, right), (top, bottom) = sorted(numbers[::2]), sorted(numbers[1::2])
    # Whole numbers count pixels from 1 and include both ends. CVAT's and all others are edges.
    if element.find("attributes") is None and all(number.is_integer() for number in numbers):
        left, top = (edge - 1 if edge > 0 else edge for edge in (left, top))
    attributes = {_text(each, "name"): each for each in element.iterfind("attributes/attribute")}
    degrees = _number(attributes["rotation"], "value") if "rotation" in attributes else 0
    return Geometry.of_turned_box(Box(left, top, right, bottom), degrees)


def _outline(element: Element) -> Geometry | None:
    """Return the polygon, whose vertices are numbered elements (x1, y1, ...) or LabelMe's pt."""
    polygon = element.find("polygon")
    if polygon is None:
        return None
    numbers = [_number(point, axis) for point in polygon.iterfind("pt") for axis in "xy"]
    children = {child.tag: child for child in polygon}
    for index in range(1, len(children) // 2 + 1):
        if f"x{index}" in children and f"y{index}" in children:
            numbers += [_number(children[f"{axis}{index}"], ".") for axis in "xy"]
    return Geometry.checked(Shape.POLYGON, numbers) if numbers else None


def write(annotations: Annotations, context: Context) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each file. Images are upright, as labelImg and CVAT show them."""
    owners: dict[str, str] = {}
    stems, sizeless = [], 0
    for image in context.each_upright_image(annotations):
        stem = without_suffix(relative_name(image.name))
        if (owner := owners.setdefault(stem.casefold(), image.name)) != image.name:
            raise InvalidInputError(f"Pascal VOC cannot tell {owner} from {image.name}. Rename one")
        marks = [same[0] for annotation in image.annotations for same in by_label(annotation)]
        stems.append(stem)
        sizeless += image.facts.size is None
        # Only an image whose orientation is known can have been turned upright.
        view = context.view if image.facts.orientation is None else View.UPRIGHT
        yield f"{_FOLDER}/{stem}.xml", _document(image, marks, view)
    if sizeless:
        context.notes.append(
            f"{sizeless:,} images have no width and height, which Pascal VOC expects. Give --images"
        )
    yield "ImageSets/Main/default.txt", "".join(f"{stem}\n" for stem in stems)


def _document(image: AnnotatedImage, marks: Iterable[Mark], view: View | None) -> str:
    root, size = Element("annotation"), image.facts.size
    _add(root, folder="JPEGImages", filename=image.name)
    _add(SubElement(root, "source"), database=_OUR_DATABASE, orientation=view or "unknown")
    if size:
        _add(SubElement(root, "size"), width=size[0], height=size[1], depth=3)
    _add(root, segmented=0)
    if image.facts.is_reviewed is not None:
        _add(root, reviewed=int(image.facts.is_reviewed))
    for mark in marks:
        _add_object(root, mark, size)
    indent(root)
    return f"{tostring(root, encoding='unicode')}\n"


def _add_object(root: Element, mark: Mark, size: tuple[int, int] | None) -> None:
    """Add a box in whole pixels, which many programs need, cut off at the image's edge."""
    box = left, top, right, bottom = tuple(round(edge) for edge in mark.box)
    width, height = size or (max(right, 1), max(bottom, 1))
    left, top = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
    right, bottom = max(min(right, width), left + 1), max(min(bottom, height), top + 1)
    element = SubElement(root, "object")
    is_cut = min(box) < 0 or box[2] > width or box[3] > height
    _add(element, name=mark.label or UNLABELLED, pose="Unspecified", truncated=int(is_cut))
    _add(element, difficult=0)
    if mark.is_a_prediction and mark.score is not None:
        _add(element, score=round(mark.score, 6))
    _add(SubElement(element, "bndbox"), xmin=left + 1, ymin=top + 1, xmax=right, ymax=bottom)


def _add(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = _NOT_IN_XML.sub("", str(value))


def _has_voc(files: Mapping[str, bytes]) -> bool:
    return any(_is_voc(head_of(data)) for data in files.values())


READERS = [
    TextReader("voc", "Pascal VOC", _is_voc, parse_file),
    FolderReader("voc", "Pascal VOC", {".xml"}, _has_voc, parse_folder),
]
WRITER = Writer(
    format=Format.VOC,
    title="Pascal VOC",
    description="Boxes, in an XML file for each image",
    ending="voc.zip",
    write_files=write,
    folder_entries=(_FOLDER, "ImageSets"),
    holds_authors=False,
)

"""Tells a file's format from its content, and writes any format."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from benthoscope.api.exchange import Format
from benthoscope.errors import InvalidInputError, TooLargeError
from benthoscope.formats import documents, metadata_csv
from benthoscope.formats.annotations import biigle, circle_csv, coco, fathomnet, ifdo, squidle, yolo
from benthoscope.formats.documents import MAX_BYTES
from benthoscope.formats.marks import Context, Mark, MarkedImages
from benthoscope.formats.names import is_url
from benthoscope.formats.tables import Table
from benthoscope.labels import biigle_tree
from benthoscope.labels import table as label_table

Annotations = Iterable[list[Mark]]

_REPORT = "BIIGLE report"
_TABLES = {
    "circle CSV": (circle_csv.COLUMNS, circle_csv.parse),
    _REPORT: (biigle.COLUMNS, lambda table: biigle.parse([table])),
    "SQUIDLE+ export": (squidle.COLUMNS, squidle.parse),
    "FathomNet table": (fathomnet.COLUMNS, fathomnet.parse),
    "BIIGLE label table": (biigle_tree.COLUMNS, biigle_tree.parse),
    "table of image labels": (metadata_csv.LABEL_COLUMNS, metadata_csv.parse),
    "metadata table": (metadata_csv.COLUMNS, metadata_csv.parse),
    "label table": (label_table.COLUMNS, label_table.parse),
}
_TEXTS: dict[Format, Callable[[Annotations, Context], Iterator[str]]] = {
    Format.CSV: circle_csv.write,
    Format.COCO: coco.write,
    Format.BIIGLE: biigle.write,
    Format.IFDO: ifdo.write,
    Format.FATHOMNET: fathomnet.write,
    Format.IMAGE_LABELS: metadata_csv.write_labels,
    Format.LABELS: label_table.write,
}
FOLDERS: dict[Format, Callable[[Annotations, Context], Iterable[tuple[str, str]]]] = {
    Format.YOLO: yolo.write,
    Format.BIIGLE_LABELS: biigle_tree.write,
}
_WHOLE_FILES = {".csv", ".tsv", ".json"}
_YOLO_LINE = re.compile(r"\s*\d+( +-?[\d.e-]+){4,} *(\r?\n|$)")


def read_marks(path: Path) -> MarkedImages:
    try:
        marked = parse(bytes_of(path))
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from error
    marked.name = marked.name or path.stem
    return marked


def bytes_of(path: Path) -> bytes:
    """A YOLO dataset is many files. It is given by its folder or its data.yaml, and is zipped."""
    if path.is_dir() or _is_yolo_dataset(path):
        folder = path if path.is_dir() else path.parent
        found = (file for file in folder.rglob("*") if file.suffix.lower() in yolo.SUFFIXES)
        files = {file.relative_to(folder).as_posix(): file for file in found if file.is_file()}
        # The names of the classes lie beside a folder of labels.
        if folder.name == "labels":
            beside = (
                folder.parent / name for name in ("data.yaml", "classes.txt", yolo.UNREVIEWED)
            )
            files = {f"labels/{name}": file for name, file in files.items()}
            files |= {file.name: file for file in beside if file.is_file()}
    else:
        files = {"": path}
    if sum(file.stat().st_size for file in files.values()) > MAX_BYTES:
        raise TooLargeError(f"{path} is over the limit of {MAX_BYTES >> 20} MB")
    if "" in files:
        return path.read_bytes()
    archive = io.BytesIO()
    zip_files(((name, file.read_bytes()) for name, file in files.items()), archive)
    return archive.getvalue()


def _is_yolo_dataset(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return False
    with path.open("rb") as file:
        return bool(re.search(rb"(?m)^(\xef\xbb\xbf)?names\s*:", file.read(1 << 16)))


def parse(data: bytes) -> MarkedImages:
    if data.startswith(b"PK") and data[2:4] in (b"\3\4", b"\5\6"):
        return _parse_archive(data)
    text = documents.text_of(data)
    if text.lstrip().startswith(("{", "[")):
        document = documents.load_json(text)
        is_ifdo = isinstance(document, dict) and ifdo.HEADER in document
        return ifdo.parse(document) if is_ifdo else coco.parse(document)
    if re.search(rf"(?m)(^|\r)['\"]?{ifdo.HEADER}['\"]? *:", text):
        return ifdo.parse(documents.load_yaml(text))
    if _YOLO_LINE.match(text[:2000]):
        raise InvalidInputError("it is one image's YOLO labels. Give their folder, or a zip of it")
    table = _table(text)
    return _TABLES[table.kind][1](table)


def _table(text: str) -> Table:
    return Table(text, {kind: columns for kind, (columns, _) in _TABLES.items()})


def _parse_archive(data: bytes) -> MarkedImages:
    def wanted(path: PurePosixPath) -> bool:
        if path.name == "[Content_Types].xml" or path.name == "mimetype":
            raise InvalidInputError("it is a workbook. Save it as CSV")
        return path.suffix.lower() in _WHOLE_FILES | yolo.SUFFIXES

    files = documents.unzipped(data, wanted)
    whole = {
        name: content
        for name, content in files.items()
        if PurePosixPath(name).suffix.lower() in _WHOLE_FILES
        and PurePosixPath(name).name not in ("label_tree.json", "notes.json")
    }
    if not whole or any(yolo.is_filed(PurePosixPath(name)) for name in files):
        return yolo.parse(files)
    if len(whole) == 1 and not (only := next(iter(whole.values()))).startswith(b"PK"):
        return parse(only)
    return biigle.parse(_reports(whole))


def _reports(files: Mapping[str, bytes]) -> Iterator[Table]:
    for content in files.values():
        table = _table(documents.text_of(content)) if content[:1] != b"{" else None
        if table is None or table.kind != _REPORT:
            raise InvalidInputError(f"it holds {len(files)} files. Unpack it, and give one of them")
        yield table


def write(file_format: Format, annotations: Annotations, context: Context, out: IO[bytes]) -> None:
    """A format of several files is zipped. What the user should know is added to the context."""
    if file_format in FOLDERS:
        zip_files(FOLDERS[file_format](annotations, context), out)
    else:
        out.writelines(piece.encode() for piece in _TEXTS[file_format](annotations, context))
    if file_format != Format.IFDO:
        context.left_out(context.tags_seen, "labels of whole images. Write them as image-labels")


def zip_files(files: Iterable[tuple[str, str | bytes]], out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)


def checked_base(base_url: str) -> str:
    if not is_url(base_url):
        raise InvalidInputError("The base URL must start with http:// or https://")
    return base_url


def hosted_url(base_url: str, name: str) -> str:
    return f"{base_url.rstrip('/')}/{quote(name)}"

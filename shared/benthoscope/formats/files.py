"""Reads a file in whichever format its content has, and writes any format."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from benthoscope.api.exchange import Format
from benthoscope.errors import InvalidInputError, TooLargeError
from benthoscope.formats import documents
from benthoscope.formats.annotations import biigle, coco, ifdo, yolo
from benthoscope.formats.declaration import Annotations
from benthoscope.formats.documents import MAX_BYTES
from benthoscope.formats.marks import Context, MarkedImages
from benthoscope.formats.names import is_url
from benthoscope.formats.registry import JSON_READERS, TABLE_READERS, WRITERS
from benthoscope.formats.tables import Table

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
    """Return a file's bytes, or a zip of the YOLO dataset whose folder or data.yaml it is."""
    if not (path.is_dir() or _is_yolo_dataset(path)):
        _check_size(path, [path])
        return path.read_bytes()
    files = _yolo_files(path if path.is_dir() else path.parent)
    _check_size(path, files.values())
    archive = io.BytesIO()
    zip_files(((name, file.read_bytes()) for name, file in files.items()), archive)
    return archive.getvalue()


def _check_size(path: Path, files: Iterable[Path]) -> None:
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise TooLargeError(f"{path} is over the limit of {MAX_BYTES >> 20} MB")


def _yolo_files(folder: Path) -> dict[str, Path]:
    """Return the text files of a YOLO dataset, by their names within it."""
    found = (file for file in folder.rglob("*") if file.suffix.lower() in yolo.SUFFIXES)
    files = {file.relative_to(folder).as_posix(): file for file in found if file.is_file()}
    # The names of the classes lie beside a folder of labels.
    if folder.name == "labels":
        beside = (folder.parent / name for name in ("data.yaml", "classes.txt", yolo.UNREVIEWED))
        files = {f"labels/{name}": file for name, file in files.items()}
        files |= {file.name: file for file in beside if file.is_file()}
    return files


def _is_yolo_dataset(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return False
    with path.open("rb") as file:
        return bool(re.search(rb"(?m)^(\xef\xbb\xbf)?names\s*:", file.read(1 << 16)))


def parse(data: bytes) -> MarkedImages:
    """Read a zip, a JSON or YAML document, or a table, in the format that its content shows."""
    if data.startswith(b"PK") and data[2:4] in (b"\3\4", b"\5\6"):
        return _parse_archive(data)
    text = documents.text_of(data)
    if text.lstrip().startswith(("{", "[")):
        document = documents.load_json(text)
        for reader in JSON_READERS:
            if reader.recognises(document):
                return reader.read(document)
        # Any other document is most likely meant as COCO, whose reader says what it lacks.
        return coco.parse(document)
    if re.search(rf"(?m)(^|\r)['\"]?{ifdo.HEADER}['\"]? *:", text):
        return ifdo.parse(documents.load_yaml(text))
    if _YOLO_LINE.match(text[:2000]):
        raise InvalidInputError("it is one image's YOLO labels. Give their folder, or a zip of it")
    table = _table(text)
    return TABLE_READERS[table.kind].read(table)


def _table(text: str) -> Table:
    return Table(text, {kind: reader.columns for kind, reader in TABLE_READERS.items()})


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
    if not whole or any(yolo.is_in_label_folder(PurePosixPath(name)) for name in files):
        return yolo.parse(files)
    first, *others = whole.values()
    if not others and not first.startswith(b"PK"):
        return parse(first)
    return biigle.parse(_reports(whole))


def _reports(files: Mapping[str, bytes]) -> Iterator[Table]:
    """Yield the tables of a zipped BIIGLE report, and refuse any other set of files."""
    for content in files.values():
        table = _table(documents.text_of(content)) if content[:1] != b"{" else None
        if table is None or table.kind != biigle.READER.kind:
            raise InvalidInputError(f"it holds {len(files)} files. Unpack it, and give one of them")
        yield table


def write(file_format: Format, annotations: Annotations, context: Context, out: IO[bytes]) -> None:
    """Write a file, or a zip of several. What the user should know goes to `context.notes`."""
    writer = WRITERS[file_format]
    if writer.write_files:
        zip_files(writer.write_files(annotations, context), out)
    elif writer.write_text:
        out.writelines(piece.encode() for piece in writer.write_text(annotations, context))
    else:
        raise TypeError(f"The writer of {file_format} has neither write_text nor write_files")
    if not writer.holds_image_labels:
        what = "labels of whole images. Write them as image-labels"
        context.left_out(context.image_labels_seen, what)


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

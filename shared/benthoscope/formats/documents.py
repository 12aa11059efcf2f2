"""Reads untrusted text, JSON, XML, YAML and zip archives, within limits of size and depth."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import msgspec
import pydantic_core
import yaml
from pydantic import ValidationError

from benthoscope.errors import InvalidInputError, TooLargeError, describe_invalid

# Together, these limits keep the reading of any file within 4 GB. See benchmarks/reading.py.
MAX_BYTES = 256 << 20
MAX_ANNOTATIONS = 2_000_000
MAX_IMAGES = 250_000
MAX_NUMBERS_OF_A_SHAPE = 4_000_000
MAX_NUMBERS = 30_000_000  # in all shapes together
_MAX_ENTRY_BYTES = 16 << 20
_MAX_TITLE_LINES = 100
_MAX_MEMBERS = 4 * MAX_IMAGES
# For the documents that are held whole.
_MAX_JSON_VALUES = 10_000_000
_MAX_YAML_VALUES = 5_000_000
_MAX_XML_TAGS = 10_000_000
_HEAD_BYTES = 1 << 18
_MAX_DEPTH = 64
# Aliases let a few lines of YAML stand for billions of values.
_MAX_VALUES_PER_CHARACTER = 10
# Python writes these, though JSON has no such numbers.
_NOT_A_NUMBER = re.compile(rb"([:,\[]\s*+)(?:NaN|-?Infinity)(?=\s*+[,}\]])")

# The top level of a JSON document, whose parts are still text.
JsonParts = dict[str, msgspec.Raw] | list[msgspec.Raw]


def text_of(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InvalidInputError(
            'it is not UTF-8 text. In Excel, save it as "CSV UTF-8", or give the .xlsx file. '
            "In any other program, choose the encoding UTF-8 when you save it"
        )
    return text


def head_of(data: bytes) -> str:
    """Return the start of a file, to recognise it by. Its reader judges its encoding."""
    return data[:_HEAD_BYTES].decode("utf-8-sig", errors="replace")


def check_count(count: int, limit: int = MAX_ANNOTATIONS, what: str = "annotations") -> None:
    if count > limit:
        raise TooLargeError(f"The file has more than {limit:,} {what}. Split it")


def check_lines(texts: Iterable[bytes], max_values: int = MAX_NUMBERS) -> None:
    """Refuse tables or label files that have too many lines or values, before any is read."""
    lines = values = 0
    for data in texts:
        lines += max(data.count(b"\n"), data.count(b"\r"))
        values += max(map(data.count, (b",", b";", b"\t", b"|", b" ")))
    # A table has its header and perhaps titles beside its annotations.
    check_count(lines - _MAX_TITLE_LINES, what="lines")
    check_count(values, max_values, "values")


def split_json(data: bytes) -> JsonParts:
    """Check a document and find its parts, which point into `data` and take next to no memory."""
    check_count(data.count(b","), MAX_NUMBERS, "values")
    if not data.isascii():
        _check_encoding(data)
    if b"NaN" in data or b"Infinity" in data:
        data = _NOT_A_NUMBER.sub(rb"\1null", data)
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    try:
        parts: JsonParts = msgspec.json.decode(memoryview(data)[start:], type=JsonParts)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise InvalidInputError(f"not valid JSON: {error}") from error
    check_count(len(parts), what="entries")
    return parts


def _check_encoding(data: bytes) -> None:
    """Refuse what is not UTF-8, without holding all of it as text."""
    pieces = (data[start : start + _HEAD_BYTES] for start in range(0, len(data), _HEAD_BYTES))
    try:
        for _ in codecs.iterdecode(pieces, "utf-8"):
            pass
    except UnicodeDecodeError as error:
        raise InvalidInputError("it is not UTF-8 text. Save it as UTF-8") from error


def entries_of(part: msgspec.Raw, name: str) -> list[msgspec.Raw]:
    """Split a part of a document that is a list, without parsing its entries."""
    try:
        entries = msgspec.json.decode(part, type=list[msgspec.Raw])
    except msgspec.DecodeError as error:
        raise InvalidInputError(f"{name} is not a list") from error
    check_count(len(entries), what=name)
    return entries


def bytes_of_entry(entry: msgspec.Raw) -> bytes:
    """Return an entry's text, unless it is too large to be parsed whole."""
    if len(entry) > _MAX_ENTRY_BYTES:
        raise TooLargeError(f"One entry of the file is over {_MAX_ENTRY_BYTES >> 20} MB")
    return bytes(entry)


def load_json(text: str) -> Any:
    check_count(sum(map(text.count, ",{[")), _MAX_JSON_VALUES, "values")
    try:
        return pydantic_core.from_json(text)
    except ValueError as error:
        raise InvalidInputError(f"not valid JSON: {error}") from error


def load_xml(data: bytes) -> Element:
    """Parse a document into a tree, without its attributes."""
    builder = TreeBuilder()
    walk_xml(data, lambda tag, _: builder.start(tag, {}), builder.end, builder.data)
    return builder.close()


def walk_xml(
    data: bytes,
    start: Callable[[str, dict[str, str]], object],
    end: Callable[[str], object],
    text: Callable[[str], object],
) -> None:
    """Parse a document that has no DTD, and so no entities that could expand or name a file."""
    check_count(data.count(b"<") + data.count(b"="), _MAX_XML_TAGS, "tags")
    parser, depth = expat.ParserCreate(), 0

    def refuse_dtd(*_: object) -> None:
        raise InvalidInputError("it has a DTD, which is not read. Delete its DOCTYPE")

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > _MAX_DEPTH:
            raise InvalidInputError("its elements are nested too deeply")
        start(tag, attributes)

    def leave(tag: str) -> None:
        nonlocal depth
        depth -= 1
        end(tag)

    parser.buffer_text = True
    parser.StartDoctypeDeclHandler, parser.CharacterDataHandler = refuse_dtd, text
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    try:
        parser.Parse(data.lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # or an encoding that it lacks
        raise InvalidInputError(f"not valid XML: {error}") from error


def load_yaml(text: str) -> Any:
    try:
        _check_expansion(text)
        return yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError) as error:
        raise InvalidInputError(f"not valid YAML: {' '.join(str(error).split())}") from error


def _check_expansion(text: str) -> None:
    values = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        values += 1
        check_count(values, _MAX_YAML_VALUES, "values")
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = values - start
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise InvalidInputError("a YAML alias stands for something that holds it")
            values += sizes.get(event.anchor, 0)
        if len(opened) > _MAX_DEPTH or values > _MAX_VALUES_PER_CHARACTER * (len(text) + 1):
            raise TooLargeError("The YAML is nested too deeply, or its aliases stand for too much")


def unzipped(data: bytes, wanted: Callable[[PurePosixPath], bool]) -> dict[str, bytes]:
    """Read the wanted members into memory, where their names cannot lead to any other file."""
    # Each member's record starts like this. Opening the archive reads them all.
    check_count(data.count(b"PK\1\2"), _MAX_MEMBERS, "files in it")
    with reading_zip(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        paths = ((PurePosixPath(m.filename.replace("\\", "/")), m) for m in archive.infolist())
        members = {
            str(path): member
            for path, member in paths
            if not member.is_dir() and not is_litter(path) and wanted(path)
        }
        if sum(member.file_size for member in members.values()) > MAX_BYTES:
            raise TooLargeError(f"The archive unpacks to more than {MAX_BYTES >> 20} MB")
        return {name: archive.open(m).read(m.file_size) for name, m in sorted(members.items())}


def is_litter(path: PurePosixPath) -> bool:
    """Return whether it is a hidden file that an operating system has added to a zip."""
    return path.name.startswith(".") or "__MACOSX" in path.parts


@contextmanager
def reading_zip() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InvalidInputError(f"the zip archive cannot be read: {error}") from error


@contextmanager
def validating(what: str) -> Iterator[None]:
    """Turn pydantic's error into an InvalidInputError whose message starts with `what`."""
    try:
        yield
    except ValidationError as error:
        raise InvalidInputError(f"{what}: {describe_invalid(error.errors())}") from error

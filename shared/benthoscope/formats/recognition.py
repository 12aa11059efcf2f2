"""Finds the reader for a file, by its content or by the format that the user names."""

from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from benthoscope.errors import AmbiguousInputError, InvalidInputError, TooLargeError
from benthoscope.formats import documents, workbooks
from benthoscope.formats.annotations import biigle, biigle_video, unread
from benthoscope.formats.copies.resizing import preprocessing_in
from benthoscope.formats.declaration import (
    FolderReader,
    JsonReader,
    Reader,
    TableReader,
    TextReader,
)
from benthoscope.formats.marks import MarkedImages
from benthoscope.formats.questions import Answers, Reading
from benthoscope.formats.registry import READ_FORMATS, readers_of
from benthoscope.formats.tables import NearMissError, NoHeaderError, Table, table_in

R = TypeVar("R", bound=Reader)

FOLDER_SUFFIXES = {
    suffix
    for reader in readers_of(None)
    if isinstance(reader, FolderReader)
    for suffix in reader.suffixes
}
_REPORTS = {biigle.READERS[0].name: biigle.parse, biigle_video.READERS[0].name: biigle_video.parse}
_WHOLE_FILES = {".csv", ".tsv", ".json", ".xlsx"}
# A workbook, or UTF-16 text, about which the reader of tables has its own message.
_TABLE_STARTS = (b"PK", b"\xff\xfe", b"\xfe\xff")
_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"
_OTHER_WORKBOOK = "it is a document or workbook of a kind that is not read. Save it as .xlsx or CSV"


class _Match(NamedTuple):
    """The format of a file, and the function that reads it."""

    name: str
    read: Callable[[], MarkedImages]
    is_recognised: bool = True  # otherwise it is tried only because the user has named it


class Recogniser:
    """Reads one file. If the user has named its format, only that format's readers are tried."""

    def __init__(self, reading: Reading) -> None:
        self._named = reading.file_format
        self._readers = readers_of(self._named)
        self._from_option = f"{reading.option_prefix}from"
        self.answers = Answers(reading.answers, f"{reading.option_prefix}answer")

    def read(self, data: bytes) -> MarkedImages:
        match = None
        try:
            match = self._match(data)
            return match.read()
        except AmbiguousInputError:
            raise
        except InvalidInputError as error:
            # A reader's complaint about a file of another format would only mislead.
            if self._named and not (match and match.is_recognised):
                other = self._format_of(data)
                if other and other != self._named:
                    raise InvalidInputError(
                        f"It cannot be read as {_called(self._named)}. "
                        f"It looks like {_called(other)}."
                    ) from error
            raise

    @classmethod
    def _format_of(cls, data: bytes) -> str | None:
        with suppress(InvalidInputError, TooLargeError):
            return cls(Reading())._match(data).name
        return None

    def _match(self, data: bytes) -> _Match:
        if _is_archive(data):
            return self._match_archive(data)
        if data.startswith(_OLD_OFFICE_FILE):
            raise InvalidInputError(_OTHER_WORKBOOK)
        head = documents.head_of(data)
        if head.lstrip().startswith(("{", "[")) and self._of_kind(JsonReader):
            return self._match_json(data)
        if not data.startswith(b"PK") and not head.lstrip().startswith("<"):
            documents.check_lines([data])
        texts = self._of_kind(TextReader)
        for reader in texts:
            if reader.recognises(head):
                return _Match(reader.name, partial(reader.read, data, self.answers))
        if not self._named:
            unread.refuse_known_text(head)
        if self._of_kind(TableReader):
            if b"\0" in data[:100] and not data.startswith(_TABLE_STARTS):
                raise self._unknown("it is not UTF-8 text")
            reader_of_table, table = self._table(data)
            return _Match(reader_of_table.name, partial(self._read_table, reader_of_table, table))
        if texts:
            read = partial(texts[0].read, data, self.answers)
            return _Match(texts[0].name, read, is_recognised=False)
        raise self._unknown()

    def _of_kind(self, kind: type[R]) -> list[R]:
        return [reader for reader in self._readers if isinstance(reader, kind)]

    def _unknown(self, detail: str = "") -> InvalidInputError:
        detail = f" ({detail})" if detail else ""
        if self._named:
            return InvalidInputError(f"it is not in the format {self._named}{detail}")
        formats = ", ".join(f"{title} ({name})" for name, title in READ_FORMATS.items())
        return InvalidInputError(
            f"its format was not recognised{detail}. These formats are read: {formats}. "
            f"If it is one of them, choose its format in the form, or give {self._from_option}"
        )

    def _match_json(self, data: bytes) -> _Match:
        parts, readers = documents.split_json(data), self._of_kind(JsonReader)
        fitting = next((reader for reader in readers if reader.recognises(parts)), None)
        if fitting is None and not self._named:
            raise self._unknown()
        reader = fitting or readers[0]

        def read() -> MarkedImages:
            document = parts if reader.is_streamed else documents.load_json(documents.text_of(data))
            return reader.read(document, self.answers)

        return _Match(reader.name, read, is_recognised=fitting is not None)

    def _read_table(self, reader: TableReader, table: Table) -> MarkedImages:
        notes = table.leave_out_totals()
        marked = reader.read(table, self.answers)
        marked.notes += notes
        return marked

    def _table(self, data: bytes) -> tuple[TableReader, Table]:
        readers = {reader.title: reader for reader in self._of_kind(TableReader)}
        kinds = {title: reader.columns for title, reader in readers.items()}
        try:
            table = table_in(data, kinds)
        except NearMissError:
            raise
        except NoHeaderError as error:
            raise self._unknown(str(error)) from error
        return readers[table.kind], table

    def _match_archive(self, data: bytes) -> _Match:
        def wanted(path: PurePosixPath) -> bool:
            if path.name in ("[Content_Types].xml", "mimetype"):
                raise InvalidInputError(_OTHER_WORKBOOK)
            return path.suffix.lower() in _WHOLE_FILES | FOLDER_SUFFIXES

        files = documents.unzipped(data, wanted)
        offers = [(r, _with_suffix(files, r.suffixes)) for r in self._of_kind(FolderReader)]
        fitting = [(reader, own) for reader, own in offers if reader.recognises(own)]
        if len(names := list(dict.fromkeys(reader.name for reader, _ in fitting))) > 1:
            choices = " or ".join(f"{self._from_option} {name}" for name in names)
            raise InvalidInputError(
                "it holds annotations in several formats. Choose one in the form, "
                f"or give {choices}"
            )
        whole = {
            name: content
            for name, content in _with_suffix(files, _WHOLE_FILES).items()
            if PurePosixPath(name).name not in ("label_tree.json", "notes.json")
        }
        if fitting or (offers and self._named and not whole):
            reader, own = (fitting or offers)[0]

            def read() -> MarkedImages:
                marked = reader.read(own, self.answers)
                marked.preprocessing = preprocessing_in(files)
                return marked

            return _Match(reader.name, read, is_recognised=bool(fitting))
        if len(whole) > 1:
            # Only a BIIGLE report has several tables, and its first shows whether this is one.
            kind, first = next(reports := self._reports(whole))
            tables = chain([first], (table for _, table in reports))
            return _Match(kind.name, partial(_REPORTS[kind.name], tables))
        if len(single := [*(whole or files).values()]) == 1 and not _is_archive(single[0]):
            return self._match(single[0])
        raise self._unknown("it holds no annotation file")

    def _reports(self, files: Mapping[str, bytes]) -> Iterator[tuple[TableReader, Table]]:
        """Yield the tables of a zipped BIIGLE report, and refuse any other set of files."""
        several = InvalidInputError(f"it holds {len(files)} files. Unpack it, and give one of them")
        documents.check_lines(files.values())
        kinds = set()
        for content in files.values():
            if content[:1] == b"{":
                raise several
            reader, table = self._table(content)
            kinds.add(reader.name)
            if reader.name not in _REPORTS or len(kinds) > 1:
                raise several
            yield reader, table


def _called(name: str) -> str:
    """Return a format's title as it stands in a sentence."""
    title = READ_FORMATS[name]
    if {"table", "list", "report", "export"}.isdisjoint(title.split()):
        return title
    return f"an {title}" if title[0] in "AEIOU" else f"a {title}"


def _is_archive(data: bytes) -> bool:
    return data.startswith((b"PK\3\4", b"PK\5\6")) and not workbooks.is_workbook(data)


def _with_suffix(files: Mapping[str, bytes], suffixes: Set[str]) -> dict[str, bytes]:
    return {n: data for n, data in files.items() if PurePosixPath(n).suffix.lower() in suffixes}

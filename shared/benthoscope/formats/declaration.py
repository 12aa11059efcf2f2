"""How a file format declares what it can read and write."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

from benthoscope.api.exchange import Content, Format
from benthoscope.formats.documents import JsonParts
from benthoscope.formats.marks import Context, Mark, MarkedImages
from benthoscope.formats.questions import Answers
from benthoscope.formats.tables import Columns, Table

# Each annotation is a list of marks, one for each label and author. A sample point has one mark.
Annotations = Iterable[list[Mark]]


@dataclass(frozen=True)
class Reader:
    """Reads one form of a format. A format that has several forms has a reader for each."""

    name: str  # for `--from`
    title: str  # what messages and the app call such a file


@dataclass(frozen=True)
class TableReader(Reader):
    """Reads a table, which is recognised by its columns."""

    columns: Columns
    read: Callable[[Table, Answers], MarkedImages]


@dataclass(frozen=True)
class JsonReader(Reader):
    """Reads a JSON document. It is recognised by its top level, whose parts are not parsed."""

    recognises: Callable[[JsonParts], bool]
    read: Callable[[Any, Answers], MarkedImages]
    # `read` is then given those parts too. Otherwise it gets the parsed document, which must be
    # much smaller to fit into memory.
    is_streamed: bool = False


@dataclass(frozen=True)
class TextReader(Reader):
    """Reads any other single file, which is recognised by the text that it starts with."""

    recognises: Callable[[str], bool]
    read: Callable[[bytes, Answers], MarkedImages]


@dataclass(frozen=True)
class FolderReader(Reader):
    """Reads a folder or a zip. Both functions are given the files with its suffixes, by name."""

    suffixes: Set[str]
    recognises: Callable[[Mapping[str, bytes]], bool]
    read: Callable[[Mapping[str, bytes], Answers], MarkedImages]


@dataclass(frozen=True, kw_only=True)
class Writer:
    """Writes a format. The app's export page is built from the texts."""

    format: Format
    title: str
    description: str
    ending: str  # of a downloaded file's name, such as "biigle.csv"
    # Give one of these two: the pieces of one text file, or the name and text of each of several.
    write_text: Callable[[Annotations, Context], Iterable[str]] | None = None
    write_files: Callable[[Annotations, Context], Iterable[tuple[str, str | bytes]]] | None = None
    # Commands write these files as a folder, and refuse one that has any of these entries already.
    folder_entries: tuple[str, ...] = ()
    content: Content = Content.ANNOTATIONS
    # Otherwise the user is told how many labels of whole images were left out.
    holds_image_labels: bool = False
    # Otherwise the user is told that sightings of one animal have become separate annotations.
    holds_tracks: bool = False
    # Otherwise the user is told what is lost. Details are notes, where outlines came from, and
    # which sightings nobody has looked at.
    holds_tags: bool = False
    holds_details: bool = False
    holds_points: bool = False
    # Otherwise the user is told if the file hides that a detector alone has accepted something.
    holds_authors: bool = True
    needs_image_urls: bool = False
    needs_cpce_paths: bool = False
    # It uses `Context.class_number`, to which a volume's export then gives the project's numbers.
    numbers_classes: bool = False
    # It gives a video's frames by their numbers, for which it needs the video's rate.
    numbers_frames: bool = False

    @property
    def suffix(self) -> str:
        return self.ending.rpartition(".")[2]

"""The readers and writers of all file formats.

Each module in `formats/annotations` may declare `READERS` and a `WRITER`, and is found by being
there. A format that can be written also needs its name in `benthoscope.api.exchange.Format`, from
which the REST API and the command line take their choices.
"""

import pkgutil
from importlib import import_module
from types import ModuleType

from benthoscope.api.exchange import Content, Format
from benthoscope.errors import InvalidInputError
from benthoscope.formats import annotations, metadata_csv
from benthoscope.formats.annotations import coralnet
from benthoscope.formats.declaration import Reader, TableReader, Writer
from benthoscope.labels import biigle_tree
from benthoscope.labels import table as label_table

# The formats that hold no annotations.
_OTHER_READERS = (
    TableReader(
        "biigle-labels",
        "BIIGLE label table",
        biigle_tree.COLUMNS,
        lambda table, _: biigle_tree.parse(table),
    ),
    TableReader(
        "image-labels",
        "table of image labels",
        metadata_csv.LABEL_COLUMNS,
        metadata_csv.parse,
    ),
    TableReader(
        "metadata",
        "metadata table",
        metadata_csv.COLUMNS,
        metadata_csv.parse,
    ),
    TableReader(
        "labels", "label table", label_table.COLUMNS, lambda table, _: label_table.parse(table)
    ),
)
_OTHER_WRITERS = (
    coralnet.UPLOAD_WRITER,
    Writer(
        format=Format.BIIGLE_LABELS,
        title="label tree",
        description="All labels, for BIIGLE to import",
        ending="labels.zip",
        write_files=biigle_tree.write,
        content=Content.LABEL_TREE,
    ),
    Writer(
        format=Format.IMAGE_LABELS,
        title="image labels",
        description="The labels of whole images",
        ending="image-labels.csv",
        write_text=metadata_csv.write_labels,
        content=Content.IMAGE_LABELS,
        holds_image_labels=True,
    ),
    Writer(
        format=Format.LABELS,
        title="label table",
        description="All labels, with their ranks, synonyms and groups",
        ending="labels.csv",
        write_text=label_table.write,
        content=Content.LABEL_TREE,
    ),
)


def _annotation_modules() -> list[ModuleType]:
    """Return them in the order of `Format`, followed by those that can only be read."""

    def position(module: ModuleType) -> int:
        is_written = hasattr(module, "WRITER")
        return list(Format).index(module.WRITER.format) if is_written else len(Format)

    names = (found.name for found in pkgutil.iter_modules(annotations.__path__))
    return sorted((import_module(f"{annotations.__name__}.{name}") for name in names), key=position)


_MODULES = _annotation_modules()
# A file that several readers recognise goes to the first of them.
_READERS: list[Reader] = [
    *(reader for module in _MODULES for reader in getattr(module, "READERS", ())),
    *_OTHER_READERS,
]
_WRITERS = [*(module.WRITER for module in _MODULES if hasattr(module, "WRITER")), *_OTHER_WRITERS]

WRITERS: dict[Format, Writer] = {writer.format: writer for writer in _WRITERS}
# The title of each format that can be read, which is that of its first reader.
READ_FORMATS = {
    reader.name: next(first.title for first in _READERS if first.name == reader.name)
    for reader in _READERS
}


def readers_of(name: str | None) -> list[Reader]:
    """Return the readers of the format with this name, or all readers if none is named."""
    if name and name not in READ_FORMATS:
        known = ", ".join(READ_FORMATS)
        raise InvalidInputError(f"There is no format called {name[:40]}. These are read: {known}")
    return [reader for reader in _READERS if name in (None, reader.name)]

"""Reads and writes BIIGLE's label tree archive."""

import json
import re
import uuid
import zlib
from collections.abc import Iterable

from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Context, Mark, MarkedImages
from benthoscope.formats.tables import Cell, Columns, Table, table_lines
from benthoscope.labels.lineages import TreeLabel, lineages_by_id, tree_of

_HEADER = ("id", "name", "parent_id", "color", "label_tree_id", "source_id")
COLUMNS = Columns(_HEADER[:3], _HEADER[3:])


def colour_in(text: str) -> str | None:
    """Return a colour as six hex digits, or None if the text is not one.

    A spreadsheet may have read the colour as a number, and dropped its leading zeros.
    """
    found = re.fullmatch(r"#?([0-9a-f]{6})|(\d{1,5})", text.lower())
    return (found[1] or found[2]).zfill(6) if found else None


def parse(table: Table) -> MarkedImages:
    nodes: dict[int, tuple[str, int | None]] = {}
    details = {}
    for row in table:
        with row.reading():
            key, parent = int(row.number("id")), row.optional_number("parent_id")
            row.required("name")
            node = row.words("name"), int(parent) if parent else None
            if nodes.setdefault(key, node) != node:
                raise InvalidInputError(f"the id {key} is used twice")
            source_id = row.words("source_id").removesuffix(".0") if row.has("source_id") else None
            details[key] = colour_in(row.text("color")), source_id
    labels = (TreeLabel(lineage, *details[key]) for key, lineage in lineages_by_id(nodes).items())
    return MarkedImages(labels=tree_of(labels)[0])


def write(annotations: Iterable[list[Mark]], context: Context) -> list[tuple[str, str]]:
    """Return the names and contents of the archive's two files."""
    used = {mark.label for annotation in annotations for mark in annotation}
    unlisted = (TreeLabel((name,)) for name in used - context.labels.keys() - {""})
    tree, names = tree_of([*context.labels.values(), *unlisted])
    ids = {name: number for number, name in enumerate(tree, start=1)}
    rows: list[tuple[Cell, ...]] = [_HEADER]
    for name, label in tree.items():
        # BIIGLE requires a colour. This one follows from the name, and is never too dark.
        colour = label.colour or f"{zlib.crc32(name.encode()) & 0xFFFFFF | 0x404040:06x}"
        parent_id = ids.get(names[label.lineage[:-1]])
        rows.append((ids[name], label.lineage[-1], parent_id, colour, 1, label.source_id))
    # BIIGLE refuses a uuid that it has seen, so each export is a new tree.
    head = {"id": 1, "name": context.name, "description": "", "uuid": str(uuid.uuid4())}
    return [("label_tree.json", json.dumps(head)), ("labels.csv", "".join(table_lines(rows)))]

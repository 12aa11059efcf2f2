"""YOLO labels: a text file for each image, with a line for each object, in shares of its size."""

from benthoscope.api.exchange import Format
from benthoscope.formats.annotations.yolo import classes, reading
from benthoscope.formats.annotations.yolo.writing import write
from benthoscope.formats.declaration import FolderReader, TextReader, Writer

READERS = [
    FolderReader("yolo", "YOLO", classes.SUFFIXES, reading.is_dataset, reading.parse),
    TextReader("yolo", "YOLO", reading.starts_with_a_label, reading.refuse_one_file),
]
WRITER = Writer(
    format=Format.YOLO,
    title="YOLO",
    description="Boxes, in a text file for each image",
    ending="yolo.zip",
    folder_entries=("labels", "data.yaml", "classes.txt"),
    write_files=write,
    numbers_classes=True,
    holds_authors=False,
)

"""COCO: datasets of annotations, and lists of a model's results."""

from benthoscope.api.exchange import Format
from benthoscope.formats.annotations.coco import datasets, results, writing
from benthoscope.formats.declaration import FolderReader, JsonReader, Writer

READERS = [
    JsonReader("coco", "COCO", datasets.is_dataset, datasets.parse, is_streamed=True),
    FolderReader("coco", "COCO", {".json"}, results.has_only_datasets, datasets.parse_splits),
    JsonReader(results.NAME, results.TITLE, results.is_list, results.parse, is_streamed=True),
    FolderReader(
        results.NAME, results.TITLE, results.SUFFIXES, results.has_list, results.parse_with_dataset
    ),
]
WRITER = Writer(
    format=Format.COCO,
    title="COCO",
    description="Boxes and outlines, for machine learning",
    ending="json",
    write_text=writing.write,
    holds_tracks=True,
    holds_tags=True,
    holds_details=True,
    numbers_classes=True,
)

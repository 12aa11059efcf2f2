"""A test set as files for another program: the list of its images, and its frozen truth."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benthoscope.api.exchange import Format
from benthoscope.api.test_sets import TruthFile
from benthoscope.formats import files
from benthoscope.formats.marks import Context, Mark
from benthoscope.formats.tables import table_lines
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.exchange.exports import VolumeImages
from benthoscope_gateway.labels.class_numbers import class_names
from benthoscope_gateway.labels.tree import label_tree
from benthoscope_gateway.leaderboard.judges import Judges
from benthoscope_gateway.leaderboard.truth import ImageTruth

FILENAMES = {
    TruthFile.IMAGES: "images.csv",
    TruthFile.COCO: "truth.json",
    TruthFile.CSV: "truth.csv",
}
_COLUMNS = "image_id", "filename", "width", "height", "animals", "ignored", "is_whole"


def truth_file(db: Database, volume: t.Volume, judges: Judges, kind: TruthFile) -> bytes:
    """Each animal has the one label that it is judged by. Ids are those of the volume's export."""
    if kind == TruthFile.IMAGES:
        return "".join(table_lines([_COLUMNS, *map(_row_of, judges.images)])).encode()
    facts = VolumeImages(db, volume)
    images = {
        image.filename: replace(facts[image.filename], tags=None, is_reviewed=image.is_whole)
        for image in judges.images
    }
    annotations = [*_annotations(judges)]
    has_unlabelled = any(not mark.label for (mark,) in annotations)
    with db.writing() as session:
        context = Context(volume.name, images, label_tree(session, volume.project_id))
        context.classes = class_names(session, volume.project_id, has_unlabelled)
    written = io.BytesIO()
    files.write(Format(kind), annotations, context, written)
    return written.getvalue()


def _row_of(image: ImageTruth) -> Sequence[int | str]:
    counts = len(image.animals), len(image.ignored), int(image.is_whole)
    return image.image_id, image.filename, image.width, image.height, *counts


def _annotations(judges: Judges) -> Iterator[list[Mark]]:
    truth = judges.of_animals
    for number, subject in enumerate(truth.subjects):
        if subject.is_counted:
            filename = judges.images[truth.images[number]].filename
            label = "".join(map(truth.taxonomy.name, truth.labels_of(number)))
            yield [Mark.at(filename, subject.geometry, label=label, group=str(number + 1))]

"""Annotation files in memory, read and written as the product does."""

import io
import json

from benthoscope.api.exchange import Format
from benthoscope.formats import files
from benthoscope.formats.marks import ImageFacts, MarkedImages
from benthoscope.formats.names import placed
from benthoscope.formats.questions import Reading
from benthoscope.formats.tables import table_lines

SIZE = (400, 300)


def read(data, *answers, file_format=None, images=None, with_sample_points=False):
    """Read a file. With the names of `images`, also place it on those."""
    content = data if isinstance(data, bytes) else data.encode()
    marked = files.parse(content, Reading.of(file_format, answers), with_sample_points)
    return placed(marked, {name: ImageFacts(SIZE) for name in images})[0] if images else marked


def written(file_format, marked: MarkedImages):
    out = io.BytesIO()
    files.write(Format(file_format), marked.annotations(), marked, out)
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    files.zip_files(members.items(), out)
    return out.getvalue()


def boxes(marked):
    return [(mark.filename, mark.label, *mark.geometry.box) for mark in marked.marks]


def video_report(*annotations, video="dive.mp4", size=None):
    """Return BIIGLE's video report. An annotation is a shape, its points by time, and labels."""
    header = (
        "video_annotation_label_id,label_id,label_name,label_hierarchy,user_id,firstname,lastname,"
        "video_id,video_filename,shape_id,shape_name,points,frames,annotation_id,created_at"
    )
    attributes = [json.dumps({"width": size[0], "height": size[1]})] if size else []
    rows = [[*header.split(","), *["attributes"] * bool(size)]]
    for key, (shape, key_frames, *labels) in enumerate(annotations, start=1):
        points = [] if shape == "WholeFrame" else list(key_frames.values())
        place = 9, video, 1, shape, json.dumps(points), json.dumps(list(key_frames))
        for label in labels:
            said = len(rows), 5, label.rpartition(" > ")[2], label, 2, "Ada", "Example"
            rows.append([*said, *place, key, "2027-01-04 09:12:00", *attributes])
    return "".join(table_lines(rows))

"""Lengths that were drawn on annotations are in their exports."""

import csv
import io
import json

from support.scenes.frames import annotate_each, write_frames
from support.surveys import ingested


def test_a_drawn_length_is_exported_where_its_frame_has_a_scale(client, tmp_path):
    volume_id = ingested(client, write_frames(tmp_path, 2, lasers_px=None)).id
    annotate_each(client, volume_id)
    # 2 mm to a pixel.
    client.import_file(volume_id, "areas.csv", b"filename,area\na00.jpg,0.3072\n")
    for annotation in client.annotations(volume_id):
        if annotation.y == 40:
            client.set_length(annotation.region_id, [10, 10, 40, 50])

    def exported(file_format):
        return io.StringIO(client.export(volume_id, file_format).decode("utf-8-sig"))

    assert [row["drawn_length_mm"] for row in csv.DictReader(exported("csv"))] == [
        "100.0",
        *[""] * 3,
    ]
    rows = [row for row in csv.reader(exported("viame")) if "#" not in row[0]]
    assert [float(row[8]) for row in rows] == [100, -1, -1, -1]
    assert json.load(exported("coco"))["annotations"][0]["drawn_length_mm"] == 100

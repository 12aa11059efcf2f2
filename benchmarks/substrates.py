"""How often the substrate map is right on real quadrats, and how long it takes.

A simulated reviewer answers the first points of the random sample from a table in CoralNet's
columns. The map is then compared with the table's other points, which nothing has learnt.
"""

import argparse
import csv
import json
import tempfile
import time
import uuid
from pathlib import Path

from benthoscope.api.client import Client
from benthoscope.api.cover import NewPointAnswer, PointPageRequest
from benthoscope.cover.cells import grid_of
from benthoscope.settings import Settings
from benthoscope_cli.local.embedded import Start, embedded_services

PAGE = 50
Truth = dict[tuple[str, int, int], str]


def labelled_survey(client: Client, folder: Path, truth: Truth, labelled: int) -> int:
    volume = client.create_volume(folder.name, folder / "images")
    assert volume.task
    client.wait(volume.task.id)
    unlabelled = "".join(f"{name},{row},{column},\n" for name, row, column in truth)
    client.import_file(volume.id, "points.csv", f"Name,Row,Column,Label\n{unlabelled}".encode())
    [survey] = client.cover_surveys(volume.id)
    # The map needs only the labelled points to be described.
    client.cancel(client.describe_points(survey.id).id)
    for _ in range(labelled // PAGE):
        answers = [
            NewPointAnswer(
                key=uuid.uuid4().hex,
                point_id=point.id,
                label_id=client.label(truth[point.filename, int(point.y), int(point.x)]).id,
            )
            for point in client.point_page(survey.id, PointPageRequest(limit=PAGE)).items
        ]
        client.answer_points(survey.id, answers)
    return survey.id


def measure(client: Client, survey_id: int, truth: Truth) -> dict[str, object]:
    figures: dict[str, object] = {}
    for name in ("first_mapping_s", "repainting_s"):
        start = time.perf_counter()
        client.wait(client.map_substrates(survey_id).id)
        figures[name] = round(time.perf_counter() - start, 1)
    others = [point for point in client.sample_points(survey_id) if not point.label_id]
    maps = {key: client.substrate_map(survey_id, key) for key in {p.image_id for p in others}}
    right = 0
    for point in others:
        own, grid = maps[point.image_id], grid_of(point.image_width, point.image_height)
        painted = own.legend[own.cells[grid.cell_at(point.x, point.y)]].name
        right += painted == truth[point.filename, int(point.y), int(point.x)]
    check = client.substrates(survey_id).check.model_dump()
    return figures | {"stated": check, "others": len(others), "right": right / len(others)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with images/ and points.csv")
    parser.add_argument("--labelled", type=int, default=400)
    parser.add_argument("--data", type=Path, help="to keep the server's data in")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    with (folder / "points.csv").open() as file:
        rows = csv.DictReader(file)
        truth = {(row["Name"], int(row["Row"]), int(row["Column"])): row["Label"] for row in rows}
    with tempfile.TemporaryDirectory() as scratch:
        data = arguments.data or Path(scratch)
        settings = Settings(data_dir=data, allowed_roots=[folder], port=0)
        with embedded_services(settings, Start.ON_DEMAND) as access, Client(*access) as client:
            survey_id = labelled_survey(client, folder, truth, arguments.labelled)
            print(json.dumps(measure(client, survey_id, truth)))


if __name__ == "__main__":
    main()

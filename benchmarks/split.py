"""How long a split takes through the API, and how well it sorts from a few examples.

benchmarks/split.py DATA/aquarium/survey

All objects get one coarse label, and are described once. A simulated reviewer marks five of each
finer label, then corrects pages of the least certain. For the timing, the records are copied in the
database until there are 10,000 to sort.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from sqlalchemy import insert, select

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.naming import SplitRequest
from benthoscope.api.review import NewVerdict
from benthoscope.formats.files import read_marks
from benthoscope.settings import Settings
from benthoscope_cli.local.embedded import embedded_services
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url, insert_rows

REGIONS, EXAMPLES, PAGE, PAGES = 10_000, 5, 50, 4


def sort_and_correct(client: Client, volume: int, coarse: int, truth: dict[int, int]) -> None:
    def mark(ids: list[int]) -> None:
        accept = {"decision": "accept"}
        client.submit(
            [NewVerdict(key=str(i), region_id=i, label_ids=[truth[i]], **accept) for i in ids]
        )

    rng = random.Random(0)
    for label in sorted(set(truth.values())):
        mark(rng.sample([key for key in truth if truth[key] == label], EXAMPLES))
    for _ in range(PAGES + 1):
        seen, right = [], 0
        while items := client.split(
            volume, SplitRequest(label_id=coarse, limit=200, holding=seen)
        ).items:
            seen += [item.region.id for item in items]
            right += sum(item.choices[0].label_id == truth[item.region.id] for item in items)
        print(f"{len(truth) - len(seen)} marked: {right / len(seen):.3f} of the rest are right")
        mark(seen[:PAGE])


def copy_regions(db: Database, coarse: int) -> None:
    with db.writing() as session:
        coarsely = t.Region.labels.any(label_id=coarse)
        pairs = session.execute(
            select(t.Region, t.Embedding).join(t.Embedding).where(coarsely)
        ).all()
        for number in range(REGIONS - len(pairs)):
            region, embedding = pairs[number % len(pairs)]
            verdict = session.scalars(select(t.Verdict).filter_by(region_id=region.id)).first()
            (key,) = insert_rows(session, t.Region, [columns(region)])
            for row in (embedding, region.labels[0], verdict):
                own = {"key": f"copy {key}"} if row is verdict else {}
                session.execute(insert(type(row)).values(columns(row) | {"region_id": key} | own))


def columns(row: object) -> dict[str, object]:
    return {c.name: getattr(row, c.name) for c in row.__table__.columns if c.name != "id"}


def main(survey: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), port=0, allowed_roots=[survey])
        with embedded_services(settings) as gateway, Client(*gateway) as client:
            volume = client.create_volume("survey", survey / "images")
            client.wait(volume.task.id)
            marks = [
                m for own in read_marks(survey / "truth.json").by_image().values() for m in own
            ]
            marks.sort(key=lambda mark: mark.filename)
            rows = "".join(f"{m.filename},{m.x},{m.y},{m.r},animal\n" for m in marks)
            client.import_file(volume.id, "objects", f"filename,x,y,r,label\n{rows}".encode())
            coarse = client.label("animal").id
            finer = {
                n: client.create_label(NewLabel(name=n, parent_id=coarse)).id
                for n in {m.label for m in marks}
            }
            regions = sorted(client.annotations(volume.id), key=lambda each: each.filename)
            truth = {r.region_id: finer[m.label] for r, m in zip(regions, marks, strict=True)}

            started = time.monotonic()
            client.wait(client.prepare_split(volume.id, coarse).id)
            print(f"Described {len(truth)} regions in {time.monotonic() - started:.0f} s")
            sort_and_correct(client, volume.id, coarse, truth)
            copy_regions(Database(database_url(settings)), coarse)
            times = []
            for _ in range(7):
                started = time.monotonic()
                split = client.split(volume.id, SplitRequest(label_id=coarse))
                times.append(time.monotonic() - started)
            count = sum(each.count for each in split.sorted)
            median = statistics.median(times)
            print(f"Sorted {count}: median {median:.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(embedding=__doc__)
    parser.add_argument("survey", type=Path)
    main(parser.parse_args().survey.resolve())

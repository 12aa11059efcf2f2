"""The tables, GeoJSON and Darwin Core of several volumes agree with the API and each other."""

import csv
import io
import json
import re
import subprocess
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import httpx
import numpy as np
import pytest
from PIL import Image

from benthoscope.api.comparison import Selection
from benthoscope.api.fields import PROJECT_HEADER
from benthoscope.api.frames import FrameChange
from benthoscope.api.labels import KindsChange
from benthoscope.api.reports import ReportDetails
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.synthetic.survey import photograph, sediment
from support.browsing import Team
from support.deployment.servers import required
from support.reports import member, sheet, table
from support.scenes.sparse_survey import SparseSurvey
from support.surveys import ingested, verdict

DOCS = Path(__file__).parents[2] / "docs/reference/tables.md"
TREE = """label,parent,rank,aphia_id
Echinodermata,,phylum,10
Ophiuroidea,Echinodermata,class,12
Holothuroidea,Echinodermata,class,18
burrow,Holothuroidea,,
"""
STAR, CUCUMBER, ALL = "Ophiuroidea", "Holothuroidea", "All animals"
# Where each overlapping frame's top lies on the seabed.
TOPS = 0, 120, 240, 240, 360, 480


class Dives:
    """Three volumes. The first two have the same name, and the last two the same file names."""

    def __init__(self, server, folder):
        self.team = Team(server)
        self.client = client = self.team.client
        client.import_labels(TREE.encode())
        client.state_kinds(KindsChange(kind="trace", label_ids=[client.label("burrow").id]))
        self.ids = [
            self._overlapping(server, folder / "a/dive"),
            self._searched_by_a_detector(server, folder / "b/dive"),
            self._empty(server, folder / "plain"),
        ]
        self.names = [f"dive ({self.ids[0]})", f"dive ({self.ids[1]})", "plain"]
        self.selection = Selection(volume_ids=self.ids, by="site")
        self.tables = self.report("csv")[0]

    def _overlapping(self, server, folder):
        """It crosses the antimeridian. Frame 4 is not reviewed, and frame 5 is unusable."""
        client, rng = self.client, np.random.default_rng(0)
        folder.mkdir(parents=True)
        seabed = sediment(max(TOPS) + 320, 448, rng)
        for n, top in enumerate(TOPS):
            pixels = photograph(seabed[top : top + 320].copy(), "", rng)
            Image.fromarray(pixels).save(folder / f"{n}.jpg", quality=92)
        volume_id = ingested(client, folder).id
        longitudes = 179.99998, 179.99999, -179.99999, -179.99999, -179.99998, -179.99997
        rows = [
            f"{n}.jpg,-16,{x},2026-01-05 09:00:0{n}Z,3.2,reef" for n, x in enumerate(longitudes)
        ]
        text = "\n".join(["filename,lat,lng,taken_at,area,Site", *rows])
        client.import_file(volume_id, "table.csv", text.encode())
        client.wait(client.measure(volume_id).id)
        images = [image.id for image in client.images(volume_id)]

        def draw(frame, x, y, *labels, **more):
            place = more or {"circle": {"x": x, "y": y - TOPS[frame], "r": 8}}
            label_ids = [client.label(name).id for name in labels]
            new = verdict("accept", image_id=images[frame], label_ids=label_ids, **place)
            return client.submit([new])[0].region_id

        # One animal: named coarsely in the frame that counts it, and outlined in the next.
        self.coarse = draw(0, 100, 200, "Echinodermata")
        square = {"shape": "polygon", "points": [92, 72, 108, 72, 108, 88, 92, 88]}
        self.outlined = draw(1, 100, 200, STAR, geometry=square)
        client.set_length(self.outlined, [90, 80, 110, 80])
        self.elsewhere = draw(3, 200, 500, CUCUMBER)  # on a frame that owns nothing
        self.two_labels = draw(0, 300, 50, STAR, CUCUMBER)
        self.burrow, self.unlabelled = draw(0, 200, 50, "burrow"), draw(1, 300, 400)
        self.in_zone, self.on_unusable = draw(0, 10, 50, STAR), draw(5, 200, 760, STAR)
        draw(4, 200, 620, STAR)
        client.change_frames(volume_id, FrameChange(image_ids=images[:4], fully_searched=True))
        client.change_frames(volume_id, FrameChange(image_ids=images[4:5], review_withdrawn=True))
        client.change_frames(volume_id, FrameChange(image_ids=images[5:], unusable=True))
        zone = {"left": 0, "top": 0, "right": 0.1, "bottom": 1}
        headers = {
            "Authorization": f"Bearer {server.token}",
            PROJECT_HEADER: str(self.team.project.id),
        }
        url = f"{server.url}/api/v1/volumes/{volume_id}/zones"
        httpx.post(url, json=zone, headers=headers).raise_for_status()
        return volume_id

    def _searched_by_a_detector(self, server, folder):
        """The detector knew only brittle stars. A person has searched the last frame."""
        dive = SparseSurvey(server, folder, spots=(1, 0, 1, 0), client=self.client)
        rows = [f"0{n}.jpg,54.000{n},7,2025-06-01 10:00:0{n}Z,t{n // 2},slope" for n in range(4)]
        dive.give("filename,lat,lng,taken_at,transect,site", *rows)
        dive.accept(dive.search(STAR), [0, 2], STAR)
        dive.change([3], fully_searched=True)
        return dive.id

    def _empty(self, server, folder):
        """Its second frame has no position, and is a copy of a file in the volume before."""
        dive = SparseSurvey(server, folder, spots=(0, 0), client=self.client)
        dive.give("filename,lat,lng,taken_at,id,kind", "00.jpg,55,8,2025-06-02 10:00Z,first,still")
        self.client.set_attribute(dive.id, "site", "slope")
        dive.change([0, 1], fully_searched=True)
        return dive.id

    def report(self, file_format, volume_ids=None):
        selection = self.selection.model_copy(update={"volume_ids": volume_ids or self.ids})
        notes = self.client.report_to(file := io.BytesIO(), selection, file_format)
        return file.getvalue(), notes

    def table(self, name):
        return table(self.tables, f"{name}.csv")

    def densities(self):
        """The app's found densities, by the volume's name and the label."""
        summaries = zip(self.names, map(self.client.summary, self.ids), strict=True)
        rows = [(name, row) for name, own in summaries for row in (own.all, *own.labels)]
        return {(name, row.name): row.found_density for name, row in rows}


@pytest.fixture(scope="module")
def dives(server, tmp_path_factory):
    dives = Dives(server, tmp_path_factory.mktemp("dives"))
    with dives.client:
        yield dives


def parts(cell):
    return cell.split(" | ")


def test_one_join_gives_the_densities_of_the_app(dives):
    images = {(row["volume"], row["filename"]): row for row in dives.table("images")}
    counted = [row for row in dives.table("annotations") if row["counted"] == "1"]
    assert len(dives.densities()) == 8
    for (volume, label), density in dives.densities().items():
        areas = {
            key: float(row["sampled_area_m2"])
            for key, row in images.items()
            if key[0] == volume and row["sampled_area_m2"]
            if label not in parts(row["not_searched_for"])
        }
        found = sum(
            row["is_animal"] == "1" if label == ALL else label in parts(row["label"])
            for row in counted
            if (row["volume"], row["counted_in"]) in areas
        )
        assert found / sum(areas.values()) == pytest.approx(density), (volume, label)


def test_each_annotation_has_a_row_that_says_how_it_counts(dives):
    rows = {int(row["region_id"]): row for row in dives.table("annotations")}
    listed = [each for key in dives.ids for each in dives.client.annotations(key)]
    assert len(dives.table("annotations")) == len(listed) == 11
    for each in listed:
        row = rows[each.region_id]
        assert (row["filename"], row["shape"]) == (each.filename, each.shape)
        assert [float(row[name]) for name in "xyr"] == pytest.approx([each.x, each.y, each.r])
        assert {*filter(None, parts(row["given_label"]))} == {*each.labels}
        assert row["author_kind"] == "person"

    def cells(region_id, *names):
        return [rows[region_id][name] for name in names]

    (size,) = (each.size for each in listed if each.size)
    (drawn,) = dives.table("lengths")
    of_animal = "animal_id", "counted_in", "label", "lineage", "class", "aphia_id", "length_cm"
    animal = [str(dives.coarse), "0.jpg", STAR, f"Echinodermata > {STAR}", STAR, "12"]
    for key, counted in ((dives.coarse, "1"), (dives.outlined, "0")):
        assert cells(key, "counted", *of_animal) == [counted, *animal, str(size.length_cm)]
        assert 10 * float(rows[key]["drawn_length_cm"]) == pytest.approx(float(drawn["length_mm"]))
    assert cells(dives.coarse, "taken_at", "longitude") == [
        "2026-01-05T09:00:00+00:00",
        "179.99998",
    ]
    assert cells(dives.elsewhere, "filename", "counted", "counted_in") == ["3.jpg", "1", "2.jpg"]
    assert cells(dives.two_labels, "label", "phylum") == [f"{CUCUMBER} | {STAR}", "Echinodermata"]
    assert cells(dives.burrow, "is_animal", "kind", "class") == ["0", "trace", ""]
    assert cells(dives.unlabelled, "is_animal", "label", "lineage") == ["1", "unlabelled", ""]
    for key, why in ((dives.in_zone, "zone"), (dives.on_unusable, "unusable")):
        assert cells(key, "counted", "counted_in", "label") == ["0", "", STAR]
        assert why in rows[key]["not_counted_because"]


def test_the_tables_agree_on_every_image(dives):
    counted = [row for row in dives.table("annotations") if row["counted"] == "1"]
    for image, wide in zip(dives.table("images"), dives.table("counts"), strict=True):
        key = image["volume"], image["filename"]
        assert (wide["volume"], wide["filename"], wide["area_m2"]) == (*key, image["area_m2"])
        own = [row for row in counted if (row["volume"], row["counted_in"]) == key]
        assert int(image["animals"] or 0) == sum(row["is_animal"] == "1" for row in own)
        for label in (STAR, CUCUMBER, "burrow"):
            assert int(wide[f"found: {label}"] or 0) == sum(label in row["label"] for row in own)
    assert [row["Site"] for row in dives.table("images")] == ["reef"] * 6 + ["slope"] * 6
    assert [row["id"] for row in dives.table("images")] == [""] * 10 + ["first", ""]
    assert dives.table("images")[10]["attribute: kind"] == "still"


def test_what_only_another_volume_has_is_zero_only_where_it_was_searched_for(dives):
    assert [row[f"found: {CUCUMBER}"] for row in dives.table("counts")[6:]] == [*[""] * 3, *"000"]
    lacking = [CUCUMBER in row["not_searched_for"] for row in dives.table("images")[6:]]
    assert lacking == [True] * 3 + [False] * 3
    rows = [row for row in dives.table("transects") if row["label"] == CUCUMBER][1:]
    assert [(row["found"], row["area_m2"], row["found_per_m2"]) for row in rows] == [
        *(("", "", ""), ("0", "2.0", "0.0"), ("0", "4.0", "0.0"))
    ]


def test_a_volume_with_only_a_coarser_label_has_no_zero_of_a_finer_one(dives, server, tmp_path):
    coarse = SparseSurvey(server, tmp_path / "coarse", spots=(0,), client=dives.client)
    coarse.draw(0, "Echinodermata")
    coarse.change([0], fully_searched=True)
    tables = dives.report("csv", [dives.ids[1], coarse.id])[0]
    assert table(tables, "images.csv")[-1]["not_searched_for"] == STAR
    assert table(tables, "counts.csv")[-1][f"found: {STAR}"] == ""
    assert [table(tables, "transects.csv")[-1][name] for name in ("label", "found_per_m2")] == [
        STAR,
        "",
    ]


def test_the_tables_of_groups_are_the_comparison(dives):
    comparison = dives.client.compare(dives.selection)
    rows = {(row["group"], row["label"]): row for row in dives.table("group_densities")}
    for index, group in enumerate(comparison.groups):
        for taxon in (comparison.all, *comparison.labels):
            row, density = rows[group.name, taxon.name], taxon.groups[index].density
            ends = [row[f"per_m2{end}"] for end in ("", "_low", "_high")]
            expected = [density.value, density.low, density.high]
            assert [float(end) if end else None for end in ends] == pytest.approx(expected)
    assert float(rows["slope", STAR]["per_m2"]) == pytest.approx(2 / 10)
    groups = [row["group"] for row in dives.table("images")]
    assert groups == ["reef", "reef", "reef", "", "reef", "", *["slope"] * 5, ""]
    assert rows["slope", STAR]["per_m2_high"]
    assert [row["unit"] for row in dives.table("community")] == [
        row["unit"] for row in dives.table("community_units")
    ]
    assert [*map(dict, dives.table("group_community"))] == [
        {"group": "reef", CUCUMBER: "2", STAR: "2"},
        {"group": "slope", CUCUMBER: "0", STAR: "0"},
    ]
    warnings = [row["note"] for row in dives.table("notes") if not row["volume"]]
    assert warnings == [each.text for each in comparison.warnings] != []


def test_the_table_of_annotations_is_not_imported_as_circles(dives):
    with pytest.raises(InvalidInputError, match="export them from their volume"):
        dives.client.import_file(dives.ids[0], "a.csv", member(dives.tables, "annotations.csv"))


def test_geojson_has_the_rows_that_have_a_position(dives):
    data, notes = dives.report("geojson")
    features = json.loads(data)["features"]
    assert len({each["id"] for each in features}) == len(features)

    def of_kind(kind):
        return [each for each in features if each["properties"]["feature"] == kind]

    images = {(r["volume"], r["filename"]): r for r in dives.table("images") if r["latitude"]}
    counted = {r["animal_id"]: r for r in dives.table("annotations") if r["counted"] == "1"}
    assert (len(of_kind("image")), len(of_kind("animal"))) == (len(images), len(counted)) == (11, 8)
    for each in (*of_kind("image"), *of_kind("animal")):
        own = each["properties"]
        image = images[own["volume"], own.get("counted_in", own["filename"])]
        position = [float(image["longitude"]), float(image["latitude"])]
        assert each["geometry"]["coordinates"] == position
        row = counted[str(own["animal_id"])] if "animal_id" in own else image
        assert all(str(own.get(name, "")) == row[name] for name in {*own} & {*row})
    assert of_kind("image")[-1]["properties"]["attribute: id"] == "first"
    assert "plain: Images without a position, which are left out: 1" in notes
    across, *others = of_kind("path")
    assert [[x for x, _ in line] for line in across["geometry"]["coordinates"]] == [
        [179.99998, 179.99999, 180],
        [-180, -179.99999, -179.99998, -179.99997],
    ]
    density = dives.densities()[dives.names[0], ALL]
    assert across["properties"]["animals_per_m2"] == pytest.approx(density)
    assert [each["properties"]["transect"] for each in others] == ["t0", "t1"]


def test_one_archive_covers_the_volumes_with_the_ids_that_each_has_alone(dives):
    details = ReportDetails(title="Three", authors=["Ada Byron"], licence="CC0-1.0")
    dives.client.set_report_details(dives.ids, details)
    data, notes = dives.report("dwca")
    events = {row["eventID"]: row for row in sheet(data, "event")}
    occurrences = {row["occurrenceID"]: row for row in sheet(data, "occurrence")}
    assert len(events) == len(sheet(data, "event"))
    assert len(occurrences) == len(sheet(data, "occurrence"))
    assert [
        row["datasetName"] for row in events.values() if not row["parentEventID"]
    ] == dives.names
    alone = sheet(dives.report("dwca", dives.ids[1:2])[0], "occurrence")
    assert alone == [occurrences[row["occurrenceID"]] for row in alone] != []
    published, absent = Counter(), set()
    for row in occurrences.values():
        event, label = events[row["eventID"]], row["verbatimIdentification"]
        published[event["datasetName"], event["fieldNumber"], label] += int(row["individualCount"])
        if row["occurrenceStatus"] == "absent" and label == CUCUMBER:
            absent.add((event["datasetName"], event["fieldNumber"]))
    assert +published == Counter(
        (row["volume"], row["counted_in"], label)
        for row in dives.table("annotations")
        if (row["counted"], row["kind"]) == ("1", "organism")
        for label in parts(row["label"])
    )
    # The detector that searched the other frames of the second volume did not know it.
    assert {each for each in absent if each[0] != dives.names[0]} == {
        *((dives.names[1], "03.jpg"), ("plain", "00.jpg"))
    }
    eml = ElementTree.fromstring(member(data, "eml.xml"))
    texts = "title", "surName", "westBoundingCoordinate", "eastBoundingCoordinate"
    assert [eml.findtext(f".//{tag}") for tag in texts] == [
        "Three",
        "Byron",
        "7.000000",
        "-179.999980",
    ]
    assert [each.text for each in eml.iter("calendarDate")] == ["2025-06-01", "2026-01-05"]
    assert "ask for: a contact." in notes[-1]


def test_a_volume_that_cannot_be_published_is_named(dives, server, tmp_path):
    bare = SparseSurvey(server, tmp_path / "bare", spots=(0,), client=dives.client)
    chosen = [dives.ids[1], bare.id]
    assert any(
        note.startswith("bare: No counted frame") for note in dives.report("dwca", chosen)[1]
    )
    bare.change([0], fully_searched=True)
    with pytest.raises(ConflictError, match=r"^bare: OBIS needs a date and a position"):
        dives.report("dwca", chosen)
    with pytest.raises(ConflictError, match="No image has a position"):
        dives.client.report_to(io.BytesIO(), Selection(volume_ids=[bare.id]), "geojson")


def output_of(folder, program, *arguments):
    done = subprocess.run(
        [required(program), *arguments], cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr if program != "Rscript" else "") == (0, ""), done.stderr
    return done.stdout


@pytest.mark.long
def test_the_recipes_of_the_docs_give_the_figures_of_the_app_in_r(dives, tmp_path):
    zipfile.ZipFile(io.BytesIO(dives.tables)).extractall(tmp_path)
    recipes = "".join(re.findall(r"```r\n(.*?)```", DOCS.read_text(), re.DOTALL))
    densities = dives.densities()
    asked = [f'per_m2("{label}")[["{volume}"]]' for volume, label in densities]
    asked += [f'per_m2("{STAR}", "group")[["slope"]]', 'shannon[["reef"]]']
    ending = f'writeLines(format(c({", ".join(asked)}), digits = 9), "figures")'
    (tmp_path / "run.R").write_text(recipes + ending)
    output_of(tmp_path, "Rscript", "run.R")
    shannon = dives.client.compare(dives.selection).groups[0].diversity.shannon
    figures = [*map(float, (tmp_path / "figures").read_text().split())]
    assert figures == pytest.approx([*densities.values(), 2 / 10, shannon])


@pytest.mark.long
def test_gdal_reads_the_geojson(dives, tmp_path):
    (tmp_path / "dives.geojson").write_bytes(dives.report("geojson")[0])
    summary = output_of(tmp_path, "ogrinfo", "-al", "-so", "dives.geojson")
    for line in ('"EPSG",4326', "Feature Count: 22", "sampled_area_m2: Real", "taken_at: DateTime"):
        assert line in summary
    where = "-where", "feature = 'animal'"
    output_of(tmp_path, "ogr2ogr", "animals.gpkg", "dives.geojson", *where)
    as_table = "-f", "CSV", "-lco", "GEOMETRY=AS_XY", "/vsistdout/"
    rows = [*csv.DictReader(output_of(tmp_path, "ogr2ogr", *as_table, "animals.gpkg").splitlines())]
    assert Counter(row["label"] for row in rows)[STAR] == 4
    assert (float(rows[0]["X"]), float(rows[0]["Y"])) == (179.99998, -16)

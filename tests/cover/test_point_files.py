"""CoralNet's, CPCe's and SQUIDLE+'s point counts, read and converted without a server."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benthoscope.api.exchange import Format
from benthoscope.cover.pairing import pair_places
from benthoscope.errors import AmbiguousInputError, InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.documents import unzipped
from benthoscope_cli.commands.convert import convert
from support.annotation_files import SIZE, read, zipped
from support.scenes.point_counts import coralnet, cpc

EXPORT = (
    "Name,Site,Transect,Latitude,Longitude,Row,Column,Label,Annotator,Date annotated,"
    "Machine suggestion 1,Machine confidence 1\r\n"
    "a.jpg,Moorea,T1,-17.5,-149.8,20,399,Sand,ada,2022-09-13 08:34:32+00:00,,\r\n"
    "a.jpg,Moorea,T1,-17.5,-149.8,0,0,NA,robot,2022-09-14 08:00:00+00:00,NA,81\r\n"
    "a.jpg,Moorea,T1,-17.5,-149.8,0,0,CCA,Alleviate,,CCA,99\r\n"
    "b.jpg,,,,,299,5,,,,,\r\n"
)


def points_in(data, *answers, **more):
    return read(data, *answers, with_sample_points=True, **more)


def members(archive):
    return unzipped(archive, lambda _: True)


def places(marked):
    return [(m.filename, m.x, m.y, m.label, m.is_a_prediction) for m in marked.sample_points]


@pytest.fixture
def converted(tmp_path):
    def run(data, to, **options):
        (tmp_path / "in").write_bytes(data)
        convert(tmp_path / "in", Format(to), tmp_path / "out.zip", **options)
        return (tmp_path / "out.zip").read_bytes()

    return run


def test_coralnets_rows_come_before_its_columns_and_its_robot_is_a_machine():
    marked = points_in(EXPORT)
    assert places(marked) == [
        ("a.jpg", 399, 20, "Sand", False),
        ("a.jpg", 0, 0, "NA", True),
        ("a.jpg", 0, 0, "CCA", True),
        ("b.jpg", 5, 299, "", False),
    ]
    facts = marked.images["a.jpg"]
    assert (facts.attributes, facts.metadata.transect) == ({"Site": "Moorea"}, "T1")
    assert marked.marks == []


def test_coralnets_export_survives_a_round_trip_and_an_upload_has_no_machines_label(converted):
    assert converted(EXPORT.encode(), "coralnet").decode() == EXPORT
    assert converted(EXPORT.encode(), "coralnet-upload").decode().split() == [
        *("Name,Row,Column,Label", "a.jpg,20,399,Sand", "a.jpg,0,0,", "a.jpg,0,0,", "b.jpg,299,5,")
    ]


def test_suggestions_without_annotators_are_asked_about():
    table = "Name,Row,Column,Label,Machine suggestion 1\na.jpg,1,2,Sand,Sand\na.jpg,3,4,CCA,Sand"
    with pytest.raises(AmbiguousInputError, match="annotators=people"):
        points_in(table)
    assert [row[-1] for row in places(points_in(table, "annotators=robot"))] == [True, False]
    assert [row[-1] for row in places(points_in(table, "annotators=people"))] == [False, False]


@pytest.mark.parametrize("units", [15, 12])
@given(
    st.lists(
        st.tuples(
            st.integers(0, 12 * SIZE[0]),
            st.integers(0, 12 * SIZE[1]),
            st.sampled_from(["S", "PAST", "", "a,b", "Alguë"]),
            st.sampled_from(["", "BL"]),
        ),
        min_size=1,
        max_size=8,
    )
)
def test_a_cpce_file_comes_back_byte_for_byte(units, points):
    data = cpc("D:\\José's site\\a.jpg", points, SIZE, units)
    marked = points_in(data, images=["a.jpg"])
    for mark, (x, y, code, _) in zip(marked.sample_points, points, strict=True):
        assert (mark.x, mark.y) == pytest.approx((x / units, y / units), abs=0.02)
        assert mark.label == code
    out = io.BytesIO()
    files.write(Format.CPCE, [[mark] for mark in marked.sample_points], marked, out)
    assert members(out.getvalue()) == {"cpc/a.cpc": data}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_accents_survive_in_a_cpce_file_that_was_saved_as_utf8(encoding):
    names = ["récif.jpg", "Süd.jpg"]
    saved, original = (cpc(name, [(150, 150, "Éponge", "")], SIZE) for name in names)
    marked = points_in(saved.decode("cp1252").encode(encoding) + original, images=names)
    assert [(m.filename, m.label) for m in marked.sample_points] == [(n, "Éponge") for n in names]


def test_cpce_files_are_read_joined_zipped_or_as_a_folder(tmp_path):
    both = {f"{name}.cpc": cpc(f"D:\\{name}.jpg", [(30, 45, name, "")], SIZE) for name in "ab"}
    for name, data in both.items():
        (tmp_path / name.upper()).write_bytes(data)
    for data in (b"\r\n".join(both.values()), zipped(both), files.bytes_of(tmp_path)):
        assert places(points_in(data, images=["a.jpg", "b.jpg"])) == [
            ("a.jpg", 2, 3, "a", False),
            ("b.jpg", 2, 3, "b", False),
        ]


ONE = cpc("D:\\a.jpg", [(30, 45, "S", ""), (60, 45, "S", "")], SIZE)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (ONE[: ONE.index(b'"B"')], "cut short: it ends before the code of point 2 of 2"),
        (ONE.replace(b"\n2\r", b"\n3\r"), "line 9 should be the place of point 3 of 3"),
        (ONE.replace(b"\n2\r", b"\n1\r"), "line 8 should be the code of point 1 of 1"),
        (ONE + ONE.replace(b'"S"', b'"T"'), "another file has other points or codes"),
        (cpc("D:\\a.jpg", [(30, 45, "S", "")], (300, 400)), "resized or turned"),
        (b"Name,Row,Column,Label\na.jpg,1,two,Sand", "line 2: column is 'two'"),
        (b"Name,Row,Column,Label\n", "no points"),
        (b"Name;Row;Column;Label\na.jpg;1.252;20;Sand", "without a thousands separator"),
        (b"Image name,Annotation status,Points,Sand\na.jpg,Confirmed,5,120", "no percentage"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        points_in(data, images=["a.jpg"])


def test_points_pass_between_the_tools_and_never_become_animals(converted, tmp_path):
    (tmp_path / "images").mkdir()
    for name in "ab":
        Image.new("RGB", SIZE).save(tmp_path / "images" / f"{name}.jpg")
    paths = {"cpce_images": "D:\\Reef", "cpce_codes": "C:\\codes.txt"}
    as_cpce = converted(EXPORT.encode(), "cpce", images=tmp_path / "images", **paths)
    first = members(as_cpce)["cpc/a.cpc"].decode().splitlines()
    assert first[0] == '"C:\\codes.txt","D:\\Reef\\a.jpg",6000,4500,14400,10800'
    assert first[5:7] == ["3", "5985,300"]
    assert converted(as_cpce, "coralnet-upload") == converted(EXPORT.encode(), "coralnet-upload")
    for data in (as_cpce, EXPORT.encode()):
        with pytest.raises(InvalidInputError, match="must not be counted as animals"):
            converted(data, "coco")


def test_the_cover_of_a_file_is_that_of_a_count_by_hand_and_is_read_back(converted):
    table = coralnet(
        image1=["Sand", "sand", "CCA", "TAPE"],
        image2=["CCA", "CCA", "CCA", "Sand"],
        image3=["CCA", "Sand by robot"],
        image4=["Unclear"],
    )
    cover = converted(table, "coralnet-cover")
    assert [*csv.reader(cover.decode().splitlines())] == [
        ["Image ID", "Image name", "Annotation status", "Points", "CCA", "Sand"],
        ["1", "frame-0001.jpg", "Confirmed", "4", "33.333", "66.667"],
        ["2", "frame-0002.jpg", "Confirmed", "4", "75.000", "25.000"],
        ["ALL IMAGES", "", "", "", "54.167", "45.833"],
    ]
    for data in (cover, cover.replace(b",", b";").replace(b"33.333", b"33,333")):
        images = read(data).images
        assert list(images) == ["frame-0001.jpg", "frame-0002.jpg"]
        assert images["frame-0001.jpg"].attributes["CoralNet CCA (%)"] == "33.333"


def test_each_of_squidles_sample_points_counts_once_with_or_without_a_label():
    table = (
        "point.id,label.name,point.x,point.y,point.media.key,point.is_targeted,likelihood\n"
        "1,Kelp,0.5,0.5,a,False,0.6\n1,Sand,0.5,0.5,a,False,1\n1,Shell,0.5,0.5,a,False,1\n"
        "2,,0.25,0.5,a,False,\n3,Kelp,0.75,0.5,a,False,0.6\n4,Crab,0.1,0.1,a,True,1\n"
    )
    marked = points_in(table, images=["a.jpg"])
    assert places(marked) == [
        ("a.jpg", 200, 150, "Sand", False),
        ("a.jpg", 100, 150, "", False),
        ("a.jpg", 300, 150, "Kelp", True),
    ]
    assert "only the first label was taken for 1 point" in marked.notes[0]
    assert [mark.label for mark in read(table).marks] == ["Crab"]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.floats(0, 0.99))), st.randoms())
def test_points_that_were_rounded_and_shuffled_all_find_their_place(cells, random):
    known = [(10 * x + shift, 10 * y + shift) for x, y, shift in cells]
    rounded = [(round(x), round(y)) for x, y in random.sample(known, len(known))]
    pairs = pair_places([*rounded, (5, 5)], known)
    assert sorted(pairs) == sorted(pairs.values()) == list(range(len(known)))

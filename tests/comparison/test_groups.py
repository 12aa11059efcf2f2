"""Groups of transects, against calculations by hand and against each volume's own figures."""

import io
import json
import subprocess
import uuid
from datetime import UTC, datetime

import numpy as np
import pytest
import scipy.stats
from sqlalchemy import select

from benthoscope.api.comparison import Selection
from benthoscope.api.cover import PointDesign
from benthoscope.ecology.ratios import density_interval
from benthoscope.errors import InvalidInputError, NotFoundError, TooLargeError
from benthoscope.settings import Settings
from benthoscope_gateway.comparison.columns import Columns
from benthoscope_gateway.comparison.comparing import compare_images
from benthoscope_gateway.comparison.methods import describe_method
from benthoscope_gateway.cover.results.survey_cover import SurveyCover
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url, insert_rows
from benthoscope_gateway.ecology.counts import count_volume
from benthoscope_gateway.ecology.summary import summarise
from benthoscope_gateway.http.selection import chosen_volumes
from benthoscope_gateway.reports.tables.groups import group_tables
from support.deployment.servers import required
from support.reports import sheet
from support.scenes.sites import Shot, Sites, Taxon, simulated_dive
from support.scenes.three_sites import coverage


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return Sites.in_folder(tmp_path_factory.mktemp("sites"))


@pytest.fixture
def sites(database):
    return database.another()


def shot(transect, columns=None, **counts):
    """Its area is 2 square metres."""
    found = [name for name, count in counts.items() for _ in range(count)]
    return Shot(transect, found, columns=columns or {})


def at(site):
    return {"attributes": {"site": site}}


def cells(comparison, name, rows="labels"):
    (row,) = (row for row in getattr(comparison, rows) if row.name == name)
    return dict(zip((group.name for group in comparison.groups), row.groups, strict=True))


def values(comparison, name):
    return {k: cell.density and cell.density.value for k, cell in cells(comparison, name).items()}


def warned(comparison, kind):
    return " ".join(each.text for each in comparison.warnings if each.kind == kind)


def summary_of(sites, volume_id):
    with sites.db.snapshot() as session:
        volume = session.get_one(t.Volume, volume_id)
        return summarise(session, volume, count_volume(session, volume))


def test_a_density_is_the_sum_of_counts_over_the_sum_of_areas(sites):
    sites.add("dive", [shot("a", urchin=6), *[shot("b", urchin=1)] * 3], **at("Reef"))
    sites.add("dive", [shot("a", urchin=3), shot("a")], attributes={"Site": "reef"})
    sites.add("third", [shot("a", urchin=4), shot("a", star=1)], **at("Bank"))
    sites.add("fourth", [shot("a", urchin=50)])
    comparison = sites.compare(by="SITE")
    assert values(comparison, "urchin") == {"Bank": 1, "Reef": 12 / 12}
    bank, reef = (cell.density for cell in cells(comparison, "urchin").values())
    assert (bank.low, bank.high, bank.transects, reef.transects) == (None, None, 1, 3)
    assert reef.low < 1 < reef.high
    assert "no interval for “Bank”" in warned(comparison, "transects")
    assert "“Reef” rest on only two or three transects" in warned(comparison, "transects")
    assert "leave out 1 frame without a value" in warned(comparison, "metadata")
    assert "takes “reef” as “Reef”" in warned(comparison, "metadata")
    # None found is a zero, but not a certain one.
    star = cells(comparison, "star")["Reef"].density
    assert star.value == star.low == 0 < 3.68 / 12 < star.high
    assert len({each.name for each in comparison.transects}) == 4
    assert len({group.name for group in sites.compare().groups}) == 4


def tables_of(sites, **wishes):
    with sites.db.snapshot() as session:
        compared = compare_images(session, sites.store, sites.project_id, Selection(**wishes))
    tables = group_tables(compared).items()
    return {name: [dict(zip(head, r, strict=True)) for r in rows] for name, (head, *rows) in tables}


def titles(sites):
    with sites.db.snapshot() as session:
        columns = Columns(session, chosen_volumes(session, sites.project_id, [])).shown().columns
    return [column.title for column in columns]


def test_an_interval_follows_from_its_own_groups_rows_in_the_tables(sites):
    shots = [shot("a", urchin=7), shot("a", {"area_m2": None}, urchin=4), shot("b", urchin=1)]
    own = sites.add("dive", shots)
    sites.add("sponges", [shot(None, sponge=200, urchin=90), shot(None)], area_m2=None)
    comparison, tables = sites.compare(), tables_of(sites)
    assert comparison.all.groups[0] == sites.compare(own).all.groups[0]
    assert cells(comparison, "sponge")["dive"].density.high == pytest.approx(7.378 / 4, 1e-3)
    for row in tables["group_densities"][:3]:
        units = [each for each in tables["unit_densities"] if each["label"] == row["label"]]
        columns = (np.array([each[name] for each in units]) for name in ("found", "area_m2"))
        ends = row["per_m2"], row["per_m2_low"], row["per_m2_high"]
        assert ends == pytest.approx(density_interval(*columns))
    # A frame without a scale costs its transect neither its animals nor its density.
    assert [row["urchin"] for row in tables["community"]] == [11, 1, 90]
    assert [row["urchin"] for row in tables["community_per_m2"]] == [3.5, 0.5, None]
    assert [row["scaled_area_m2"] for row in tables["community_units"]] == [2, 2, None]
    assert describe_method(comparison)[:2] == [
        "The 3 replicates came from 2 transects and 1 set of frames without a transect.",
        "Of those replicates, 2 gave densities.",
    ]
    assert "does not tell taxa apart" in sites.compare(level="object").groups[0].no_diversity


def test_her_own_year_wins_and_the_date_fills_in(sites):
    sites.add("both", [shot("a", urchin=2)], attributes={"Year": "2021", "Month": "May"})
    sites.add("undated", [shot("a", urchin=4)], attributes={"year": "2023"}, taken_at=None)
    sites.add("dated", [shot("a", urchin=6)], attributes={"depth": "deep"}, depth_m=9)
    for by in ("Year", "year"):
        assert values(sites.compare(by=by), "urchin") == {"2021": 1, "2023": 2, "2024": 3}
    assert values(sites.compare(by="month"), "urchin") == {"May": 1}
    assert values(sites.compare(by="month of the date"), "urchin") == {"2024-05": 2}
    offered = titles(sites)
    assert len(offered) == len({*offered})
    assert [title for title in offered if "year" in title.lower()] == ["Year"]


def test_transects_that_share_a_name_are_pooled_with_a_warning(sites):
    for name, transect in {"one": "T1", "two": "T1", "none": None}.items():
        sites.add(name, [shot(transect, urchin=2)])
    pooled, apart = sites.compare(by="transect"), sites.compare(by="volume,transect")
    assert [group.name for group in pooled.groups] == ["T1"]
    assert "without a value for “Transect”, in “none”" in warned(pooled, "metadata")
    assert "are pooled, in “T1”" in warned(pooled, "metadata")
    assert [group.name for group in apart.groups] == ["one, T1", "two, T1"]
    assert "pooled" not in warned(apart, "metadata")
    assert apart.by_title in titles(sites)


def test_what_a_volume_holds_back_is_no_zero(sites):
    sites.add("searched", [shot("a", urchin=2, star=4), shot("b", urchin=2)])
    sites.add("detector", [shot("a", urchin=1), shot("b")], taught=["urchin"])
    sites.add("unscaled", [shot("a", urchin=9), shot("b", star=1)], area_m2=None)
    sites.add("unreviewed", [shot("a"), shot("b")], fully_searched=False)
    sites.add("empty", [])
    comparison = sites.compare()
    held = dict.fromkeys(("unscaled", "unreviewed", "empty"))
    assert values(comparison, "urchin") == {"searched": 1, "detector": 0.25} | held
    assert values(comparison, "star") == {"searched": 1, "detector": None} | held
    star = cells(comparison, "star")
    assert [cell.found for cell in star.values()] == [4, None, 1, None, None]
    assert "taught" in star["detector"].no_density
    assert "scale" in star["unscaled"].no_density
    assert [taxon.name for taxon in comparison.community_taxa] == ["urchin"]
    assert [g.community and g.community.counts for g in comparison.groups[2:4]] == [[9], None]
    assert "leave out “star”" in warned(comparison, "labels")
    review = warned(comparison, "review")
    assert "from 0% of the frames in “unreviewed”" in review
    assert "different ways" in review

    together = sites.compare(by="all")
    assert (values(together, "urchin"), values(together, "star")) == ({"All": 5 / 8}, {"All": 1})


def test_a_volume_with_coarser_labels_does_not_lack_the_finer_taxon(sites):
    sites.label("ophiura", parent_id=sites.label("ophiuroidea", rank="class"))
    sites.label("burrow", kind="trace")
    sites.add("fine", [shot("a", ophiura=4, burrow=2)])
    sites.add("coarse", [shot("a", ophiuroidea=2)], area_m2=8)
    sites.add("nameless", [Shot("a", [None])])
    comparison = sites.compare()
    assert values(comparison, "ophiura") == {"fine": 2, "coarse": None, "nameless": None}
    assert values(comparison, "ophiuroidea") == {"fine": None, "coarse": 0.25, "nameless": None}
    assert [cell.density.value for cell in comparison.all.groups] == [2, 0.25, 0.5]
    assert "not labelled equally finely" in warned(comparison, "labels")
    assert "0.816 mm a pixel in “fine” to 1.63 mm in “coarse”" in warned(comparison, "resolution")
    rolled = sites.compare(*comparison.selection.volume_ids[:2], level="class")
    assert values(rolled, "ophiuroidea") == {"fine": 2, "coarse": 0.25}
    assert [taxon.name for taxon in rolled.community_taxa] == ["ophiuroidea"]


def test_a_transect_is_divided_among_bands_years_and_segments(sites):
    def frame(depth_m, year, urchins):
        columns = {"depth_m": depth_m, "taken_at": datetime(year, 6, 1, tzinfo=UTC)}
        return shot("a", columns | {"attributes": {"depth": "deep", "t": "0.3"}}, urchin=urchins)

    sites.add("dive", [frame(99.9, 2024, 1), frame(100, 2024, 2), frame(1020, 2025, 4)])
    by_depth = sites.compare(by="depth", band=50)
    bands = [("50 to 100 m", 0.5), ("100 to 150 m", 1), ("1000 to 1050 m", 2)]
    assert [*values(by_depth, "urchin").items()] == bands
    assert "not independent" in warned(by_depth, "transects")
    assert sites.compare(by="depth").selection.band == 200
    joined = sites.compare(by="attribute: depth, year")
    assert values(joined, "urchin") == {"deep, 2024": 0.75, "deep, 2025": 2}
    assert sites.compare(by="t", band=0.1).groups[0].name == "0.3 to 0.4"
    with pytest.raises(InvalidInputError, match=r"“site”\. Choose from: volume, attribute: depth"):
        sites.compare(by="site")
    with pytest.raises(InvalidInputError, match="no column of numbers"):
        sites.compare(by="year", band=2)

    long = sites.add("long", [shot("a", {"depth_m": n}, urchin=1) for n in range(201)])
    (cell,) = sites.compare(long, segment_m=100).all.groups
    assert (cell.density.value, cell.density.transects) == (0.5, 4)
    with pytest.raises(TooLargeError, match="more than 200 groups"):
        sites.compare(long, by="depth", band=1)


def test_a_file_counts_once_in_a_group(sites):
    for name in ("dive", "copy"):
        sites.add(name, [shot("a", {"sha256": "same"}, urchin=4), shot("a")])
    assert values(sites.compare(), "urchin") == {"dive": 1, "copy": 1}
    together = sites.compare(by="all")
    assert values(together, "urchin") == {"All": 4 / 6}
    assert "1 frame of “copy”" in warned(together, "metadata")


def test_audits_correct_all_groups_or_none(sites):
    rng, taxa = np.random.default_rng(0), {"urchin": Taxon(1, between=0.1)}
    ids = [
        sites.add(name, simulated_dive(rng, taxa, 6, 8, 0.5), audited=size, overlap=True)
        for name, size in {"one": 12, "two": 12, "unaudited": 0}.items()
    ]
    audited, mixed = sites.compare(*ids[:2]), sites.compare()
    assert (audited.all.basis, mixed.all.basis) == ("corrected", "found")
    assert "no audit of “unaudited”" in warned(mixed, "audit")
    assert not warned(audited, "audit")
    assert "not corrected" in " ".join(describe_method(mixed))
    for key, cell, beside in zip(ids, audited.all.groups, mixed.all.groups, strict=False):
        own = summary_of(sites, key).all
        assert cell.density.value == pytest.approx(own.density.value)
        assert cell.density.low < own.density.low
        assert own.density.high < cell.density.high
        assert beside.density.value == pytest.approx(own.found_density)
        assert beside.corrected_density.value == cell.density.value
    (together,) = sites.compare(by="all").all.groups
    assert together.no_correction == "unaudited: There is no audit yet"


def test_each_group_is_corrected_by_the_audited_images_in_it(sites):
    clear = [Shot(name, ["urchin"] * 2, columns=at("clear")) for name in "ab" * 15]
    murky = [Shot(name, ["urchin"], ["urchin"] * 3, columns=at("murky")) for name in "cd" * 15]
    sites.add("dive", clear + murky, audited=40)
    assert values(sites.compare(by="site"), "urchin") == pytest.approx({"clear": 1, "murky": 2})
    few = sites.compare(sites.add("dive", clear + murky, audited=12), by="site")
    assert few.all.basis == "found"
    assert "Within this group, the audit needs" in few.all.groups[0].no_correction


def test_sizes_are_those_of_the_measured_animals(sites):
    volume_id = sites.add("dive", [shot("a", urchin=3), shot("b", urchin=2)], area_m2=3)
    with sites.db.writing() as session:  # A pixel is a millimetre.
        regions = select(t.Region.id).join(t.Image).filter_by(volume_id=volume_id)
        pairs = zip(session.scalars(regions.order_by(t.Region.id)), (20, 30, 40, 110), strict=False)
        lines = [{"region_id": key, "line": [0, 0, px, 0]} for key, px in pairs]
        insert_rows(session, t.Length, lines, agent_id=sites.agent_id)
    size = cells(sites.compare(), "urchin", "sizes")["dive"]
    assert (size.animals, size.mean_cm.value, size.median_cm) == pytest.approx((4, 5, 3.5))
    assert (size.mean_cm.low, size.mean_cm.high, size.mean_cm.transects) == (None, None, 2)
    assert "measured on 3 or more transects" in warned(sites.compare(), "transects")


def add_cover(sites, name, corals, labelled=20):
    """Take each image's transect, and how many of its 20 points are coral."""
    volume_id = sites.add(name, [shot(transect) for transect, _ in corals], fully_searched=False)
    coral, sand = sites.label("coral"), sites.label("sand", kind="substrate")
    order = np.random.default_rng(0).permutation
    with sites.db.writing() as session:
        survey = t.CoverSurvey(volume_id=volume_id, name=name, design=PointDesign.RANDOM)
        session.add(survey)
        session.flush()
        images = select(t.Image.id).filter_by(volume_id=volume_id).order_by(t.Image.id)
        rows = [
            {"image_id": key, "number": n + 1, "rank": int(rank)}
            | {"label_id": (coral if n < count else sand) if rank < labelled else None}
            for key, (_, count) in zip(session.scalars(images).all(), corals, strict=True)
            for n, rank in enumerate(order(20))
        ]
        insert_rows(session, t.SamplePoint, rows, survey_id=survey.id, x=5.0, y=5.0)
    with sites.db.snapshot() as session:
        result = SurveyCover(session, session.get_one(t.CoverSurvey, survey.id)).result()
    return volume_id, next(share for share in result.all.shares if share.label_id == coral)


def test_cover_is_that_of_the_survey_however_its_transects_are_stored(sites):
    north = [("a", 2), ("a", 4), ("b", 9), ("c", 1), ("c", 3), ("c", 5)]
    south = [("d", 15), ("e", 11), ("e", 12)]
    ids = [add_cover(sites, "part", corals)[0] for corals in (north, south)]
    _, whole = add_cover(sites, "whole", north + south)
    sampled_id, sampled = add_cover(sites, "sampled", north, labelled=10)
    for chosen, own in ((ids, whole), ([sampled_id], sampled)):
        figure = cells(sites.compare(*chosen, by="all"), "coral", "cover")["All"]
        expected = own.value, own.total.low, own.total.high
        assert (figure.value, figure.low, figure.high) == pytest.approx(expected, abs=0.005)
    beside = sites.compare(ids[0], sites.add("bare", [shot("a")]))
    assert cells(beside, "coral", "cover")["bare"] is None
    assert [group.no_cover for group in beside.groups] == [None, "There is no cover survey"]


def mixed_community(sites):
    rng, taxa = np.random.default_rng(1), {f"t{n}": Taxon(0.5**n, 0.8) for n in range(8)}
    for name in "ABC":
        sites.add(name, simulated_dive(rng, taxa, 3, 8))
    comparison = sites.compare()
    return comparison, [group.community.counts for group in comparison.groups]


def test_diversity_agrees_with_scipy_and_waits_for_the_labels_kinds(sites):
    comparison, matrix = mixed_community(sites)
    assert comparison.rarefied_to == min(map(sum, matrix))
    for group, counts in zip(comparison.groups, matrix, strict=True):
        own = group.diversity
        assert own.shannon == pytest.approx(scipy.stats.entropy(counts))
        assert own.richness == np.count_nonzero(counts) == pytest.approx(own.rarefaction.taxa[-1])
        drawn = scipy.stats.hypergeom.sf(0, sum(counts), counts, comparison.rarefied_to)
        assert own.rarefied_richness == pytest.approx(drawn.sum())
    unknown = sites.label("dot", kind=None)
    sites.add("D", [shot("a", dot=1)])
    held = sites.compare()
    assert held.labels_without_kind == [unknown]
    assert not any(g.diversity for g in held.groups)


@pytest.mark.long
def test_diversity_agrees_with_vegan(sites):
    comparison, matrix = mixed_community(sites)
    script = (
        "suppressMessages(library(vegan)); m <- read.csv(file('stdin'), header = FALSE);"
        "write.table(cbind(specnumber(m), diversity(m), diversity(m, 'simpson'),"
        "rarefy(m, min(rowSums(m))), rarefy(m, 2)), row.names = FALSE, col.names = FALSE)"
    )
    table = "".join(",".join(map(str, row)) + "\n" for row in matrix)
    command = [required("Rscript"), "-e", script]
    printed = subprocess.run(command, input=table, capture_output=True, text=True, check=True)
    ours = [
        (own.richness, own.shannon, own.simpson, own.rarefied_richness, own.rarefaction.taxa[1])
        for own in (group.diversity for group in comparison.groups)
    ]
    assert np.loadtxt(printed.stdout.splitlines()) == pytest.approx(np.array(ours))


@pytest.mark.long
@pytest.mark.parametrize("design", [(3, 16, range(500)), (12, 6, range(500), True)])
def test_intervals_hold_the_true_densities_of_three_sites(sites, design):
    for key, intervals in coverage(sites, *design).items():
        assert min(intervals.shown()["by_site"]) >= 0.92, key


def _check_groups_in_files(client, ids):
    client.set_attribute(ids[1], "site", "=NORTH")
    selection = Selection(volume_ids=ids[:2], by="site")
    client.report_to(file := io.BytesIO(), selection, "geojson")
    features = [each["properties"] for each in json.loads(file.getvalue())["features"]]
    assert {each["group"] for each in features} == {"=North"}
    assert {each["feature"] for each in features} >= {"image", "animal"}
    client.report_to(file := io.BytesIO(), selection, "dwca")
    frames = [row for row in sheet(file.getvalue(), "event") if row["dynamicProperties"]]
    assert json.loads(frames[-1]["dynamicProperties"]) == {
        "comparisonGroup": "=North",
        "site": "=NORTH",
    }
    client.set_attribute(ids[1], "site", "=North")


def test_a_program_gives_volumes_their_sites_and_compares_them(server, client):
    project_id = client.create_project(f"sites {uuid.uuid4().hex}").id
    db = Database(database_url(Settings(data_dir=server.data, database_url=server.database_url)))
    sites = Sites(db, project_id)
    ids = [sites.add("dive", [shot("a", urchin=n), shot("b")]) for n in (2, 4, 8)]
    db.engine.dispose()
    with type(client)(server.url, server.token, project_id) as own:
        for volume_id, site in zip(ids, ("=North", "=North", "South"), strict=True):
            own.set_attribute(volume_id, "site", site)
        assert values(own.compare(Selection(by="site")), "urchin") == {"=North": 0.75, "South": 2}
        own.set_attribute(ids[2], "Site", None)
        with pytest.raises(InvalidInputError, match=r"at least 0\.000001$"):
            own.compare(Selection.model_construct(by="latitude", band=1e-9))
        _check_groups_in_files(own, ids)
        volumes = own.groupings(ids[1:]).volumes
        assert [volume.attributes for volume in volumes] == [{"site": "=North"}, {}]
    with pytest.raises(NotFoundError, match=f"no volume {ids[0]}"):
        client.compare(Selection(volume_ids=ids))

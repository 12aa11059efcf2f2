"""The page of several volumes, as its reviewer would check it."""

import base64
import io
import json
import re
from functools import partial
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest
from sqlalchemy import update

from benthoscope.api import comparison as api
from benthoscope.api.ecology import ReportFormat
from benthoscope.api.reports import ReportDetails
from benthoscope_gateway.comparison.comparing import Compared, compare_images
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.selection import chosen_volumes
from benthoscope_gateway.reports.figures.groups import figures_of
from benthoscope_gateway.reports.figures.volume import lengths
from benthoscope_gateway.reports.methods.references import WORKS
from benthoscope_gateway.reports.page.page import write_page
from benthoscope_gateway.reports.surveys import Surveys
from benthoscope_gateway.reports.tasks import as_header
from benthoscope_gateway.reports.wording import places_for, rounded
from support.scenes.sites import Shot, Sites, Taxon, simulated_dive

ODD = '_海星 <b>&"$x^$'
DETAILS = ReportDetails(
    title="Sites <i>",
    authors=["van der Berg, Anna", "Ada Lovelace"],
    organisation="An institute",
    licence="CC-BY-4.0",
)


def text_of(html):
    return " ".join(unescape(re.sub("<[^>]+>", " ", html)).split())


def texts_in(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """One audited dive, one that is not, and one that nobody has reviewed. No image can be read."""
    sites, rng = Sites.in_folder(tmp_path_factory.mktemp("sites")), np.random.default_rng(0)
    taxa = {"urchin": Taxon(1.5, between=0.3), ODD: Taxon(0.5)}
    unplaced = {"latitude": None, "longitude": None}
    north = simulated_dive(rng, taxa, 4, 10, recall=0.8)
    sites.add("north", north, audited=30, attributes={"site": "A"}, **unplaced)
    sites.add("south", simulated_dive(rng, taxa, 3, 10), attributes={"site": ODD}, **unplaced)
    sites.add("fresh", [Shot("T1")] * 3, fully_searched=False, attributes={"site": "C"})
    with sites.db.writing() as session:
        session.execute(update(t.Image).values(key="volumes/none/uploads/lost.jpg"))
    return sites


@pytest.fixture(scope="module")
def comparison(sites):
    return sites.compare(by="site")


def page_of(sites, comparison, volume_ids=(), groups=None):
    with sites.db.snapshot() as session:
        volumes = chosen_volumes(session, sites.project_id, volume_ids)
        surveys = Surveys(session, sites.store, volumes, None)
        compared = comparison and Compared(comparison, groups or {}, unit_densities=tuple)
        write_page(session, sites.store, surveys, compared, DETAILS, file := io.BytesIO())
    return file.getvalue().decode().partition("</style>")[2]


@pytest.fixture(scope="module")
def page(sites, comparison):
    return page_of(sites, comparison)


def test_it_is_headed_by_her_title_and_authors(page):
    assert text_of(page).startswith("Sites <i> Anna van der Berg and Ada Lovelace An institute")
    assert "Creative Commons Attribution (CC-BY) 4.0" in page
    assert "<i>" not in page
    assert '<b>&"' not in page


def test_the_methods_say_which_surveys_a_step_applied_to(page, comparison):
    methods = text_of(page.partition('id="methods"')[2].partition("</section>")[0])
    frames = sum(group.frames for group in comparison.groups)
    for words in (
        "In “north”, to measure missed and mistaken finds, the counts were frozen, and 30 of",
        "In “south” and “fresh”, counts are what was found",
        f"Of the {frames} counted frames, {frames - 3} were marked as fully searched",
        "divided by site, into 3 groups",
    ):
        assert words in methods
    for undone in ("detect", "propos", "percent cover", "outline", "laser", "video"):
        assert undone not in methods.lower()


def test_the_references_are_exactly_the_cited_works(page):
    before, _, after = page.partition("<h2>References</h2>")
    cited = re.findall(r"([A-Z]\w+(?: et al\.| and [A-Z]\w+)?) \(?(\d{4})[);]", before)
    listed = re.findall(r"<li>(\w+) .*?\((\d{4})\)", after.partition("</ul>")[0])
    assert 5 < len(listed) < len(WORKS)
    assert {(names.split()[0], year) for names, year in cited} == {*listed}


def test_tables_and_figures_are_numbered_in_order_and_referred_to(page):
    report = page.partition("Appendix A1")[0]
    for kind in ("Table", "Figure"):
        numbers = re.findall(rf"<b>{kind} (\d+)\.</b>", report)
        assert numbers == [str(n) for n in range(1, len(numbers) + 1)]
    numbered = re.findall(r"<b>((?:Table|Figure) [A\d.]+)\.</b>", page)
    assert len({*numbered}) == len(numbered) > 10
    for name in numbered:
        assert re.search(rf"(?<!<b>){name}\b", page), name


def test_it_has_no_empty_section_no_record_and_no_advice(page):
    assert not re.search(r"</h2>\s*(<h2|</body)|</h3>\s*(<h|</body)|<tbody>\s*</tbody>", page)
    assert not re.search(r"None|\bnan\b|[{}]|Choose |Audit every", text_of(page))
    assert not re.search(r"[a-z]\.[A-Z]|There, ", text_of(page))


def test_the_densities_are_the_comparisons_and_unreviewed_is_not_zero(page, comparison):
    densities = [each.density for each in comparison.all.groups]
    figure = partial(rounded, places=places_for(d.value for d in densities if d))
    cells = [
        f"{figure(d.value)} ({figure(d.low)}\N{EN DASH}{figure(d.high)})" if d else "\N{EN DASH}"
        for d in densities
    ]
    assert cells.count("\N{EN DASH}") == 1
    assert f"All animals {' '.join(cells)}" in text_of(page)


def test_figures_download_as_svg_with_names_as_text(page, comparison):
    files = figures_in(page)
    assert [*files] == ["density", "diversity", "rarefaction"]
    assert files == {each.name: each.svg for each in figures_of(comparison)}
    assert texts_in(files["density"]).count("no data") == 3
    for svg in files.values():
        assert ODD in map(str.strip, texts_in(svg))


def test_cover_and_size_have_tables_and_figures_in_which_unknown_is_not_zero(sites, comparison):
    taxon = {"label_id": 1, "name": "sponge", "kind": None}
    share = api.GroupEstimate(value=0.25, low=0.1, high=0.4, transects=3)
    length = api.GroupEstimate(value=4.5, low=None, high=None, transects=1)
    quartiles = {"median_cm": 4, "lower_quartile_cm": 3, "upper_quartile_cm": 5}
    size = api.GroupSize(animals=7, mean_cm=length, **quartiles)
    measured = {
        "cover": [api.TaxonCover(groups=[share, None, None], **taxon)],
        "sizes": [api.TaxonSizes(measure="drawn", groups=[None, size, None], **taxon)],
    }
    page = page_of(sites, comparison.model_copy(update=measured), [comparison.volumes[2].id])
    text = text_of(page).replace("\N{EN DASH}", "-")
    assert "sponge 25.0 (10.0-40.0) - -" in text
    assert "sponge (drawn) - 4.50 n = 7 -" in text
    assert "Figure 2. Cover by site" in text
    assert (
        "Figure 3. Mean length by site. A mean from fewer than three transects has no interval"
        in text
    )


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """The page of a dive that was searched in part, and of one without positions."""
    sites, name = Sites.in_folder(tmp_path_factory.mktemp("uneven")), "Stylocordyla borealis"
    sites.label(name, rank="Species")
    sites.label("Munida sp.", rank="genus")
    shots = [
        Shot("T1", [name, "Munida sp.", "Ophiuroidea"] * (n < 4), columns=columns)
        for n in range(6)
        for columns in [{"fully_searched": n < 4, "latitude": 60 + n / 1e4, "longitude": 5}]
    ]
    sites.add("half", shots, area_m2=2, attributes={"site": "Ridge"})
    nowhere = {"latitude": None, "longitude": None, "attributes": {"site": "Basin"}}
    sites.add("lost", [Shot("T1", [name])] * 3, **nowhere)
    with sites.db.writing() as session:
        session.execute(update(t.Image).values(key="volumes/none/uploads/lost.jpg"))
    with sites.db.snapshot() as session:
        by_site = compare_images(session, sites.store, sites.project_id, api.Selection(by="site"))
    return page_of(sites, by_site.comparison, groups=by_site.groups)


def figures_in(page):
    link = r'download="figure-\d+-(\w+)\.svg" href="data:image/svg\+xml;base64,([^"]+)"'
    return {name: base64.b64decode(data).decode() for name, data in re.findall(link, page)}


def test_it_claims_no_frames_that_were_not_searched_or_have_no_position(uneven):
    assert "Counts were made on 4 frames, which covered 8 m²" in text_of(uneven)
    assert "other 2 frames were not fully searched" in text_of(uneven)
    assert "5°E (known for 6 frames)" in text_of(uneven.partition("<h2>Methods")[0])


def test_the_map_names_the_sites_and_says_which_it_lacks(uneven):
    assert "Ridge" in texts_in(figures_in(uneven)["map"])
    assert "left out: 3. No position is known for “Basin”." in text_of(uneven)


def test_only_genera_and_species_are_in_italics_and_no_name_is_cut_short(uneven):
    assert {*re.findall("<i>(.*?)</i>", uneven)} == {"Stylocordyla borealis", "Munida"}
    words = re.findall('"italic">(.*?)</tspan>', figures_in(uneven)["density"])
    assert sorted(words) == ["Munida", "Stylocordyla", "borealis"]


def test_only_labels_with_enough_lengths_get_a_histogram():
    drawn = lengths([(ODD, np.full(5, 40.0)), ("rare", np.ones(4))], "mm", "Lengths")
    assert {ODD, "rare"} & {*texts_in(drawn.svg)} == {ODD}
    assert "5 lengths or more" in drawn.caption


def test_the_header_keeps_the_last_of_too_many_notes():
    notes = [f"Note {number} on a volume named “dive”" for number in range(2000)]
    first, *kept = json.loads(header := as_header(notes, ReportFormat.CSV))
    assert len(header) < 16_000
    assert kept == notes[-len(kept) :]
    assert f"{2000 - len(kept):,} more notes on the volumes, see notes.csv" in first
    assert json.loads(as_header(notes[:3], ReportFormat.CSV)) == notes[:3]

"""A report's title, authors and licence."""

import io

import pytest

from benthoscope.api.comparison import Selection
from benthoscope.api.reports import ReportDetails
from benthoscope.errors import ConflictError
from support.browsing import Team
from support.processes import run, succeed


@pytest.fixture
def own(server):
    with Team(server).client as client:
        yield client


def test_details_belong_to_one_choice_of_volumes_and_are_only_suggested_for_others(own):
    with pytest.raises(ConflictError, match="no volume"):
        own.report_to(io.BytesIO(), Selection())
    a, b = (own.create_volume(name).id for name in "ab")
    details = ReportDetails(title="Both dives", authors=["Ada Lovelace"], licence="CC0-1.0")
    own.set_report_details([b, a], details)
    assert own.report_details([a, b]).details == own.report_details().details == details
    for alone in map(own.report_details, ([a], [b])):
        assert alone.details == ReportDetails()
        assert alone.suggested == details.model_copy(update={"title": None})
    own.set_report_details([a], ReportDetails(title="Only a title"))
    assert own.report_details([a]).suggested.licence == own.report_details([b]).suggested.licence
    assert own.report_details([a]).suggested.authors == ["Ada Lovelace"]
    own.set_report_details([a], ReportDetails())
    own.report_to(page := io.BytesIO(), a)
    assert b"<h1>a</h1>" in page.getvalue()
    assert b"Lovelace" not in page.getvalue()


def test_an_archive_merges_changed_details(own):
    ids = [own.create_volume(name).id for name in "ab"]
    own.set_report_details(ids, ReportDetails(title="First"))
    own.archive_to(earlier := io.BytesIO())
    own.set_report_details(ids, ReportDetails(title="Second"))
    own.restore(earlier.getvalue())
    assert own.report_details(ids).details.title == "Second"


def test_the_command_takes_several_volumes_and_keeps_what_it_is_not_given(server, client, tmp_path):
    ids = [client.create_volume("twin").id for _ in range(2)]
    client.set_report_details(ids, ReportDetails(title="Old", organisation="An institute"))
    given = "--title", "New", "--author", "A B", "--author", "C D", "--licence", "cc-by-4.0"
    out = tmp_path / "r.html"
    succeed("report", *ids, "--out", out, *given, "--server", server.url, token=server.token)
    assert client.report_details(ids).details == ReportDetails(
        title="New", authors=["A B", "C D"], organisation="An institute", licence="CC-BY-4.0"
    )
    page = out.read_text(encoding="utf-8")
    assert all(f"twin ({key})" in page for key in ids)
    assert "A B and C D" in page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--by", "stie"), "“stie”"),
        (("--by", "stie", "--laser-spacing", "0.2"), "“stie”"),
        (("--out", "c.pdf"), "write c.html, open it in a browser and print it"),
    ],
)
def test_a_mistyped_command_saves_nothing(server, client, tmp_path, options, words):
    volume_id = client.create_volume("dive").id
    given = "--out", tmp_path / "c.html", "--title", "Oops", *options, "--server", server.url
    assert words in run("report", volume_id, *given, token=server.token).stderr
    assert client.report_details([volume_id]).details == ReportDetails()
    assert client.optics(volume_id).laser_spacing_m is None

"""What was accepted in bulk is the model's, wherever it goes."""

import io
from collections import Counter

import pytest

from benthoscope.api.exchange import Content, Push
from benthoscope.formats import files
from benthoscope.formats.registry import WRITERS
from support.reports import member, report, table
from support.surveys import ingested, pushed

FORMATS = [name for name, writer in WRITERS.items() if writer.content == Content.ANNOTATIONS]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_names_the_detector_or_says_that_it_cannot(confirmed, name):
    check, file = confirmed.check, io.BytesIO()
    notes = confirmed.client.export_to(file, confirmed.id, name, base_url="https://example.org/")
    (note,) = (note for note in notes if f"{check.count:,} annotations that a detector" in note)
    marks = files.parse(file.getvalue()).marks
    named = sum((m.author, m.author_kind) == (check.detector.name, "model") for m in marks)
    assert named == (0 if "names no authors" in note else check.count)


def test_they_stay_the_models_when_our_csv_comes_back(confirmed):
    client, count = confirmed.client, confirmed.check.count
    data = client.export(confirmed.id, "csv")
    for volume_id in (confirmed.id, ingested(client, confirmed.folder).id):
        client.import_file(volume_id, "again.csv", data)
        kinds = Counter(
            tuple(a.kind for a in each.authors) for each in client.annotations(volume_id)
        )
        assert kinds["model",] == count
    assert len(confirmed.in_bulk()) == count


def test_the_report_states_the_sample_and_the_bound(confirmed):
    check = confirmed.check
    page = report(confirmed.client, confirmed.id, "html")[0].decode()
    assert f"{check.count:,} candidates of the model “{check.detector.name}” were accepted" in page
    assert f"a random sample of {check.sampled} others from the same range" in page
    assert f"at {int(1000 * check.precision_bound + 1e-6) / 10:g}% or more, with 95% conf" in page
    tables = report(confirmed.client, confirmed.id, "csv")[0]
    assert sum(int(row["found_in_bulk"]) for row in table(tables, "counts.csv")) == check.count
    assert {int(row["found_in_bulk"]) for row in table(tables, "abundance.csv")} == {check.count}
    assert (
        f"in bulk after a check of a sample: {check.count:,}"
        in member(tables, "notes.csv").decode()
    )


def test_a_push_sends_them_only_when_asked_and_then_with_their_scores(confirmed, biigle):
    client, count = confirmed.client, confirmed.check.count
    labels = {"burrow": 2}
    careful = client.plan_push(confirmed.id, Push(connection=biigle.connection(), labels=labels))
    request = Push(connection=biigle.connection(), labels=labels, everything=True)
    plan = client.plan_push(confirmed.id, request)
    assert plan.new - careful.new == count
    assert any(f"Only a model has accepted {count:,} annotations" in note for note in plan.notes)
    pushed(client, confirmed, request)
    assert sum(confidence < 1 for confidence in biigle.confidences) == count

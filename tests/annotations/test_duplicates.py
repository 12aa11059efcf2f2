"""One animal is one annotation."""

import io
import json
import math

import pytest

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.exchange import Push
from benthoscope.api.review import Circle, ReviewStage
from benthoscope.api.triage import NewTriage
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.formats import files
from support.accounts import Person
from support.browsing import Team
from support.surveys import ingested, proposals, proposed, pulled, pushed, verdict

STAGE = ReviewStage.PROPOSALS
URCHIN = [(100, 100, 24), (104, 98, 22), (97, 103, 25), (109, 100, 20), (101, 92, 24)]


@pytest.fixture(scope="module")
def team(server):
    made = Team(server)
    with made.client:
        yield made


@pytest.fixture
def client(team):
    return team.client


@pytest.fixture
def job(client, small_survey):
    return proposed(client, small_survey / "images", subset_size=1)


@pytest.fixture
def volume(client, small_survey):
    return ingested(client, small_survey / "images")


@pytest.fixture
def draw(client, volume):
    image = next(client.images(volume.id))

    def draw(*circles, labels=(), by=client):
        label_ids = [client.label(name).id for name in labels]
        drawn = [
            verdict("accept", image_id=image.id, circle=Circle(x=x, y=y, r=r), label_ids=label_ids)
            for x, y, r in circles
        ]
        return [stored.region_id for stored in by.submit(drawn)]

    return draw


def ids(regions):
    return [region.id for region in regions]


def listed(client, volume, state="likely"):
    return [ids(group.regions) for group in client.duplicates(volume.id, state)]


def labels(client, volume):
    return {each.region_id: each.labels for each in client.annotations(volume.id)}


def found(client, volume):
    return sum(frame.found for frame in client.counts(volume.id))


def test_a_region_on_an_annotated_animal_is_withheld_until_the_accept_is_undone(client, job):
    everything = proposals(client, job)
    target = next(region for region in everything if 16 < region.r < 30 and region.x < 400)
    circle = Circle(x=target.x + 9, y=target.y, r=24)
    (drawn,) = client.submit([verdict("accept", image_id=target.image_id, circle=circle)])

    page = client.next_page(job.id, STAGE, 1000)
    withheld = {region.id for region in proposals(client, job) if region.on_annotation}
    assert target.id in withheld
    assert (set(ids(page.items)), page.remaining) == (set(ids(everything)) - withheld, 0)
    assert client.progress(job.id, STAGE).remaining == len(page.items)
    (shown,) = client.region(target.id).annotations
    assert (shown.region_id, shown.x, shown.r) == (drawn.region_id, circle.x, 24)
    gaps = {r.id: math.dist((r.x, r.y), (circle.x, circle.y)) / r.patch.side for r in page.items}
    showing = {region.id for region in page.items if region.annotations}
    assert min(gaps, key=gaps.get) in showing
    assert max(gaps, key=gaps.get) not in showing

    triage = client.create_triage(job.volume_id, NewTriage(subject="proposals", job_id=job.id))
    assert triage.item_count == len(page.items)
    client.finish_triage(triage.id)

    client.submit([verdict("clear", region_id=drawn.region_id)])
    assert set(ids(client.next_page(job.id, STAGE, 1000).items)) == set(ids(everything))
    assert client.progress(job.id, STAGE).remaining == len(everything)


def test_the_second_region_on_an_animal_waits_for_the_answer_on_the_first(client, team, job):
    first, *_, second = proposals(client, job)
    with Person(client, team.project.id, "annotator").client() as colleague:
        colleague.submit(
            [verdict("unsure", second, circle=Circle(x=first.x, y=first.y, r=first.r))]
        )
    page = ids(client.next_page(job.id, STAGE, 1000).items)
    assert (first.id in page, second.id in page) == (True, False)
    for decision, expected in (
        ("clear", ([], 1)),
        ("accept", ([], 0)),
        ("reject", ([second.id], 0)),
    ):
        client.submit([verdict(decision, first)])
        ahead = client.next_page(job.id, STAGE, 1000, holding=page)
        assert (ids(ahead.items), ahead.remaining) == expected


def test_five_circles_on_one_urchin_are_merged_and_touching_urchins_are_not(client, volume, draw):
    urchin, touching = draw(*URCHIN), draw((300, 100, 24), (340, 100, 24))
    assert (listed(client, volume), found(client, volume)) == ([urchin], 7)
    for _ in range(2):
        merged = client.merge_duplicates(urchin).regions
    assert [region.status for region in merged] == ["accepted", *["merged"] * 4]
    assert merged[0].merged_count == 4
    assert [*labels(client, volume)] == [urchin[0], *touching]
    assert (listed(client, volume), listed(client, volume, "merged")) == ([], [urchin])
    assert found(client, volume) == 3
    client.undo_duplicates(urchin)
    assert (listed(client, volume), found(client, volume)) == ([urchin], 7)


def test_circles_that_are_kept_apart_are_not_listed_again(client, volume, draw):
    pair = draw(*URCHIN[:2])
    client.keep_apart(pair)
    client.submit([verdict("accept", region_id=pair[1], circle=Circle(x=102, y=100, r=24))])
    assert (listed(client, volume), listed(client, volume, "apart")) == ([], [pair])
    client.undo_duplicates(pair)
    assert listed(client, volume) == [pair]


def test_a_merge_keeps_labels_authors_and_lengths_against_a_colleagues_accept(
    client, team, volume, draw
):
    client.create_label(NewLabel(name="Echinus", parent_id=client.label("Echinoidea").id))
    people = [Person(client, team.project.id, "annotator") for _ in range(2)]
    with people[0].client() as her, people[1].client() as colleague:
        (kept,) = draw(URCHIN[0], labels=["Echinoidea"], by=her)
        (again,) = draw(URCHIN[1], labels=["Echinoidea", "juvenile"], by=her)
        (theirs,) = draw(URCHIN[2], labels=["Echinus"], by=colleague)
        colleague.set_length(theirs, [80, 100, 120, 100])
        her.merge_duplicates([again, theirs])
        her.merge_duplicates([kept, again])
        colleague.submit(
            [verdict("accept", region_id=theirs, label_ids=[client.label("Echinus").id])]
        )
        assert labels(client, volume) == {kept: ["juvenile", "Echinus"]}
        marks = files.parse(client.export(volume.id, "biigle")).marks
        assert [(m.label, m.author) for m in marks] == [
            ("juvenile", people[0].name),
            ("Echinus", people[1].name),
        ]
        lengths = f"/images/{client.region(kept).image_id}/lengths"

        def measured():
            return {each["region_id"] for each in people[0].http.get(lengths).json()["items"]}

        assert kept in measured()
        her.undo_duplicates([kept, again])
        her.undo_duplicates([again, theirs])
    assert measured() == {theirs}
    assert labels(client, volume) == {
        kept: ["Echinoidea"],
        again: ["Echinoidea", "juvenile"],
        theirs: ["Echinus"],
    }


def test_later_verdicts_on_a_merged_animal_take_effect_and_can_be_undone(client, volume, draw):
    (kept,), (other,) = draw(URCHIN[0], labels=["eel"]), draw(URCHIN[1], labels=["crab"])
    client.merge_duplicates([kept, other])

    def say(*verdicts):
        client.submit(verdicts)
        return labels(client, volume)

    def accept(name, **more):
        return verdict("accept", region_id=kept, label_ids=[client.label(name).id], **more)

    assert say(accept("eel", circle=Circle(x=99, y=99, r=30))) == {kept: ["eel", "crab"]}
    assert say(accept("eel")) == {kept: ["eel"]}
    assert say(verdict("clear", region_id=kept), accept("eel")) == {kept: ["eel", "crab"]}
    assert say(verdict("reject", region_id=kept)) == {}
    assert say(verdict("clear", region_id=kept), accept("eel")) == {kept: ["eel", "crab"]}
    # Taking back one circle does not deny the animal that the other marks.
    assert say(verdict("clear", region_id=kept)) == {other: ["crab"]}


def test_circles_that_are_corrected_onto_one_spot_count_once_until_they_part(client, volume, draw):
    five = draw(*((40 + 60 * n, 200, 20) for n in range(5)))
    spot = Circle(x=100, y=100, r=24)
    for region_id in five:
        client.submit([verdict("accept", region_id=region_id, circle=spot)])
    assert found(client, volume) == 1
    assert len(json.loads(client.export(volume.id, "coco"))["annotations"]) == 1
    client.submit([verdict("accept", region_id=five[4], circle=Circle(x=280, y=200, r=20))])
    assert [*labels(client, volume)] == [five[0], five[4]]
    client.keep_apart(five[:2])
    assert found(client, volume) == 3


def test_identical_rows_of_an_import_count_once_also_when_it_is_repeated(client, volume):
    rows = ["50,50,20,eel", "50,50,20,eel", "50,50.1,20,eel", "90,50,20,eel"]
    table = "filename,x,y,r,label\n" + "".join(f"frame-0001.jpg,{row}\n" for row in rows)
    for name in ("first", "first", "second"):
        client.import_file(volume.id, name, table.encode())
        assert [(a.x, a.labels) for a in client.annotations(volume.id)] == [
            (50, ["eel"]),
            (90, ["eel"]),
        ]


def test_a_merge_with_a_pulled_annotation_is_neither_pushed_again_nor_undone_by_a_pull(
    client, biigle
):
    biigle.draw(71, "Circle", [100, 100, 24], 2)
    volume = pulled(client, biigle.connection())
    (theirs,) = client.annotations(volume.id)
    ours = verdict("accept", image_id=theirs.image_id, circle=Circle(x=118, y=100, r=24))
    kept = client.submit([ours])[0].region_id
    client.merge_duplicates([kept, theirs.region_id])
    pushed(client, volume, Push(connection=biigle.connection()))
    assert len(biigle.annotations) == 1
    pulled(client, biigle.connection())
    assert labels(client, volume) == {kept: ["sea star"]}


def test_only_annotations_on_one_image_can_be_merged(client, volume, draw):
    kept, gone = draw(*URCHIN[:2])
    last = list(client.images(volume.id))[-1]
    (far,) = client.submit([verdict("accept", image_id=last.id, circle=Circle(x=9, y=9, r=9))])
    client.submit([verdict("reject", region_id=gone)])
    with pytest.raises(ConflictError, match="no annotation now"):
        client.merge_duplicates([kept, gone])
    with pytest.raises(InvalidInputError, match="different images"):
        client.merge_duplicates([kept, far.region_id])
    assert found(client, volume) == 2


def test_cursors_walk_all_groups(client, team, volume, draw):
    pairs = [draw((x, 100, 20), (x + 5, 100, 20)) for x in (50, 150, 250)]
    walked, query = [], {"limit": 2}
    viewer = Person(client, team.project.id, "viewer").http
    for _ in range(2):
        page = viewer.get(f"/volumes/{volume.id}/duplicates", params=query).json()
        walked += [[region["id"] for region in group["regions"]] for group in page["items"]]
        query["cursor"] = page["next_cursor"]
    assert (walked, query["cursor"]) == (pairs, None)


def test_an_animal_that_two_copies_of_a_volume_merged_in_opposite_ways_counts_once(
    server, small_survey
):
    with Team(server).client as client:
        volume = ingested(client, small_survey / "images")
        image = next(client.images(volume.id))
        circles = (Circle(x=x, y=y, r=r) for x, y, r in URCHIN[:2])
        drawn = client.submit([verdict("accept", image_id=image.id, circle=c) for c in circles])
        pair = [each.region_id for each in drawn]
        client.merge_duplicates(pair)
        client.archive_to(archive := io.BytesIO(), images=False)
        client.delete_volume(volume.id)
        (volume_id,) = client.restore(archive.getvalue()).volume_ids
        (group,) = client.duplicates(volume_id, "merged")
        client.undo_duplicates(ids(group.regions))
        client.merge_duplicates(ids(group.regions)[::-1])
        client.restore(archive.getvalue())
        assert len(list(client.annotations(volume_id))) == 1

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle

import pytest

from benthoscope.api.review import Circle, Decision, ReviewStage
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError
from benthoscope.geometry.circles import as_array, match_greedily
from benthoscope.images.decoding import decode
from benthoscope.images.patches import PATCH_PX
from benthoscope.synthetic import LABELS
from support.accounts import Person
from support.surveys import proposals, proposed, truth_of, verdict

STAGE = ReviewStage.PROPOSALS
CORRECTED = Circle(x=100, y=120, r=17)


@pytest.fixture
def job(client, small_survey):
    return proposed(client, small_survey / "images", subset_size=3)


def ids(regions):
    return [region.id for region in regions]


def test_the_queue_gives_every_region_once_and_loses_no_unanswered_page(client, job):
    everything, seen = ids(proposals(client, job)), []
    first = client.next_page(job.id, STAGE, 7)
    assert first.remaining == len(everything) - 7
    assert client.next_page(job.id, STAGE, 7) == first
    assert not set(ids(client.next_page(job.id, STAGE, 7, holding=ids(first.items)).items)) & set(
        ids(first.items)
    )
    while page := client.next_page(job.id, STAGE, 25).items:
        seen += ids(page)
        client.submit([verdict("reject", region) for region in page], job.id)
    assert sorted(seen) == sorted(everything)


def test_re_ranking_with_pages_fetched_ahead_skips_and_repeats_nothing(client, job):
    page, seen = client.next_page(job.id, STAGE, 20), []
    total = len(proposals(client, job))
    assert len(page.unusual_ids) == 2
    while page.items:
        ahead = client.next_page(job.id, STAGE, 20, holding=ids(page.items))
        seen += ids(page.items)
        answers = cycle(["accept", "reject", "unsure"])
        client.submit([verdict(next(answers), region) for region in page.items], job.id)
        assert ahead.remaining == total - len(seen) - len(ahead.items)
        page = ahead
    assert sorted(seen) == sorted(ids(proposals(client, job)))
    assert seen != ids(proposals(client, job))


def test_the_queue_learns_which_animal_is_wanted(client, survey):
    job, truth = proposed(client, survey / "images"), truth_of(survey)

    def label_of(region):
        (index,) = match_greedily(as_array([region]), as_array(truth[region.filename]))
        return truth[region.filename][index].label if index >= 0 else None

    first = client.next_page(job.id, STAGE, 30).items
    for wanted in LABELS:
        client.act_as(f"collector of {wanted}")
        client.submit([verdict("accept" if label_of(r) == wanted else "reject", r) for r in first])
        assert [label_of(r) for r in client.next_page(job.id, STAGE, 4).items] == [wanted] * 4


def test_an_added_region_can_be_named_by_its_key_before_its_id_is_known(client, http, job):
    image_id = proposals(client, job)[0].image_id
    added = verdict("accept", image_id=image_id, circle=CORRECTED)
    moved = verdict("accept", region_key=added.key, circle=Circle(x=90, y=90, r=9))
    stored = client.submit([added, moved])
    assert client.submit([added, moved]) == stored
    region = client.region(stored[0].region_id)
    assert (region.x, region.own.circle.r, region.added_by_key) == (90, 9, added.key)
    client.submit([verdict("clear", region_key=added.key)])
    assert region.id not in [
        r["id"] for r in http.get(f"/images/{image_id}/regions").json()["items"]
    ]
    with pytest.raises(NotFoundError, match="no verdict with the key"):
        client.submit([verdict("accept", region_key="unheard of")])


def test_progress_counts_by_label_and_follows_the_recent_answers(client, http, job):
    regions, eel = proposals(client, job), client.label("eel")
    client.submit(
        [
            verdict("accept", regions[0], label_ids=[eel.id], circle=CORRECTED),
            verdict("accept", regions[1], label_ids=[eel.id]),
            verdict("accept", regions[2]),
            verdict("unsure", regions[3]),
            *(verdict("reject", region) for region in regions[4:10]),
        ]
    )
    assert http.get(f"/volumes/{job.volume_id}/tally").json() == {
        "accepted": 3,
        "unrefined": 2,
        "unsure": 1,
        "disputed": 0,
        "labels": [{"label_id": eel.id, "count": 2}, {"label_id": None, "count": 1}],
        "tags": [],
        "notes": 0,
        "automatic_outlines": 0,
        "to_outline": 3,
        "in_bulk": 0,
        "tracks": 3,
        "via_track": 0,
    }
    assert http.get(f"/jobs/{job.id}/progress", params={"stage": 2}).json() == {
        "total": len(regions),
        "remaining": len(regions) - 10,
        "recent_answers": 10,
        "recent_hit_rate": 0.3,
        "accepts": 3,
        "next_answers": len(regions) - 10,
        "expected_accepts": None,
        "advice": "too_few",
        "found": 3,
        "share_found": None,
        "labels": [],
        "to_fit": 0,
    }


def test_a_zone_hides_unjudged_regions_in_every_image_until_it_is_removed(client, http, job):
    everything = proposals(client, job)
    upper = [region for region in everything if region.y <= 160]
    client.submit([verdict("accept", upper[0])])
    top_half = {"left": 0, "top": 0, "right": 1, "bottom": 0.5}
    zone = http.post(f"/volumes/{job.volume_id}/zones", json=top_half).json()
    page = client.next_page(job.id, STAGE, 1000)
    assert (set(ids(page.items)), page.remaining) == (set(ids(everything)) - set(ids(upper)), 0)
    assert len(list(client.annotations(job.volume_id))) == 1
    assert set(ids(proposals(client, job))) & set(ids(upper)) == {upper[0].id}
    http.delete(f"/zones/{zone['id']}").raise_for_status()
    assert len(client.next_page(job.id, STAGE, 1000).items) == len(everything) - 1
    assert (
        http.post(f"/volumes/{job.volume_id}/zones", json=top_half | {"right": 0}).status_code
        == 422
    )


@pytest.mark.parametrize("by_likeness", [False, True])
def test_cursors_walk_a_ranked_list_without_gaps(client, http, job, by_likeness):
    best_first = proposals(client, job)
    walked, params = (
        [],
        {"stage": 2, "limit": 7} | ({"like": best_first[9].id} if by_likeness else {}),
    )
    while params.get("cursor", "") is not None:
        page = http.get(f"/jobs/{job.id}/regions", params=params).json()
        walked += page["items"]
        params["cursor"] = page["next_cursor"]
    order = [region["id"] for region in walked]
    if by_likeness:
        assert (order[0], sorted(order)) == (best_first[9].id, sorted(ids(best_first)))
    else:
        assert order == ids(best_first)
        assert [r["score"] for r in walked] == sorted((r["score"] for r in walked), reverse=True)


def test_a_repeated_batch_changes_nothing_even_when_sent_at_once(server, client, job):
    region = proposals(client, job)[0]
    batch = [
        verdict("accept", region),
        verdict("accept", image_id=region.image_id, circle=CORRECTED),
    ]

    def send(_):
        with server.client() as own:
            return own.submit(batch, job.id)

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(send, range(4)))
    assert replies == [replies[0]] * 4
    client.submit([verdict("reject", region)])
    client.submit(batch, job.id)
    assert [v.decision for v in client.verdicts(region.id)] == ["accept", "reject"]
    assert len(list(client.annotations(job.volume_id))) == 1
    with pytest.raises(ConflictError, match="different verdict"):
        client.submit([batch[0].model_copy(update={"decision": Decision.UNSURE})])


def test_one_bad_verdict_stores_none_of_its_batch(client, job):
    good, other = proposals(client, job)[:2]
    for bad, kind, cause in (
        (
            verdict("accept", other, circle=Circle(x=449, y=5, r=9)),
            InvalidInputError,
            "lies outside",
        ),
        (
            verdict("accept", image_id=other.image_id, circle=Circle(x=5, y=-1, r=9)),
            InvalidInputError,
            "lies outside",
        ),
        (
            verdict("accept", other, circle=Circle(x=5, y=5, r=9000)),
            InvalidInputError,
            "larger than",
        ),
        (verdict("accept", other, label_ids=[10**9]), NotFoundError, "no label"),
        (verdict("accept", region_id=10**9), NotFoundError, "no region"),
    ):
        with pytest.raises(kind, match=cause):
            client.submit([verdict("accept", good), bad])
    assert list(client.verdicts(good.id)) == []


def test_leaving_a_region_on_a_stale_page_does_not_replace_an_accept(client, job):
    region = proposals(client, job)[0]
    left = partial(verdict, "reject", region, reject_kind="left_on_page")
    client.submit([verdict("accept", region), left()])
    assert client.region(region.id).status == "accepted"
    client.submit([verdict("clear", region), left()])
    assert client.region(region.id).status == "rejected"


def test_leaving_a_colleagues_accept_on_the_page_is_no_dispute(client, job):
    region, colleague = proposals(client, job)[0], Person(client, 1, "annotator").client()
    client.submit([verdict("accept", region)])
    colleague.submit([verdict("reject", region, reject_kind="left_on_page")])
    assert [each.region_id for each in client.annotations(job.volume_id)] == [region.id]
    colleague.submit([verdict("reject", region)])
    assert client.region(region.id).status == "disputed"


def test_a_correction_outlives_a_relabelling_and_clear_takes_all_back(client, job):
    region, crab = proposals(client, job)[0], client.label("Crab")
    assert client.label(" crab ") == crab
    client.submit(
        [
            verdict("accept", region, circle=CORRECTED),
            verdict("accept", region, label_ids=[crab.id]),
        ]
    )
    (annotation,) = client.annotations(job.volume_id)
    assert (annotation.x, annotation.y, annotation.r, annotation.labels) == (100, 120, 17, ["Crab"])
    client.submit([verdict("clear", region)])
    assert list(client.annotations(job.volume_id)) == []
    assert region in client.next_page(job.id, STAGE, 1000).items


def test_disagreement_is_a_dispute_and_is_not_exported(server, client, job):
    region = proposals(client, job)[0]
    client.submit([verdict("accept", region)])
    with server.client() as other:
        other.act_as("second opinion")
        assert region.id in ids(other.next_page(job.id, STAGE).items)
        other.submit([verdict("reject", region)])
        assert client.region(region.id).status == "disputed"
        assert list(client.annotations(job.volume_id)) == []
        other.submit([verdict("accept", region)])
    (annotation,) = client.annotations(job.volume_id)
    assert [author.kind for author in annotation.authors] == ["person", "program"]


def test_found_and_added_regions_have_the_same_kind_of_patch(client, job):
    region = proposals(client, job)[0]
    circle = Circle(x=region.x, y=region.y, r=region.r)
    (added,) = client.submit([verdict("accept", image_id=region.image_id, circle=circle)])
    assert decode(client.patch(region.id)).shape == (PATCH_PX, PATCH_PX, 3)
    assert client.patch(added.region_id) == client.patch(region.id)
    other = next(r for r in proposals(client, job)[1:] if r.image_id == region.image_id)
    moved = Circle(x=other.x, y=other.y, r=other.r)
    client.submit([verdict("accept", region_id=added.region_id, circle=moved)])
    assert client.patch(added.region_id) == client.patch(other.id)


def test_exports_hold_the_accepted_regions_with_their_authors(client, job):
    accepted, rejected = proposals(client, job)[:2]
    client.act_as("@script")
    label = client.label("=1+1")
    client.submit(
        [
            verdict("accept", accepted, circle=CORRECTED, label_ids=[label.id]),
            verdict("reject", rejected),
        ]
    )
    (row,) = csv.DictReader(io.StringIO(client.export(job.volume_id, "csv").decode()))
    assert (row["filename"], row["x"], row["r"]) == (accepted.filename, "100.0", "17.0")
    assert (row["label"], row["author"], row["author_kind"]) == ("'=1+1", "'@script", "program")
    coco = json.loads(client.export(job.volume_id, "coco"))
    (box,) = coco["annotations"]
    assert (box["bbox"], box["image_id"], len(coco["images"])) == (
        [83, 103, 34, 34],
        accepted.image_id,
        5,
    )
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert names[box["category_id"]] == "=1+1"
    assert {label.name for label in client.labels()} <= set(names.values())


def test_corrected_circles_resize_the_proposals_that_nobody_has_seen(client, http, job):
    found = {region.id: region for region in proposals(client, job)}
    fitted = client.next_page(job.id, ReviewStage.PROPOSALS, 35).items
    waiting = {region.id for region in fitted[30:]}
    client.submit(
        [verdict("accept", r, circle=Circle(x=r.x, y=r.y, r=r.patch.side / 2)) for r in fitted[:30]]
    )
    page = client.next_page(job.id, ReviewStage.PROPOSALS, 1000).items
    assert len(page) > 40
    for region in page:
        expected = found[region.id].r if region.id in waiting else region.patch.side / 2
        assert region.r == pytest.approx(expected, abs=0.1)

    # An accept is about the circle that was shown, and an undo leads back to it.
    shown = next(region for region in page if region.id not in waiting)
    for decision in ("accept", "clear"):
        client.submit([verdict(decision, shown)])
        assert client.region(shown.id).r == shown.r
    asked = {"region_ids": [fitted[0].id, fitted[-1].id]}
    radii = http.post(f"/jobs/{job.id}/radii", json=asked).json()["by_region_id"]
    assert radii == {str(fitted[-1].id): pytest.approx(fitted[-1].patch.side / 2, abs=0.1)}


def test_a_page_that_was_answered_is_not_resized_for_a_second_reviewer(client, job):
    found = proposals(client, job)
    client.submit(
        [verdict("accept", r, circle=Circle(x=r.x, y=r.y, r=r.patch.side / 2)) for r in found[:30]]
        + [verdict("accept", found[30])]
    )
    client.act_as("second reviewer")
    client.next_page(job.id, ReviewStage.PROPOSALS, 1000)
    assert client.region(found[30].id).r == found[30].r

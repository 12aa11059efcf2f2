"""Triages on a running server. The people here are simulated."""

import csv
import io
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import select

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.review import ReviewStage
from benthoscope.api.triage import NewAnswer, NewTriage
from benthoscope.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from benthoscope_gateway.archives.tasks import RESTORE
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.triage.tasks import FINISH, FinishParameters
from support.accounts import Person
from support.archives import archived
from support.interruptions import Installation
from support.processes import Server
from support.surveys import ingested, proposals, proposed, verdict


class Team:
    """A project with a job, and those who triage its proposals."""

    def __init__(self, server, make_job):
        self.server, self.operator = server, server.client()
        self.project_id = self.operator.create_project("Triage").id
        self.expert = self.connect()
        self.job = make_job(self.expert)

    def connect(self):
        return Client(self.server.url, self.server.token, self.project_id)

    def person(self):
        return Person(self.operator, self.project_id, "annotator").client()

    def program(self, name):
        client = self.connect()
        client.act_as(name)
        return client

    def start(self, **options):
        new = NewTriage(subject="proposals", job_id=self.job.id, **options)
        return self.expert.create_triage(self.job.volume_id, new).id

    def statuses(self, shown):
        by_id = {region.id: region.status for region in proposals(self.expert, self.job)}
        return [by_id[item.region_id] for item in shown]


def proposing(survey):
    return lambda client: proposed(client, survey / "images")


@pytest.fixture(scope="module")
def archived_job(server, small_survey):
    team = Team(server, proposing(small_survey))
    archive = archived(team.expert)
    team.expert.delete_volume(team.job.volume_id)
    return archive


@pytest.fixture
def team(server, archived_job):
    """Restoring a job is quicker than running it. A server holds only one copy of a volume."""

    def restored(client):
        (volume_id,) = client.restore(archived_job).volume_ids
        return next(client.jobs(volume_id))

    made = Team(server, restored)
    yield made
    made.expert.delete_volume(made.job.volume_id)


def spot(item):
    """Ids depend on the tests that ran before, and places do not."""
    circle = getattr(item, "circle", item)
    return round(circle.x) * 1000 + round(circle.y)


def truth(item):
    return int(spot(item) % 3 == 0)


def erring(share, seed):
    def choose(item):
        return truth(item) ^ (np.random.default_rng([seed, spot(item)]).random() < share)

    return choose


def turn(client, triage, choose, limit=200, seconds=1, manner="careful"):
    shown = client.lease(triage, limit, manner).items
    answers = [NewAnswer(item_id=s.id, choice=choose(s), seconds=seconds) for s in shown]
    assert {r.outcome for r in client.answer(triage, answers, manner)} <= {"stored"}
    return shown


def work(client, triage, choose, **options):
    seen = []
    while shown := turn(client, triage, choose, **options):
        seen += shown
    return seen


def table(client, triage):
    client.export_triage(triage, file := io.BytesIO())
    return list(csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig"))))


@pytest.mark.parametrize("policy", ["default", "gap-3", "naive"])
def test_programs_spare_a_person_and_exports_say_who_answered(team, policy):
    triage, person = team.start(policy=policy), team.person()
    agents = [(team.program(f"program {n}"), erring(0.1, n), 20, 0.01) for n in range(4)]
    # Under the naive policy she sees every item, however few she takes at a time.
    agents.append((person, truth, 20 if policy == "naive" else 2, 2))
    while sum(len(turn(client, triage, *how)) for client, *how in agents):
        pass
    progress, count = team.expert.triage_progress(triage), team.expert.get_triage(triage).item_count
    *programs, hers = progress.participants
    assert progress.open == 0
    assert (hers.answers == count) if policy == "naive" else (hers.answers < 0.75 * count)
    assert (hers.seconds_per_answer, programs[0].seconds_per_answer) == (2, 0.01)
    assert 0.7 < programs[0].reliability < 0.98
    for item in list(team.expert.triage_items(triage, "disputed")):
        team.expert.rule(triage, item.id, truth(item))
    team.expert.finish_triage(triage)

    items = list(team.expert.triage_items(triage))
    assert np.mean([item.choice == truth(item) for item in items]) > 0.94
    assert team.statuses(items) == [["rejected", "accepted"][item.choice] for item in items]
    rows = table(person, triage)
    unseen = [row for row in rows if row["seen_by_a_person"] == "no"]
    assert (len(rows), bool(unseen)) == (count, policy != "naive")
    assert all(row["answers"].count("(program): ") == row["answers"].count(": ") for row in unseen)
    exported = csv.DictReader(io.StringIO(team.expert.export(team.job.volume_id, "csv").decode()))
    by_region = {row["region_id"]: row for row in exported}
    for row in (row for row in rows if row["result"] == "An animal"):
        annotation = by_region[row["region_id"]]
        assert float(annotation["triage_confidence"]) == float(row["confidence"])
        assert row not in unseen or "person" not in annotation["author_kind"]
    coco = json.loads(team.expert.export(team.job.volume_id, "coco"))
    assert all(0.5 < each["triage_confidence"] <= 1 for each in coco["annotations"])
    assert person.next_page(team.job.id, ReviewStage.PROPOSALS).items == []


def test_duplicate_late_and_malformed_answers_change_nothing(team):
    triage, program = team.start(limit=4, lease_s=1), team.program("eeg")
    first, second = program.lease(triage, 2).items
    good = NewAnswer(item_id=first.id, choice=1)
    with pytest.raises(InvalidInputError, match="choices are 0 to 1"):
        program.answer(triage, [good, NewAnswer(item_id=second.id, choice=2)])
    with pytest.raises(NotFoundError, match="no item 999999"):
        program.answer(triage, [good, NewAnswer(item_id=999999, choice=0)])
    assert team.expert.triage_progress(triage).participants[0].answers == 0
    assert program.lease(triage, 2).items == [first, second]
    receipts = program.answer(triage, [good, NewAnswer(item_id=first.id, choice=0)])
    assert [receipt.outcome for receipt in receipts] == ["stored", "duplicate"]
    assert team.program("stranger").answer(triage, [good])[0].outcome == "late"
    time.sleep(1.1)
    receipts = program.answer(triage, [good, NewAnswer(item_id=second.id, choice=0)])
    assert [receipt.outcome for receipt in receipts] == ["duplicate", "late"]
    answers = [(i.id, a.choice) for i in team.expert.triage_items(triage) for a in i.answers]
    assert answers == [(first.id, 1)]
    assert second in team.person().lease(triage).items
    team.expert.finish_triage(triage)
    with pytest.raises(ConflictError, match="is over"):
        program.answer(triage, [good])


@pytest.mark.parametrize("policy", ["default", "gap-2"])
def test_nobody_waits_for_a_fast_agent_who_has_left(team, policy):
    triage, fast, slow = team.start(policy=policy, limit=40), team.program("fast"), team.person()
    turn(fast, triage, truth, limit=10, seconds=0.01)
    turn(slow, triage, truth, limit=10, seconds=3)
    fast.lease(triage, 5)
    before = work(slow, triage, truth, seconds=3)
    assert len(before) < 30
    fast.leave(triage)
    assert len(before + work(slow, triage, truth, seconds=3)) == 30


def test_agents_at_once_hold_no_item_twice(team):
    triage = team.start(limit=60)
    clients = [team.program(f"program {n}") for n in range(4)]
    with ThreadPoolExecutor(4) as threads:
        held = list(threads.map(lambda client: client.lease(triage, 15).items, clients))
    assert len({item.id for own in held for item in own}) == 60


def test_people_stay_blind_and_a_ruling_is_final(team):
    triage, people = team.start(limit=6), [team.person() for _ in range(3)]
    shown = work(people[0], triage, lambda _: 1)
    with pytest.raises(ForbiddenError, match="only an admin sees"):
        next(people[1].triage_items(triage))
    with pytest.raises(ForbiddenError):
        table(people[1], triage)
    assert team.statuses(shown) == ["unreviewed"] * 6
    (alone,) = team.expert.triage_progress(triage).participants
    assert (alone.answers, alone.reliability, alone.sensitivity) == (6, None, None)
    ruled, left = shown[:2]
    work(people[1], triage, lambda item: int(item not in (ruled, left)))
    assert {i.id for i in team.expert.triage_items(triage, "disputed")} == {ruled.id, left.id}
    with pytest.raises(ForbiddenError, match="Only a person"):
        team.program("program").rule(triage, ruled.id, 1)
    assert team.expert.rule(triage, ruled.id, 1).confidence == 1
    assert team.expert.rule(triage, ruled.id, None).state == "disputed"
    team.expert.rule(triage, ruled.id, 0)
    assert ruled not in people[2].lease(triage).items
    people[2].leave(triage)
    for _ in range(2):
        team.expert.finish_triage(triage)
    assert team.statuses(shown) == ["rejected", "disputed", *["accepted"] * 4]


def test_machines_do_not_overrule_a_person_and_their_results_give_way_to_one(team):
    triage, person = team.start(limit=60), team.person()
    odd = turn(person, triage, lambda item: 1 - truth(item), limit=1)[0]
    person.leave(triage)
    for number in range(4):
        work(team.program(f"program {number}"), triage, erring(0.12, number + 4), seconds=0.1)
    assert odd.id in [item.id for item in team.expert.triage_items(triage, "disputed")]
    team.expert.finish_triage(triage)
    assert team.statuses([odd]) == [["accepted", "rejected"][truth(odd)]]
    by_choice = {item.choice: item for item in team.expert.triage_items(triage, "settled")}
    person.submit(
        [verdict(d, region_id=by_choice[n].region_id) for n, d in enumerate(["accept", "reject"])]
    )
    assert team.statuses([by_choice[0], by_choice[1]]) == ["accepted", "rejected"]


def test_earlier_verdicts_measure_the_agents_and_later_ones_are_kept(team):
    judged = proposals(team.expert, team.job)[:45]
    team.expert.submit([verdict(["reject", "accept"][truth(r)], r) for r in judged])
    triage, contrary = team.start(), team.program("contrary")
    seen = work(contrary, triage, lambda item: 1 - truth(item), limit=10)
    assert 15 <= len({s.region_id for s in seen} & {r.id for r in judged}) <= 30
    shown = work(team.expert, triage, truth, limit=10)
    wrong, right = team.expert.triage_progress(triage).participants
    assert wrong.reliability < 0.3 < 0.8 < right.reliability
    assert len(table(team.expert, triage)) == len(proposals(team.expert, team.job)) - 45
    changed = next(s for s in shown if truth(s) and s.region_id not in {r.id for r in judged})
    team.expert.submit([verdict("reject", region_id=changed.region_id)])
    team.expert.finish_triage(triage)
    assert team.statuses([changed]) == ["rejected"]


def test_whole_images_are_sorted_into_labels_once(team, small_survey):
    client, volume = team.expert, ingested(team.expert, small_survey / "images").id
    labels = [client.label(name).id for name in ("mud", "rock")]
    new = NewTriage(subject="images", label_ids=labels)
    triage = client.create_triage(volume, new)
    assert [choice.name for choice in triage.choices] == ["None of these", "mud", "rock"]
    with pytest.raises(InvalidInputError, match="rapid manner has one key"):
        client.lease(triage.id, manner="rapid")
    names = sorted(image.filename for image in client.images(volume))
    said = dict(zip(names, [0, 1, 2, 2, None], strict=True))
    work(client, triage.id, lambda item: said[item.filename])
    assert client.triage_progress(triage.id).by_choice == [1, 1, 2]
    client.finish_triage(triage.id)
    given = {each.filename: each.label_ids for each in client.image_labels(volume)}
    assert [given[name] for name in names] == [[], labels[:1], labels[1:], labels[1:], []]
    assert client.create_triage(volume, new).item_count == 1

    finer = client.create_label(NewLabel(name="basalt", parent_id=labels[1])).id
    with pytest.raises(InvalidInputError, match="rock and basalt overlap"):
        client.create_triage(volume, NewTriage(subject="images", label_ids=[labels[1], finer]))


@pytest.mark.long
def test_a_triage_goes_on_after_a_kill_and_in_an_archive(tmp_path, small_survey):
    server = Server(tmp_path, small_survey)
    try:
        team = Team(server, proposing(small_survey))
        triage = team.start(limit=30, label_ids=[team.expert.label("sea star").id])
        with pytest.raises(ConflictError, match="Finish or discard"):
            team.start()
        turn(team.expert, triage, truth, limit=12, manner="rapid")
        ruled = turn(team.program("eeg"), triage, truth, limit=12)[0]
        team.expert.rule(triage, ruled.id, 1)
        held, before = team.expert.lease(triage, 5).items, table(team.expert, triage)
        server.kill_all()
        server.start()
        expert = team.connect()
        assert table(expert, triage) == before
        assert expert.lease(triage, 5).items == held

        expert.archive_to(archive := io.BytesIO(), images=False)
        expert.delete_volume(team.job.volume_id)
        home = Client(server.url, server.token, server.client().create_project("Home").id)
        home.label("so that ids differ")
        (volume,) = home.restore(archive.getvalue()).volume_ids
        (restored,) = home.triages(volume)
        after = table(home, restored.id)
        assert [row["answers"] for row in after] == [row["answers"] for row in before]
        work(home, restored.id, truth)
        home.finish_triage(restored.id)
        assert {label for each in home.annotations(volume) for label in each.labels} == {"sea star"}
    finally:
        server.stop()


def test_watching_the_progress_loses_no_answer_of_those_who_join(team):
    triage, watchers = team.start(policy="naive", limit=5), [team.connect() for _ in range(3)]
    with ThreadPoolExecutor(4) as threads:
        joining = threads.submit(
            lambda: [turn(team.program(f"program {n}"), triage, truth) for n in range(30)]
        )
        for client in watchers:
            threads.submit(
                lambda c=client: [c.triage_progress(triage) for _ in iter(joining.done, True)]
            )
    assert [p.answers for p in team.expert.triage_progress(triage).participants] == [5] * 30


def test_a_ruling_and_a_careful_answer_outlast_lesser_verdicts_in_the_grid(team):
    triage, expert = team.start(limit=5), team.expert
    shown = work(expert, triage, lambda _: 1)
    left = {"decision": "reject", "reject_kind": "left_on_page"}
    for item, (who, said) in zip(
        shown,
        [
            (expert, left),
            (expert, left),
            (expert, {"decision": "unsure"}),
            (team.person(), {"decision": "reject"}),
            (team.program("program"), {"decision": "reject"}),
        ],
        strict=True,
    ):
        who.submit([verdict(region_id=item.region_id, **said)])
    for item in shown[1:]:
        expert.rule(triage, item.id, 1)
    expert.finish_triage(triage)
    assert team.statuses(shown) == ["accepted"] * 5


def test_copies_do_not_outvote_a_glance_nor_a_glance_a_careful_look(team):
    triage = team.start(policy="naive", limit=12)
    shown = work(team.expert, triage, truth, manner="rapid")
    for number in range(3):
        work(team.program(f"copy {number}"), triage, lambda s: truth(s) ^ (s in shown[:3]))
    turn(team.expert, triage, lambda s: None if s == shown[3] else truth(s), limit=4)
    team.expert.finish_triage(triage)
    items = list(team.expert.triage_items(triage, "settled"))
    assert {item.id for item in items} >= {item.id for item in shown[4:]}
    assert all(item.choice == truth(item) and item.id != shown[3].id for item in items)


def test_an_image_in_dispute_gets_no_label(team):
    volume, new = (
        team.job.volume_id,
        NewTriage(subject="images", label_ids=[team.expert.label("mud").id]),
    )
    triage = team.expert.create_triage(volume, new).id
    work(team.expert, triage, lambda _: 0)
    work(team.person(), triage, lambda _: 1)
    team.expert.finish_triage(triage)
    assert team.expert.create_triage(volume, new).item_count == 5


def test_a_three_way_disagreement_is_disputed_and_one_ruling_decides_one_item(team):
    labels = [team.expert.label(name).id for name in ("star", "urchin", "sponge")]
    triage = team.start(policy="naive", limit=16, label_ids=labels)
    ids = sorted(item.id for item in team.expert.triage_items(triage))
    for n, client in enumerate([team.person(), team.person(), team.program("classifier")]):
        work(client, triage, lambda item, n=n: 1 + (item.id + n * (item.id in ids[:3])) % 3)

    def disputed():
        return {item.id: item.confidence for item in team.expert.triage_items(triage, "disputed")}

    assert sorted(disputed()) == ids[:3]
    assert max(disputed().values()) < 0.6
    team.expert.rule(triage, ids[0], 1 + (ids[0] + 1) % 3)
    assert sorted(disputed()) == ids[1:3]
    assert team.expert.triage_progress(triage).settled == 13


def test_finishing_says_first_how_many_annotations_it_takes_out_of_the_exports(team):
    triage = team.start(limit=4)
    shown = work(team.expert, triage, lambda _: 0)
    team.person().submit([verdict("accept", region_id=shown[0].region_id)])
    team.expert.rule(triage, shown[0].id, 0)
    with pytest.raises(ConflictError, match="take 1 annotation out of the exports"):
        team.expert.finish_triage(triage)
    assert team.expert.triage_progress(triage).ruled == 1
    assert team.expert.lease(triage).open == 0  # a closed triage would refuse
    assert team.statuses(shown) == ["accepted", *["unreviewed"] * 3]
    team.expert.finish_triage(triage, allow_loss=1)
    assert team.statuses(shown) == ["rejected"] * 4


def test_answers_from_an_outbox_are_kept_until_the_triage_is_over(team):
    triage, person = team.start(limit=4), team.person()
    answers = [NewAnswer(item_id=s.id, choice=1) for s in person.lease(triage, 3).items]
    person.leave(triage)
    team.expert.rule(triage, answers[1].item_id, 0)

    def outcomes(some, **options):
        return [receipt.outcome for receipt in person.answer(triage, some, **options)]

    assert outcomes(answers[:2]) == ["late", "late"]
    assert outcomes(answers[:2], keep_late=True) == ["stored", "late"]
    (hers,) = team.expert.triage_progress(triage).participants
    assert (hers.answers, hers.is_present) == (1, False)
    team.expert.finish_triage(triage)
    assert outcomes(answers, keep_late=True) == ["duplicate", "late", "late"]
    with pytest.raises(ConflictError, match="is over"):
        outcomes(answers)


@pytest.mark.long
def test_finishing_can_be_cancelled_and_goes_on_through_kills(team, tmp_path, monkeypatch):
    monkeypatch.setattr("benthoscope_gateway.triage.tasks._ITEMS_A_BATCH", 3)
    triage = team.start(policy="naive", limit=30)
    work(team.person(), triage, truth)
    home = Installation(tmp_path)
    home.run(RESTORE, home.start_restore(archived(team.expert)))
    asked = FinishParameters(caller=home.caller, triage_id=1, allow_loss=0)
    task_id = home.start(FINISH, asked, in_volume=True)

    def cancel_once_results_are_written(_):
        if any(home.all(select(t.TriageItem.state))):
            home.cancel(FINISH, task_id)

    assert home.run(FINISH, task_id, cancel_once_results_are_written) is None
    assert not any(home.all(select(t.Triage.closed_at)) + home.all(select(t.TriageItem.state)))
    home.retry(FINISH, task_id)
    assert home.run_through_kills(FINISH, task_id)["finished_at"]
    team.expert.finish_triage(triage)
    expected = Counter(team.statuses(list(team.expert.triage_items(triage))))
    stored = home.all(select(t.Region.status).join(t.Verdict, t.Verdict.region_id == t.Region.id))
    assert (Counter(stored), len(stored)) == (expected, 30)

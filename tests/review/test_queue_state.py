"""A queue that follows the log of changes says what one that reads all verdicts would."""

import random
import uuid

import numpy as np
import pytest
from sqlalchemy import select

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import JobSettings
from benthoscope.api.review import QueueRequest, ReviewStage, VerdictBatch
from benthoscope.arrays import to_halves
from benthoscope.settings import Settings
from benthoscope_gateway.annotations import verdicts
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.review import answers, pool, queue, ranking, state
from benthoscope_gateway.review.rounds import load_round
from benthoscope_gateway.review.summary import Fact
from support.surveys import proposals, verdict

ANN, BEN = (Caller(1, agent_id, Role.ANNOTATOR) for agent_id in (1, 2))


class Review:
    """One job with pairs of proposals. The two of a pair lie on one animal."""

    def __init__(self, db):
        self.db = db
        db.migrate()
        rng = np.random.default_rng(0)
        with db.writing() as session:

            def add(row):
                session.add(row)
                session.flush()
                return row

            project = add(t.Project(name="p"))
            add(t.LabelTree(project_id=project.id, name="tree"))
            for name in ("ann", "ben"):
                add(t.Agent(name=name, kind="person"))
            volume = add(t.Volume(project_id=project.id, name="v"))
            settings = JobSettings().model_dump(mode="json")
            job = add(t.Job(volume_id=volume.id, settings=settings, embedder_key="embedders/e"))
            size = {"width": 9000, "height": 200}
            image = add(t.Image(volume_id=volume.id, filename="a", key="k", sha256="s", **size))
            vectors = {}
            for number in range(120):
                circle = {"x": 100 + 140 * (number // 2) + 8 * (number % 2), "y": 100, "r": 20}
                region = add(t.Region(image=image, points=[*circle.values()], **circle))
                add(t.Score(region_id=region.id, job_id=job.id, round=0, value=rng.random()))
                vectors[region.id] = to_halves(rng.normal(size=8))
            embeddings.save_patches(session, "e", {image.id: vectors})
        self.region_ids = [*vectors]

    def submit(self, caller, decision, region_ids, **fields):
        batch = [verdict(decision, region_id=region_id, **fields) for region_id in region_ids]
        with self.db.writing() as session:
            verdicts.submit(session, caller, VerdictBatch(job_id=1, verdicts=batch))

    def page(self, limit=10):
        with self.db.snapshot() as session:
            round_ = load_round(session, session.get_one(t.Job, 1), 0)
            own = state.current_state(session, round_, ANN.agent_id)
            request = QueueRequest(stage=ReviewStage.PROPOSALS, limit=limit)
            page = queue.choose_page(session, round_, own, request)
        state.save_checkpoint(self.db, own)
        self.state = own
        return page

    def replayed(self):
        with self.db.snapshot() as session:
            round_ = load_round(session, session.get_one(t.Job, 1), 0)
            return answers.summarise_volume(session, round_, ANN.agent_id)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def review(request, tmp_path, monkeypatch):
    monkeypatch.setattr(state, "_CHANGES_BETWEEN_CHECKPOINTS", 10)
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    db = Database(database_url(Settings(data_dir=tmp_path, database_url=url)))
    yield Review(db)
    db.engine.dispose()


def restart():
    state._states.clear()


def test_following_the_changes_gives_what_reading_all_verdicts_gives(review):
    rng, elsewhere = random.Random(0), None
    for _ in range(60):
        decision = rng.choice(["accept", "reject", "unsure", "clear"])
        kinds = {"reject_kind": "left_on_page"} if decision == "reject" else {}
        some = rng.sample(review.region_ids[:30], 4)
        review.submit(rng.choice([ANN, ANN, BEN]), decision, some, **rng.choice([{}, kinds]))
        if rng.random() < 0.3:
            # Another gateway takes over, with an older state in its memory or with none.
            older, elsewhere = elsewhere, getattr(review, "state", None)
            restart()
            if older:
                state._states[older.key] = older
        review.page()
        followed, replayed = vars(review.state.summary), vars(review.replayed())
        assert sorted(followed["labels"].tolist()) == sorted(replayed["labels"].tolist())
        for name in followed.keys() - {"labels"}:
            assert followed[name].tolist() == replayed[name].tolist()


def test_a_gateway_that_has_just_started_reads_only_the_latest_changes(review, monkeypatch):
    review.submit(ANN, "reject", review.region_ids[:100])
    state.follow_verdicts(review.db, ANN.agent_id, set(review.region_ids[:100]))
    review.submit(ANN, "reject", review.region_ids[100:103])
    restart()
    read, read_verdicts = [], answers._read_verdicts

    def noting(session, region_ids):
        read.extend(region_ids)
        return read_verdicts(session, region_ids)

    monkeypatch.setattr(answers, "_read_verdicts", noting)
    page = review.page(limit=5)
    assert read == review.region_ids[100:103]
    assert set(page.region_ids) <= set(review.region_ids[103:])
    assert (len(page.region_ids), page.remaining) == (5, 12)


def test_the_pool_stays_small_offers_every_region_and_takes_an_old_one_back(review, monkeypatch):
    monkeypatch.setattr(pool, "_OPEN_REGIONS", 20)
    monkeypatch.setattr(pool, "_STEP", 10)
    monkeypatch.setattr(ranking, "MAX_EXAMPLES", 15)
    shown = []
    while region_ids := review.page(limit=7).region_ids:
        assert len(review.state.members.region_ids) <= 20 + 10 + 15
        shown += region_ids
        review.submit(ANN, "reject", region_ids)
    assert sorted(shown) == review.region_ids
    assert shown[0] not in review.state.members.region_ids
    review.submit(ANN, "clear", shown[:1])
    assert review.page().region_ids == shown[:1]


def test_a_transaction_that_fails_leaves_no_change_in_the_log(review):
    with pytest.raises(Exception, match="no region"):
        review.submit(ANN, "reject", [review.region_ids[0], 10**9])
    review.submit(ANN, "reject", review.region_ids[2:3])
    with review.db.reading() as session:
        assert session.scalars(select(t.RegionChange.region_ids)).all() == [review.region_ids[2:3]]


def test_the_hit_rate_leaves_out_what_she_met_in_a_later_round_or_in_an_import(review):
    earlier, later, imported, left = review.region_ids[:8:2]
    review.submit(ANN, "accept", [earlier])
    with review.db.writing() as session:
        session.get_one(t.Agent, BEN.agent_id).kind = "imported"
        session.add(
            t.Task(
                project_id=1,
                volume_id=1,
                job_id=1,
                round=1,
                kind="train",
                title="",
                phases=[],
                phase="train",
            )
        )
        for region_id in (earlier, later):
            session.add(t.Score(region_id=region_id, job_id=1, round=1, value=0.5))
    review.submit(BEN, "accept", [imported])
    review.submit(ANN, "accept", [later, imported, left])
    summary = review.replayed()
    assert summary.region_ids[summary.has(Fact.ANSWERED_LATELY)].tolist() == [earlier, left]


def test_the_progress_follows_an_undo_and_a_colleagues_accept(server, client, job):
    first, second, *_ = regions = proposals(client, job)

    def progress():
        shown = client.progress(job.id, ReviewStage.PROPOSALS)
        return shown.accepts, shown.recent_answers

    assert progress() == (0, 0)
    client.submit([verdict("accept", first), verdict("reject", regions[-1])], job.id)
    assert progress() == (1, 2)
    with server.client() as colleague:
        colleague.act_as(uuid.uuid4().hex)
        colleague.submit([verdict("accept", second)])
    assert progress() == (2, 2)
    client.submit([verdict("clear", first)], job.id)
    assert progress() == (1, 1)

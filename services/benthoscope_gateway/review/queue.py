"""The review queue: an agent's next page of regions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api import review as api
from benthoscope.api.review import Decision
from benthoscope.arrays import Ints
from benthoscope_gateway.annotations.neighbours import circles_of, first_on_each_animal
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.jobs.jobs import settings_of
from benthoscope_gateway.jobs.methods import method_of
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.answers import answers_of
from benthoscope_gateway.review.page_spacing import Spacing
from benthoscope_gateway.review.pool import pool_of
from benthoscope_gateway.review.radii import resize_unseen, suggested_radii
from benthoscope_gateway.review.scores import load_scores, scores_of, show_scored


@dataclass(frozen=True)
class Choice:
    region_ids: list[int]
    unusual_ids: list[int]
    remaining: int
    radii: dict[int, float]


def choose_page(
    session: Session, caller: Caller, job: t.Job, round_number: int, request: api.QueueRequest
) -> Choice:
    """Only an answer on it or on its animal takes a region off the queue, so none is skipped."""
    answered = answers_of(session, caller, job, round_number)
    answers, withheld = answered.standing, answered.on_annotations
    pool = pool_of(session, job, round_number, len(answers.keys() | withheld))

    def rows(region_ids: Iterable[int]) -> Ints:
        return np.array([pool.rows[i] for i in region_ids if i in pool.rows], np.intp)

    # A reject on an annotated animal shows an animal all the same, so it teaches nothing.
    taught = {
        region_id: decision == Decision.ACCEPT
        for region_id, decision in answers.items()
        if decision != Decision.UNSURE and region_id in pool.rows and region_id not in withheld
    }
    unusual_share = request.unusual_share
    method = method_of(settings_of(job))
    if not method.queue_learns:
        taught, unusual_share = {}, 0
    promising = ranking.promise(pool.features, rows(taught), np.array([*taught.values()], bool))
    held = rows(set(request.holding) - answers.keys() - withheld)
    best, unusual = (
        [pool.region_ids[row] for row in chosen]
        for chosen in ranking.compose_page(
            pool.features,
            promising,
            np.concatenate([rows(withheld - answers.keys()), rows(answers), held]),
            request.limit,
            unusual_share,
            Spacing(pool.places, pool.patch_sides, held, keep_order=not method.queue_learns),
        )
    )
    remaining = max(answered.due - len(held) - len(best) - len(unusual), 0)
    radii = suggested_radii(session, job, round_number, best + unusual)
    return Choice(best + unusual, unusual, remaining, radii)


def hand_out(
    session: Session, caller: Caller, job: t.Job, round_number: int, choice: Choice
) -> api.QueuePage:
    """From now on its regions count as seen, and keep their circles."""
    resize_unseen(session, job, round_number, choice.radii)
    scores = load_scores(session, scores_of(job.id, round_number), choice.region_ids)
    # With its new radius, a region may lie on an annotation, or on another region of the page.
    scores = [score for score in scores if not score.region.on_annotation]
    remaining = choice.remaining + len(scores)
    distinct = first_on_each_animal(circles_of(score.region for score in scores))
    items = show_scored(session, caller, [scores[index] for index in distinct])
    viewer = {"agent_id": caller.agent_id, "job_id": job.id, "round": round_number}
    views = [{**viewer, "region_id": i.id, "x": i.x, "y": i.y, "r": i.r} for i in items]
    # In one order, or two tabs could each wait for the other's rows.
    insert_missing(session, t.View, sorted(views, key=lambda view: view["region_id"]))
    shown = {item.id for item in items}
    unusual_ids = [region_id for region_id in choice.unusual_ids if region_id in shown]
    return api.QueuePage(items=items, remaining=remaining - len(items), unusual_ids=unusual_ids)

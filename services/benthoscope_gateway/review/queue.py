"""The review queue: an agent's next page of regions."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api import review as api
from benthoscope_gateway.annotations.neighbours import circles_of, first_on_each_animal
from benthoscope_gateway.annotations.sightings import in_tracks_of, is_best_found
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.jobs import portions
from benthoscope_gateway.jobs.finishing import is_waiting
from benthoscope_gateway.jobs.jobs import settings_of
from benthoscope_gateway.jobs.methods import method_of
from benthoscope_gateway.labels.tree import require_label, taxonomy_of
from benthoscope_gateway.review import radii, ranking
from benthoscope_gateway.review.continuous import pages
from benthoscope_gateway.review.continuous.prospects import prospects_of
from benthoscope_gateway.review.page_spacing import Spacing
from benthoscope_gateway.review.pool import Pool, load_pool
from benthoscope_gateway.review.rounds import Round, is_too_early
from benthoscope_gateway.review.scores import (
    BEST_FIRST,
    latest_scores_of,
    load_scores,
    scores_of,
    show_scored,
)
from benthoscope_gateway.review.state import QueueState, count_open
from benthoscope_gateway.review.summary import CLOSED, Fact
from benthoscope_gateway.review.views import record_views


@dataclass(frozen=True)
class ChosenPage:
    region_ids: list[int]
    unusual_ids: list[int]
    remaining: int
    radii: dict[int, float]


def choose_page(
    session: Session, round_: Round, state: QueueState, request: api.QueueRequest
) -> ChosenPage:
    """Rank the open regions and choose a page. Nothing is written.

    Only an answer on a region or on its animal takes it off the queue, so none is skipped.
    """
    if is_too_early(session, round_):
        return ChosenPage([], [], 0, {})
    if request.label_id is not None:
        return _page_of_label(session, round_, request.label_id, request)
    pool, summary = load_pool(session, round_, state.members), state.summary
    if round_.offers_proposals_too:
        return _page_by_chance(session, round_, state, pool, request)
    in_pool = np.isin(summary.region_ids, pool.region_ids)
    closed = summary.region_ids[in_pool & summary.has(CLOSED)]
    holding = np.intersect1d(np.array(request.holding, np.int64), pool.region_ids)
    held = pool.rows_of(np.setdiff1d(holding, closed))
    is_open = np.ones(len(pool.region_ids), bool)
    is_open[pool.rows_of(closed)] = False
    waiting = np.flatnonzero(pool.sightings.waiting(is_open, held))

    learns = method_of(settings_of(round_.job)).queue_learns
    is_example = in_pool & summary.is_example() if learns else np.zeros_like(in_pool)
    examples = pool.rows_of(summary.region_ids[is_example])
    best_rows, unusual_rows = ranking.compose_page(
        pool.features,
        ranking.priorities(pool.features, examples, summary.has(Fact.ACCEPTED)[is_example]),
        np.concatenate([waiting, pool.rows_of(closed), held]),
        request.limit,
        request.unusual_share if learns else 0,
        Spacing(pool.places, pool.patch_sides, held, keep_order=not learns),
        pool.cues,
    )
    unusual_ids = pool.region_ids[unusual_rows].tolist()
    region_ids = pool.region_ids[best_rows].tolist() + unusual_ids
    spoken_for = len(held) + len(waiting) + len(region_ids)
    remaining = max(count_open(session, round_, state) - spoken_for, 0)
    resizable = radii.resizable(session, round_, region_ids)
    suggested = radii.suggest(session, round_, summary, resizable)
    return ChosenPage(region_ids, unusual_ids, remaining, suggested)


def _page_by_chance(
    session: Session, round_: Round, state: QueueState, pool: Pool, request: api.QueueRequest
) -> ChosenPage:
    held = pool.rows_of(np.intersect1d(np.array(request.holding, np.int64), pool.region_ids))
    summary, prospects = state.summary, prospects_of(session, round_, state)
    rng = np.random.default_rng([settings_of(round_.job).seed, len(summary.region_ids), len(held)])
    shares = pages.share_on_trial(summary), request.unusual_share
    best, unusual = pages.compose_page(pool, prospects, held, request.limit, *shares, rng)
    region_ids = pool.region_ids[np.concatenate([best, unusual])].tolist()
    # Second looks and passed-over proposals are not among the round's open regions.
    is_open = ~prospects.is_closed
    unheld = max(count_open(session, round_, state), int(is_open.sum())) - int(is_open[held].sum())
    unheld -= int(pool.sightings.waiting(is_open, held).sum())
    resized = radii.suggest(session, round_, summary, radii.resizable(session, round_, region_ids))
    return ChosenPage(region_ids, region_ids[len(best) :], unheld - len(region_ids), resized)


def _page_of_label(
    session: Session, round_: Round, label_id: int, request: api.QueueRequest
) -> ChosenPage:
    """Go by the scores alone, since a rare label's candidates may lie far below the pool."""
    taxonomy = taxonomy_of(session, round_.job.volume.project_id)
    label_id = require_label(taxonomy, label_id)
    label_ids = [key for key in taxonomy.nodes if taxonomy.covers(label_id, key)]
    waiting = scores_of(round_.job.id, round_.number).where(
        t.Score.label_id.in_(label_ids), ~among(t.Score.region_id, request.holding), *is_waiting()
    )
    untracked = t.Region.track.is_(None)
    is_unheld = untracked | ~in_tracks_of(request.holding)
    waiting = waiting.where(is_best_found(round_.job.id, round_.number), is_unheld)
    ids = waiting.with_only_columns(t.Score.region_id)
    region_ids = [*session.scalars(ids.order_by(*BEST_FIRST).limit(request.limit))]
    return ChosenPage(region_ids, [], portions.count(session, ids) - len(region_ids), {})


def hand_out(session: Session, caller: Caller, round_: Round, page: ChosenPage) -> api.QueuePage:
    """Give the page to the agent. From now on its regions count as seen, and keep their circles."""
    radii.resize_unseen(session, round_, page.radii)
    scores = load_scores(session, latest_scores_of(round_.job.id, round_.number), page.region_ids)
    # With its new radius, a region may lie on an annotation, or on another region of the page.
    scores = [score for score in scores if not score.region.on_annotation]
    remaining = page.remaining + len(scores)
    distinct = first_on_each_animal(circles_of(score.region for score in scores))
    items = show_scored(session, caller, [scores[index] for index in distinct])
    again = [item.id for item in items if item.own]
    record_views(session, caller, round_.job.id, round_.number, items, again)
    shown = {item.id for item in items}
    unusual_ids = [region_id for region_id in page.unusual_ids if region_id in shown]
    return api.QueuePage(
        items=items, remaining=remaining - len(items), unusual_ids=unusual_ids, round=round_.number
    )

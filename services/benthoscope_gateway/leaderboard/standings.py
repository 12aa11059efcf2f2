"""A test set's leaderboard: each entry's figures, and its rank by each of them."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cachetools import LRUCache, cached
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api import leaderboard as api
from benthoscope.api.leaderboard import EntryKind
from benthoscope.api.test_sets import Learnt
from benthoscope.evaluation.resampling import FEWEST_BLOCKS, Bounded, Resampled, block_weights
from benthoscope.evaluation.scorecard import Line, Scorecard, scorecard_of
from benthoscope.evaluation.truth import Truth
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.leaderboard import remarks
from benthoscope_gateway.leaderboard.entries import entries_of
from benthoscope_gateway.leaderboard.judges import Judges, images_for
from benthoscope_gateway.models.exposure import Exposure, exposure_of

# A label's resamples take 32 kB.
_LINES_KEPT = 2000
_AS_STATED = {
    True: Exposure(Learnt.YES, "Its sender says that it has learnt from these images."),
    False: Exposure(Learnt.NO, "Its sender says that it has not learnt from these images."),
    None: Exposure(Learnt.UNKNOWN, "Its sender has not said what it has learnt from."),
}


@dataclass(frozen=True)
class _Judged:
    card: Scorecard
    has_scores: bool
    strays: list[api.Strays]
    notes: list[str]


@dataclass(frozen=True)
class _Entrant:
    entry: t.Entry
    description: str | None
    judged: _Judged
    exposure: Exposure
    seconds_an_image: float | None
    unread: int  # images

    @property
    def main_line(self) -> Line | None:
        return self.judged.card.any_animal or self.judged.card.mean

    @property
    def not_ranked(self) -> str | None:
        if self.exposure.learnt == Learnt.YES:
            return "It has learnt from the test set, which flatters its figures."
        if self.unread:
            return f"Its figures lack {counted(self.unread, 'image')} that could not be read."
        if not self.main_line:
            return "It names none of the test set's labels."
        if not self.judged.has_scores:
            return "Its predictions have no scores, so it has no average precision."
        return None


def leaderboard_of(session: Session, test_set: t.TestSet, level: str | None) -> api.Leaderboard:
    """Work the figures out from the stored finds, so that they follow edits of the label tree."""
    judges = Judges(session, test_set, level)
    entries = session.scalars(entries_of(test_set.id)).all()
    entrants = sorted((_entrant(session, test_set, judges, each) for each in entries), key=_order)
    truth = judges.of_animals
    return api.Leaderboard(
        test_set_id=test_set.id,
        level=judges.level,
        images=len(judges.images),
        animals=int(truth.is_counted.sum()),
        labels=[_label(truth, label) for label in truth.labels],
        entries=[_standing(each, entrants) for each in entrants],
        notes=remarks.on_the_set(truth),
    )


def _label(truth: Truth, label: int) -> api.BoardLabel:
    animals = truth.are(label)
    return api.BoardLabel(
        id=label,
        name=truth.taxonomy.name(label),
        animals=int(animals.sum()),
        is_scarce=remarks.blocks_holding(truth, animals) < FEWEST_BLOCKS,
    )


def _entrant(session: Session, test_set: t.TestSet, judges: Judges, entry: t.Entry) -> _Entrant:
    work = select(func.count(t.EntryImage.id), func.avg(t.EntryImage.seconds))
    searched, seconds = session.execute(work.filter_by(entry_id=entry.id)).one()
    model = session.get_one(t.Model, entry.model_id) if entry.model_id else None
    return _Entrant(
        entry,
        model.description if model else None,
        _judged(judges, entry),
        exposure_of(session, test_set, model) if model else _AS_STATED[entry.has_learnt],
        seconds or entry.seconds_an_image,
        unread=len(images_for(entry.kind, judges.images)) - searched,
    )


@cached(
    LRUCache(_LINES_KEPT, getsizeof=lambda judged: 2 + len(judged.card.labels)),
    key=lambda judges, entry: (entry.id, entry.key, judges.fingerprint),
    lock=threading.Lock(),
)
def _judged(judges: Judges, entry: t.Entry) -> _Judged:
    judge = judges.judge_of(entry)
    card = scorecard_of(judge, block_weights(judge.truth.block_count))
    strays = remarks.strays_of(judge) if card.mean else []
    return _Judged(
        card, judge.has_scores, strays, remarks.on_an_entry(judge, card, strays, entry.threshold)
    )


def _order(entrant: _Entrant) -> tuple[int, bool, float]:
    area = entrant.main_line and entrant.main_line.performance.average_precision
    kind = list(EntryKind).index(EntryKind(entrant.entry.kind))
    return kind, bool(entrant.not_ranked), -area.value if area else 1


def _standing(entrant: _Entrant, entrants: Sequence[_Entrant]) -> api.Standing:
    entry, card = entrant.entry, entrant.judged.card
    ranked = [each for each in entrants if each.entry.kind == entry.kind and not each.not_ranked]
    rivals = [] if entrant.not_ranked else [each.judged.card for each in ranked]

    def figures(
        pick: Callable[[Scorecard], Line | None], label_id: int | None = None
    ) -> api.EntryFigures | None:
        line = pick(card)
        return line and _figures(line, [*filter(None, map(pick, rivals))], label_id)

    by_label = (figures(_line_of(label), label) for label in card.labels)
    return api.Standing(
        id=entry.id,
        name=entry.name,
        description=entrant.description,
        kind=EntryKind(entry.kind),
        model_id=entry.model_id,
        created_at=entry.created_at,
        learnt=entrant.exposure.learnt,
        learnt_reason=entrant.exposure.reason,
        not_ranked=entrant.not_ranked,
        threshold=entry.threshold,
        seconds_an_image=entrant.seconds_an_image,
        any_animal=figures(lambda each: each.any_animal),
        mean=figures(lambda each: each.mean),
        labels=[*filter(None, by_label)],
        strays=entrant.judged.strays,
        named_rightly=_shown(card.named_rightly),
        notes=[*entry.notes, *entrant.judged.notes],
    )


def _line_of(label: int) -> Callable[[Scorecard], Line | None]:
    return lambda card: card.labels.get(label)


def _figures(line: Line, rivals: Sequence[Line], label_id: int | None) -> api.EntryFigures:
    """`rivals` are the lines of all ranked entries of its kind, or none if it is not ranked."""
    own, rank, behind = line.performance, None, None
    areas = [area for each in rivals if (area := each.performance.average_precision)]
    if areas and (area := own.average_precision):
        rank = _rank(area.value, [each.value for each in areas])
        if rank > 1:
            behind = _measured(max(areas, key=lambda each: each.value).minus(area))
    cocos = [each.coco.mean for each in rivals if each.coco]
    return api.EntryFigures(
        label_id=label_id,
        animals=own.animals,
        right=own.right,
        wrong=own.wrong,
        recall=_measured(own.recall.bounded()),
        precision=_shown(own.precision),
        f1=_measured(own.f1.bounded()),
        average_precision=_shown(own.average_precision),
        coco_ap=line.coco.mean if line.coco else None,
        coco_ap50=line.coco.at_half if line.coco else None,
        has_loose_boxes=remarks.has_loose_boxes(line),
        named_rightly=_shown(line.named_rightly),
        rank=rank,
        coco_rank=_rank(line.coco.mean, cocos) if line.coco and cocos else None,
        behind=behind,
        curve=[api.CurvePoint(**point._asdict()) for point in own.curve],
    )


def _rank(value: float, rivals: Sequence[float]) -> int:
    return 1 + sum(round(each - value, 9) > 0 for each in rivals)


def _measured(figure: Bounded) -> api.Measured:
    return api.Measured(**figure._asdict())


def _shown(share: Resampled | None) -> api.Measured | None:
    return _measured(share.bounded()) if share else None

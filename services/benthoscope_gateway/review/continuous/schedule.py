"""Decides what the machine does next in a continuous review. No clock plays a part in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

# The first detector learns from so many accepts, or from the second number if no more are coming.
_FIRST_ACCEPTS, _FEWEST_ACCEPTS = 36, 10
# The accepts must have grown by the first factor for another round, or by the second once the
# queue yields poorly. So the number of rounds grows only with the logarithm of the accepts.
_GROWTH, _GROWTH_WHEN_POOR = 4, 1.2
# A rare label hardly shows in the total, so its own growth counts too.
_LABEL_GROWTH, _FEWEST_OF_A_LABEL = 1.6, 8
_POOR_HIT_RATE, _BARREN_HIT_RATE = 0.45, 0.05
# A training run does not get through more samples, and a larger search is too long to repeat.
_MOST_LEARNT, _MOST_MEGAPIXELS = 4000, 3200
# A gain in average precision is believed only from a detector with so many samples.
_SMALL_GAIN, _SAMPLES_TO_TELL = 0.01, 300


class Work(Enum):
    PROPOSE_MORE = auto()
    TRAIN = auto()
    SEARCH_MORE = auto()
    SEARCH_THE_REST = auto()


@dataclass(frozen=True)
class Situation:
    # For each label: its accepts, and how many there were when the round began.
    by_label: Sequence[tuple[int, int]]
    awaits_fits: bool
    # Of the latest answers on the round's own finds, since the machine last worked. It is None
    # while they are too few to tell, and 0 if the queue is empty.
    hit_rate: float | None
    has_detector: bool
    has_trained_it: bool
    gain: float | None
    # Those of the round that is under review.
    megapixels: float
    has_further_images: bool

    @property
    def accepts(self) -> int:
        return sum(accepts for accepts, _ in self.by_label)

    @property
    def learnt(self) -> int:
        return sum(learnt for _, learnt in self.by_label)

    def yields_under(self, hit_rate: float) -> bool:
        return self.hit_rate is not None and self.hit_rate < hit_rate


def next_work(now: Situation) -> Work | None:
    # Circles that she is about to fit would come too late for a training that started now.
    if now.awaits_fits and now.hit_rate is None:
        return None
    if not now.has_trained_it:
        return _before_training(now)
    if not _can_improve(now):
        return Work.SEARCH_THE_REST if now.has_further_images else None
    if now.accepts >= max(_GROWTH * now.learnt, now.learnt + _FIRST_ACCEPTS):
        return Work.TRAIN
    if not now.yields_under(_POOR_HIT_RATE):
        return None
    if now.accepts >= max(_GROWTH_WHEN_POOR * now.learnt, now.learnt + _FEWEST_ACCEPTS) or any(
        accepts >= max(_LABEL_GROWTH * learnt, learnt + _FEWEST_OF_A_LABEL)
        for accepts, learnt in now.by_label
    ):
        return Work.TRAIN
    return Work.SEARCH_MORE if now.has_further_images else None


def _before_training(now: Situation) -> Work | None:
    if now.accepts >= _FIRST_ACCEPTS:
        return Work.TRAIN
    if not now.yields_under(_BARREN_HIT_RATE):
        return None
    if now.has_further_images and now.accepts < _FEWEST_ACCEPTS:
        return Work.SEARCH_MORE if now.has_detector else Work.PROPOSE_MORE
    return Work.TRAIN if now.accepts else None


def _can_improve(now: Situation) -> bool:
    learnt = now.learnt
    has_levelled = now.gain is not None and now.gain < _SMALL_GAIN and learnt >= _SAMPLES_TO_TELL
    return learnt < _MOST_LEARNT and now.megapixels <= _MOST_MEGAPIXELS and not has_levelled

"""Decides what the machine does next in a continuous review. No clock plays a part in it."""

from dataclasses import dataclass
from enum import Enum, auto

from benthoscope_gateway.review import sizing

# The first detector waits for the first circles to be fitted, but not for ever.
_FIRST_ACCEPTS, _FIRST_ACCEPTS_UNFITTED, _FEWEST_ACCEPTS = 36, 100, 10
# The accepts must have grown by the first factor for another round, or by the second once the
# queue yields poorly. So the number of rounds grows only with the logarithm of the accepts.
_GROWTH, _GROWTH_WHEN_POOR = 4, 1.2
_POOR_HIT_RATE, _BARREN_HIT_RATE = 0.35, 0.05
# A training run does not get through more samples, and a larger search is too long to repeat.
MOST_LEARNT, _MOST_MEGAPIXELS = 4000, 3200
# A gain in average precision is believed only from a detector with so many samples.
_SMALL_GAIN, _SAMPLES_TO_TELL = 0.01, 300


class Work(Enum):
    PROPOSE_MORE = auto()
    TRAIN = auto()
    SEARCH_MORE = auto()
    SEARCH_THE_REST = auto()


@dataclass(frozen=True)
class Situation:
    accepts: int
    fitted: int
    # Of the latest answers since the machine last worked. It is 1 while they are too few to tell,
    # and 0 if the queue is empty.
    hit_rate: float
    has_detector: bool
    # How many of the accepts the detector has learnt from. None unless this job has trained it.
    learnt: int | None
    gain: float | None
    # Those of the round that is under review.
    megapixels: float
    has_further_images: bool


def next_work(now: Situation) -> Work | None:
    if now.learnt is None:
        return _before_training(now)
    is_poor = now.hit_rate < _POOR_HIT_RATE
    if not _can_improve(now, now.learnt):
        return Work.SEARCH_THE_REST if now.has_further_images else None
    growth, least = (_GROWTH_WHEN_POOR, _FEWEST_ACCEPTS) if is_poor else (_GROWTH, _FIRST_ACCEPTS)
    if now.accepts >= max(growth * now.learnt, now.learnt + least):
        return Work.TRAIN
    return Work.SEARCH_MORE if is_poor and now.has_further_images else None


def _before_training(now: Situation) -> Work | None:
    has_sizes = now.fitted >= sizing.MIN_EXAMPLES
    if now.accepts >= (_FIRST_ACCEPTS if has_sizes else _FIRST_ACCEPTS_UNFITTED):
        return Work.TRAIN
    if now.hit_rate >= (_POOR_HIT_RATE if now.accepts >= _FIRST_ACCEPTS else _BARREN_HIT_RATE):
        return None
    if now.has_further_images and now.accepts < _FEWEST_ACCEPTS:
        return Work.SEARCH_MORE if now.has_detector else Work.PROPOSE_MORE
    return Work.TRAIN if now.accepts else None


def _can_improve(now: Situation, learnt: int) -> bool:
    has_levelled = now.gain is not None and now.gain < _SMALL_GAIN and learnt >= _SAMPLES_TO_TELL
    return learnt < MOST_LEARNT and now.megapixels <= _MOST_MEGAPIXELS and not has_levelled

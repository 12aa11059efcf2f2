"""Which sightings are too doubtful to inherit an accept. She is asked about those herself."""

from collections.abc import Sequence

import numpy as np

from benthoscope.arrays import Bools
from benthoscope.tracking.records import Frame, Sightings, Tracks

# The log odds of the score, and this share of those of the match, must add up to so much.
_WEIGHT_OF_FIT, _SURE = 0.5, 1.3
# On a real survey, people had annotated only half of the sightings that score less, however well
# they fitted. In a long track that would be the same question again and again.
_LEAST_SCORE, _LEAST_SCORE_IF_CUT_OFF, _LONG_TRACK = 0.5, 0.7, 5


def are_doubtful(frames: Sequence[Frame], sightings: Sightings, tracks: Tracks) -> Bools:
    """A sure finding may fit loosely, and a weak one must fit closely into a long track."""
    scores = np.clip(sightings.scores, 0.01, 0.999)
    evidence = np.log(scores / (1 - scores)) + _WEIGHT_OF_FIT * np.nan_to_num(tracks.fits)
    size_of = {frame.key: frame.size for frame in frames}
    sizes = np.array([size_of[key] for key in sightings.frames.tolist()])
    centres, radii = sightings.circles[:, :2], sightings.circles[:, 2]
    is_cut_off = np.minimum(centres, sizes - centres).min(axis=1) < radii
    is_weak = scores < np.where(is_cut_off, _LEAST_SCORE_IF_CUT_OFF, _LEAST_SCORE)
    is_short = np.bincount(tracks.numbers)[tracks.numbers] < _LONG_TRACK
    return np.asarray((evidence < _SURE) | (is_weak & is_short))

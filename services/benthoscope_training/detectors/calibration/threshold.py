"""Sets a detector's threshold and corrects its sizes, from samples that it was not trained on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from benthoscope.arrays import Bools, Floats, Pixels
from benthoscope.geometry.circles import match_greedily
from benthoscope.geometry.outlines import detected_shape
from benthoscope.geometry.shapes import Shape
from benthoscope_training.detectors.samples import Window

Detect = Callable[[Pixels], Mapping[str, Floats]]

# A detection is kept down to this probability of being accepted.
_LOWEST_PROBABILITY = 0.18
LOWEST_SCORE, _HIGHEST_THRESHOLD = 0.005, 0.7
_MISSED_SHARE = 0.05
# How firmly slope and intercept are held to the prior that the score is the probability already.
# With few samples, that prior decides.
_PRIOR_WEIGHTS = np.array([4.0, 1.0])
_SIZE_PRIOR_SAMPLES = 15
_CONTEXT_PX = 72


@dataclass(frozen=True)
class Calibration:
    min_score: float
    size_factor: float


def calibrate(
    held_out: Iterable[tuple[Window, Pixels]],
    detect: Detect,
    shapes: Sequence[Shape] = (Shape.CIRCLE,),
    has_rejects: bool = True,
) -> Calibration:
    scores, accepted, size_errors = [], [], []
    for window, pixels in held_out:
        found = _detection_at(window.focus, pixels, detect, shapes[window.focus_class or 0])
        if found is None:
            continue
        score, radius = found
        is_accepted = window.focus_class is not None
        scores.append(score)
        accepted.append(is_accepted)
        # An outline lies on the animal's edge, and scaling would move it off.
        if is_accepted and not window.is_guessed and Shape.POLYGON not in shapes:
            size_errors.append(np.log(radius / window.focus[2]))
    trust = len(size_errors) / (len(size_errors) + _SIZE_PRIOR_SAMPLES)
    return Calibration(
        min_score=threshold(np.array(scores), np.array(accepted, bool))
        if has_rejects
        else threshold_by_recall(np.array(scores)),
        size_factor=float(np.exp(-trust * np.median(size_errors or [0]))),
    )


def threshold(scores: Floats, accepted: Bools) -> float:
    """Return the score at which a detection is just worth keeping, by Platt scaling.

    After a review, a quantile of the accepts' scores would not do: the first accepts are the
    conspicuous animals, and the faint ones score below all of them.
    """
    inputs = np.column_stack([logit(np.clip(scores, 1e-3, 1 - 1e-3)), np.ones(len(scores))])
    prior = np.array([1.0, 0.0])
    # A fixed bound on the curvature makes every step safe, where Newton's could overshoot.
    curvature = inputs.T @ inputs / 4 + np.diag(_PRIOR_WEIGHTS)
    line = prior.copy()
    for _ in range(200):
        errors = expit(inputs @ line) - accepted
        line -= np.linalg.solve(curvature, inputs.T @ errors + _PRIOR_WEIGHTS * (line - prior))
    score = expit((logit(_LOWEST_PROBABILITY) - line[1]) / max(line[0], 0.1))
    return round(float(np.clip(score, LOWEST_SCORE, _HIGHEST_THRESHOLD)), 3)


def threshold_by_recall(scores: Floats) -> float:
    """Return a threshold that keeps nearly all the accepted animals.

    It serves annotations without rejects, such as imported ones, which show no false positives.
    """
    kept = np.quantile(scores, _MISSED_SHARE) if len(scores) >= 1 / _MISSED_SHARE else 0
    return round(float(np.clip(kept, _LOWEST_PROBABILITY, _HIGHEST_THRESHOLD)), 3)


def _detection_at(
    focus: Floats, pixels: Pixels, detect: Detect, shape: Shape
) -> tuple[float, float] | None:
    """Return the score and radius of the best detection that hits the circle."""
    reach = focus[2] + _CONTEXT_PX
    left, top = np.maximum(focus[:2] - reach, 0).astype(int)
    crop = pixels[top : int(focus[1] + reach), left : int(focus[0] + reach)]
    found = detect(crop)
    for box, score, mask in zip(found["boxes"], found["scores"], found["masks"], strict=True):
        x, y, r, _ = detected_shape(mask, box, shape)
        if match_greedily(np.array([[x + left, y + top, r]]), focus[None])[0] >= 0:
            return float(score), r
    return None
